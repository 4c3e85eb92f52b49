"""`loop check`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loop_machines.cli.context import Context, use_option
from loop_machines.cli.terminal import Styled, json_option, progress, say, say_json, warn
from loop_machines.core.problems import Invalid

if TYPE_CHECKING:
    from loop_machines.check.proof import Proof
    from loop_machines.story.replay import Counterexample


@click.command()
@click.option(
    "--depth",
    type=click.IntRange(1, 3),
    default=1,
    show_default=True,
    help="Each step above 1 lets one more comment wait. 3 takes a minute or two.",
)
@click.option(
    "--save", type=click.Path(path_type=Path, dir_okay=False), help="Write a counterexample here, as a story."
)
@use_option
@json_option
@click.pass_obj
def check(context: Context, depth: int, save: Path | None, use: tuple[str, ...], as_json: bool) -> None:
    """Validate the machines, then prove their promises over every history, with each repository's policies."""
    from loop_machines.cli.renaming import foretell_renaming
    from loop_machines.daemon.activation import note_proof
    from loop_machines.daemon.stranding import stranded
    from loop_machines.lifecycle.policy import Policy
    from loop_machines.lifecycle.rules import TOP
    from loop_machines.story import replay

    foretell_renaming(context.machines)
    rulebooks = {TOP: context.rulebook(use)} if use else context.rulebooks()
    ledger = context.ledger() if context.config_path.exists() else None
    if ledger and not use:
        Policy.by_repository(context.config, rulebooks)
        if problems := list(stranded(ledger, rulebooks)):
            raise Invalid(*problems)
    distinct, proofs = {rulebook.digest: rulebook for rulebook in rulebooks.values()}, []
    for rulebook in distinct.values():
        began = time.monotonic()
        if not as_json and (rulebook.policies or len(distinct) > 1):
            say(Styled(f"With {', '.join(rulebook.policies) or 'no policy'}", "bold"))
        with progress("Proving"):
            verdict = replay.check(rulebook, depth, warns=True)
        if isinstance(verdict, replay.Counterexample):
            _report_counterexample(verdict, save, as_json)
            sys.exit(1)
        if ledger:
            note_proof(ledger, rulebook.digest)
        proofs.append(verdict)
        if not as_json:
            _report_proof(verdict, time.monotonic() - began)
    if as_json:
        say_json({"violations": [], **_warnings(proofs)})


def _warnings(proofs: list["Proof"]) -> dict[str, list[str]]:
    found = [proof.vacuity for proof in proofs]
    return {
        "neverFired": list(dict.fromkeys(rule.where for each in found for rule in each.unfired)),
        "neverArises": list(dict.fromkeys(promise.name for each in found for promise in each.idle)),
        "undecided": list(dict.fromkeys(subject.where for each in found for subject in each.undecided)),
    }


def _report_counterexample(found: "Counterexample", save: Path | None, as_json: bool) -> None:
    from ruamel.yaml import YAML

    from loop_machines.check.proof import HANDLED

    if save and found.story:
        YAML().dump(found.story, save)
    if as_json:
        violations = [{**each._asdict(), "counterexample": found.sentences} for each in found.broken]
        say_json({"violations": violations, **_warnings([])})
        return
    heading, _, history = str(found).partition("\n")
    say(Styled(heading, "red"), "\n", history)
    for other in found.broken[1:]:
        say(Styled(f"{other.where}: also broken: {other.promise}", "red"))
    if found.story:
        if found.broken[0].promise.startswith(HANDLED):
            say("\nGive that state a rule for the event, or write `EVENT: ignore` there.")
        else:
            say("\nFix the rule or, if you mean it, excuse it with `allow` in your edit.")
        say(f"Replay it with `loop run --story {save}`." if save else "`--save FILE` keeps this history as a story.")
    else:
        say("\nFix the rules or, if you mean it, `remove` the promise. There is no story to save.")


def _report_proof(proof: "Proof", seconds: float) -> None:
    from loop_machines.check.layout import JOBS_OF_A_KIND

    vacuity = proof.vacuity
    say(f"Bounds: {proof.waiting} comments unresolved at once, and {JOBS_OF_A_KIND} jobs of a kind.")
    say("Counters stop at: ", ", ".join(f"{name} {count}" for name, count in proof.highest.items()), ".")
    for rule in vacuity.unfired:
        counters = {each.fact.partition(".")[0] for each in rule.when} & proof.highest.keys()
        caveat = "".join(
            f"; it may once {name} passes {proof.highest[name]}" for name in sorted(counters & proof.lowered)
        )
        warn(f"{rule.where}: this rule can never fire within those bounds ({rule.machine}.{rule.event}){caveat}")
    for invariant in vacuity.idle:
        warn(f"{invariant.where}: this promise's condition never arises ({invariant.name})")
    for subject in vacuity.undecided:
        warn(f"{subject.where}: no history was found in which this applies, and the search for one passed its limit")
    say(Styled(f"All {proof.promises} promises hold, in every history within those bounds ({seconds:.1f} s).", "green"))
