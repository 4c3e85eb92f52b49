"""`loop docs`."""

import sys
from pathlib import Path

import click

from loop_machines.cli.context import repo_option, use_option
from loop_machines.cli.terminal import complain, say


@click.command()
@click.option("--check", "only_check", is_flag=True, help="Write nothing, and exit 1 if a page is stale.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="docs",
    show_default=True,
    help="Where the pages go.",
)
@use_option
@repo_option
@click.pass_context
def docs(ctx: click.Context, only_check: bool, out: Path, use: tuple[str, ...], repo: str | None) -> None:
    """Write `cli/state.md` and the other references from the machines."""
    from loop_machines.reference.pages import pages

    root = ctx.find_root().command
    assert isinstance(root, click.Group)
    written = {out / name: text for name, text in pages(ctx.obj.chosen_rulebook(use, repo), root).items()}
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
