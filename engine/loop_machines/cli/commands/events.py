"""`loop events`."""

import fnmatch
import json
import time

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, event_parts, json_option, say
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.catalogue import EVENTS, LEVELS
from loop_machines.lifecycle.times import epoch


def _moment(ctx: click.Context, param: click.Parameter, text: str | None) -> float:
    from loop_machines.core.compiler import seconds

    if text is None:
        return 0
    ago = seconds(text)
    if ago is not None:
        return time.time() - ago
    try:
        return epoch(text)
    except ValueError:
        raise click.BadParameter("write a duration such as 10m or 2h, or a UTC time such as 2027-01-01T09:00") from None


@click.command()
@click.option("--item", "ref", metavar="REF", help="Only this item's.")
@click.option("--name", "names", multiple=True, help="Only this event, or a glob such as `session.*`. May be repeated.")
@click.option("--level", type=click.Choice(LEVELS), default=LEVELS[0], help="Only this level and above.")
@click.option("--since", callback=_moment, metavar="WHEN", help="A duration such as `2h`, or a UTC time.")
@click.option("--until", callback=_moment, metavar="WHEN", help="Likewise.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing new events.")
@json_option
@click.pass_obj
def events(
    context: Context,
    ref: str | None,
    names: tuple[str, ...],
    level: str,
    since: float,
    until: float,
    follow: bool,
    as_json: bool,
) -> None:
    """Print the event log, oldest first. Without --json or --name, cycles are left out."""
    for name in names:
        if not fnmatch.filter(EVENTS, name):
            raise Invalid(unknown("event", name, EVENTS))
    ledger = context.ledger(create=follow)
    item = context.entry(ledger, ref).id if ref else None
    levels = LEVELS[LEVELS.index(level) :]
    after = 0
    while True:
        found = dict(ledger.history.events(after, item, names, levels, since, until))
        if not as_json:
            for event in found.values():
                if names or event["event"] != "poll.cycle":
                    say(Styled(f"{event['ts'][:19]}Z  ", "dim"), *event_parts(event))
        elif found:
            click.echo("\n".join(map(json.dumps, found.values())))
        if not follow:
            return
        after = max(found, default=after)
        time.sleep(0.25)
