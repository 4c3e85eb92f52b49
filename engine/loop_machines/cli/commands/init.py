"""`loop init`."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import say
from loop_machines.rulebook import bundled


@click.command()
@click.option("--repo", help="The repository. By default this clone's `origin`.")
@click.option(
    "--user",
    "users",
    multiple=True,
    help="A login to authorize. By default the token's, unless that is a bot's. May be repeated.",
)
@click.option(
    "--agent", type=click.Choice(["claude", "codex", "acp", "command"]), help="By default the one that is installed."
)
@click.option("--command", help="The command line for `--agent acp` or `command`.")
@click.option("--api-url", help="For GitHub Enterprise. By default it follows from the repository's host.")
@click.option("--gitea", "gitea_url", metavar="URL", help="To use a Gitea, the address of its home page.")
@click.option("--app-id", help="To run as a GitHub App, its ID.")
@click.option("--app-key", help="The file with that app's private key, as a path from the config.")
@click.option("--label/--no-label", default=None, help="Create the label, or do not, without asking.")
@click.option(
    "--copy-machines",
    is_flag=True,
    help="Also copy the bundled machines out, to read or to change whole. Works beside an existing config.",
)
@click.option("--yes", "-y", is_flag=True, help="Take every default, and ask nothing.")
@click.pass_obj
def init(context: Context, /, copy_machines: bool, yes: bool, **choices: Any) -> None:
    """Write a short `loop.yaml` for this clone. Never overwrites."""
    from loop_machines.cli.first_config import Choices, write_config

    if not (copy_machines and context.config_path.exists()):
        asking = not yes and sys.stdin.isatty()
        write_config(context, Choices(**choices), asking, agreed=yes)
    if copy_machines:
        _copy_machines(context.machines)


def _copy_machines(folder: Path) -> None:
    from loop_machines.rulebook.sources import BASES, as_copied

    schemas = folder / ".schemas"
    schemas.mkdir(parents=True, exist_ok=True)
    for name in ("machine.json", "invariants.json"):
        shutil.copyfile(bundled.SCHEMAS / name, schemas / name)
    sources = sorted(bundled.MACHINES.glob("*.yaml"))
    missing = [source for source in sources if not os.path.lexists(folder / source.name)]
    for source in missing:
        (folder / BASES).mkdir(exist_ok=True)
        shutil.copyfile(source, folder / BASES / source.name)
        (folder / source.name).write_bytes(as_copied(source.read_bytes()))
    say(
        f"Copied {len(missing)} machine files to {folder}/, "
        f"and left {len(sources) - len(missing)} that were there alone."
    )
    say("Those that you do not edit have no effect. Prove a change with `loop check`.")
