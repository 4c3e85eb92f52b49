"""`loop diff`."""

import click

from loop_machines.cli.context import Context, repo_option, use_option
from loop_machines.cli.terminal import Styled, json_option, say, say_json

_COLOURS = {"+": "green", "-": "red"}


@click.command()
@use_option
@repo_option
@json_option
@click.pass_obj
def diff(context: Context, use: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Show how the rules in force differ from the bundled ones, and which file each change came from."""
    from loop_machines.lifecycle.rules import TOP
    from loop_machines.views.differences import differences

    running = None if use else context.lagging_policy()
    if running:
        rulebook = running.of(context.repository(repo) if repo else TOP).rulebook
    else:
        rulebook = context.chosen_rulebook(use, repo)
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
