"""`loop policies`."""

import textwrap
from typing import Any

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, json_option, say, say_json


@click.command()
@click.argument("name", required=False)
@json_option
@click.pass_obj
def policies(context: Context, name: str | None, as_json: bool) -> None:
    """List the policies that `use` can name, and where each is on. With a name, print that policy's file."""
    from loop_machines.core.problems import Invalid, unknown
    from loop_machines.rulebook.sources import policies_in

    known = policies_in(context.machines)
    if name and name not in known:
        raise Invalid(unknown("policy", name, known))
    if name:
        say(known[name].content.decode(errors="replace").rstrip())
        return
    found = _described(context)
    if as_json:
        say_json(found)
        return
    for policy in found:
        where = Styled(f"on in {', '.join(policy['on'])}", "green") if policy["on"] else Styled("off", "dim")
        say(Styled(policy["name"], "bold"), "  ", where)
        say(textwrap.fill(policy["means"], 100, initial_indent="  ", subsequent_indent="  "))


def _described(context: Context) -> list[dict[str, Any]]:
    from loop_machines.rulebook.loading import parse_source
    from loop_machines.rulebook.sources import policies_in

    running = context.lagging_policy()
    if not running:
        context.sources()  # refuses a name that is no policy's
    repositories = context.config.repositories if context.config_path.exists() else []
    uses = {
        repo: running.of(repo).rulebook.policies if running else context.config.of(repo).use for repo in repositories
    }
    return [
        {
            "name": name,
            "means": parse_source("", source).data.get("means", ""),
            "file": source.name,
            "on": [repo for repo in repositories if name in uses[repo]],
        }
        for name, source in policies_in(context.machines).items()
    ]
