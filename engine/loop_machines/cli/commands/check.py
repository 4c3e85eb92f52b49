"""`loop check`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, json_option, progress, say, say_json, warn
from loop_machines.core.problems import Invalid

if TYPE_CHECKING:
    from loop_machines.check.explorer import Report


@click.command()
@click.option(
    "--depth",
    type=click.IntRange(1, 3),
    default=1,
    show_default=True,
    help="2 lets one more comment wait. 3 also adds every failure to every scene, and takes minutes.",
)
@click.option(
    "--save", type=click.Path(path_type=Path, dir_okay=False), help="Write a counterexample here, as a story."
)
@json_option
@click.pass_obj
def check(context: Context, depth: int, save: Path | None, as_json: bool) -> None:
    """Validate the machines, then prove their promises over every history of a bounded world."""
    from loop_machines.check.explorer import explore
    from loop_machines.daemon.stranding import stranded

    began = time.monotonic()
    rulebook = context.rulebook()
    if context.config_path.exists():
        problems = list(stranded(context.ledger(), rulebook))
        if problems:
            raise Invalid(*problems)
    with progress("Exploring") as update:
        report = explore(rulebook, depth, update)
    if save:
        _save_counterexample(report, save)
    if as_json:
        _print_json(report)
    elif report.violations:
        _print_violations(report, save)
    else:
        _print_proof(report, time.monotonic() - began)
    sys.exit(1 if report.violations else 0)


def _save_counterexample(report: "Report", path: Path) -> None:
    from ruamel.yaml import YAML

    from loop_machines.check.counterexamples import as_story

    if report.violations and report.violations[0].world:
        YAML().dump(as_story(report.violations[0]), path)


def _print_json(report: "Report") -> None:
    from loop_machines.check.counterexamples import narrate

    violations = []
    for violation in report.violations:
        _heading, *sentences = narrate(violation)
        violations.append({"promise": violation.promise, "where": violation.where, "counterexample": sentences})
    scenes = [
        {"name": scene.name, "covers": scene.covers, "queue": scene.queue, "situations": report.situations[scene.name]}
        for scene in report.scenes
    ]
    never_fired = [rule.where for rule in report.unfired]
    say_json({"violations": violations, "scenes": scenes, "steps": report.steps, "neverFired": never_fired})


def _print_violations(report: "Report", saved: Path | None) -> None:
    from loop_machines.check.counterexamples import narrate

    first, *others = report.violations
    heading, *sentences = narrate(first)
    say(Styled(heading, "red"), "\n", "\n".join(sentences))
    for other in others:
        say(Styled(f"{other.where}: also broken: {other.promise}", "red"))
    say("\nFix the rule or, if you mean it, give the promise an `unless` in invariants.yaml.")
    if first.world and saved:
        say(f"Replay it with `loop run --story {saved}`.")
    elif first.world:
        say("`--save FILE` keeps this history as a story.")


def _print_proof(report: "Report", seconds: float) -> None:
    from loop_machines.check.scenes import COUNTER_LIMIT

    for scene in report.scenes:
        say(Styled(f"{scene.name:<12}", "bold"), f"{report.situations[scene.name]:>7,}  {scene.covers}")
    queues = sorted({scene.queue for scene in report.scenes})
    say(
        f"\nBounds: one item; histories of any length; {' or '.join(map(str, queues))} "
        f"comments unresolved at once; counters stop at {COUNTER_LIMIT}."
    )
    for rule in report.unfired:
        warn(f"{rule.where}: this rule never fired ({rule.machine}.{rule.event})")
    explored = f"{report.situations.total():,} situations and {report.steps:,} steps"
    say(Styled(f"All {report.promises} promises hold over {explored}, in {seconds:.1f} s.", "green"))
