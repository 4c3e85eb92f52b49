"""`loop diff`."""

from typing import TYPE_CHECKING

import click

from loop_machines.cli.context import Context, repo_option, use_option
from loop_machines.cli.terminal import Styled, json_option, say, say_json, warn

if TYPE_CHECKING:
    from loop_machines.lifecycle.rules import Rulebook

_COLOURS = {"+": "green", "-": "red"}


@click.command()
@use_option
@repo_option
@json_option
@click.pass_obj
def diff(context: Context, use: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Show how the rules in force differ from the bundled ones, and which file each change came from."""
    from loop_machines.views.differences import differences

    rulebook = (None if use else _of_refusing_daemon(context, repo)) or context.chosen_rulebook(use, repo)
    found = differences(rulebook)
    if as_json:
        say_json({heading: [change._asdict() for change in changes] for heading, changes in found.items()})
        return
    for heading, changes in found.items():
        say(Styled(heading, "bold"))
        for change in changes:
            named = f"{change.name}: " if change.name else ""
            place = Styled(f"  # {change.where}" if change.sign == "+" else "", "dim")
            say(Styled(f"  {change.sign} {named}{change.text}", _COLOURS[change.sign]), place)
    if not found:
        say("The rules are the bundled ones.")


def _of_refusing_daemon(context: Context, repo: str | None) -> "Rulebook | None":
    """While a daemon goes on with the last good version, the files do not say what is in force."""
    from loop_machines.adapters.locks import running_pid
    from loop_machines.daemon.presence import REFUSED_EDIT
    from loop_machines.lifecycle.rules import TOP

    if not (context.config_path.exists() and running_pid(context.config.root)):
        return None
    ledger = context.ledger()
    if not ledger.get(REFUSED_EDIT):
        return None
    warn("The daemon refused the last edit, so this is the version that it runs.", err=True)
    return context.writer(ledger).policy.of(context.repository(repo) if repo else TOP).rulebook
