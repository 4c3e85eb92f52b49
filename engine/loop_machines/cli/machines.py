"""`loop check` and `loop docs`."""

import sys
import time
from pathlib import Path

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import complain, json_option, progress, say, say_json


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
    from ruamel.yaml import YAML

    from loop_machines.check.counterexamples import as_story, narrate
    from loop_machines.check.explorer import explore
    from loop_machines.check.scenes import COUNTER_LIMIT
    from loop_machines.core.problems import Invalid
    from loop_machines.daemon.activation import stranded

    began, rulebook = time.monotonic(), context.rulebook()
    if context.config_path.exists() and (problems := list(stranded(context.ledger(), rulebook))):
        raise Invalid(*problems)
    with progress("Exploring") as update:
        report = explore(rulebook, depth, update)
    first = next(iter(report.violations), None)
    if save and first and first.world:
        YAML().dump(as_story(first), save)
    if as_json:
        broken = [
            {"promise": v.promise, "where": v.where, "counterexample": list(narrate(v))[1:]} for v in report.violations
        ]
        scenes = [
            {"name": s.name, "covers": s.covers, "queue": s.queue, "situations": report.situations[s.name]}
            for s in report.scenes
        ]
        say_json(
            {
                "violations": broken,
                "scenes": scenes,
                "steps": report.steps,
                "neverFired": [r.where for r in report.unfired],
            }
        )
    elif first:
        heading, *sentences = narrate(first)
        say((heading, "red"), "\n", "\n".join(sentences))
        for other in report.violations[1:]:
            say((f"{other.where}: also broken: {other.promise}", "red"))
        say("\nFix the rule or, if you mean it, give the promise an `unless` in invariants.yaml.")
        if first.world:
            say(
                f"Replay it with `loop run --story {save}`." if save else "`--save FILE` keeps this history as a story."
            )
    else:
        for scene in report.scenes:
            say((f"{scene.name:<12}", "bold"), f"{report.situations[scene.name]:>7,}  {scene.covers}")
        queues = sorted({scene.queue for scene in report.scenes})
        say(
            f"\nBounds: one item; histories of any length; {' or '.join(map(str, queues))} "
            f"comments unresolved at once; counters stop at {COUNTER_LIMIT}."
        )
        for rule in report.unfired:
            say((f"{rule.where}: this rule never fired ({rule.machine}.{rule.event})", "yellow"))
        took = (
            f"{report.situations.total():,} situations and {report.steps:,} steps, in {time.monotonic() - began:.1f} s"
        )
        say((f"All {report.promises} promises hold over {took}.", "green"))
    sys.exit(1 if first else 0)


@click.command()
@click.option("--check", "only_check", is_flag=True, help="Write nothing, and exit 1 if a page is stale.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="docs",
    show_default=True,
    help="Where the pages go.",
)
@click.pass_context
def docs(ctx: click.Context, only_check: bool, out: Path) -> None:
    """Write `cli/state.md` and the other references from the machines."""
    from loop_machines.reference.pages import pages

    root = ctx.find_root().command
    assert isinstance(root, click.Group)
    written = {out / name: text for name, text in pages(ctx.obj.rulebook(), root).items()}
    stale = [path for path, text in written.items() if not path.exists() or path.read_text(encoding="utf-8") != text]
    for path in stale:
        if only_check:
            complain(f"{path} is stale; run `loop docs`")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(written[path], encoding="utf-8")
            say(f"Wrote {path}")
    if not stale:
        say(f"The {len(written)} generated pages in {out} are current.")
    sys.exit(1 if stale and only_check else 0)


COMMANDS = [check, docs]
