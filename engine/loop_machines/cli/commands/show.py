"""`loop show`."""

from typing import Any

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import json_option, say_json, say_table


@click.command()
@ref_argument
@json_option
@click.pass_obj
def show(context: Context, ref: str, as_json: bool) -> None:
    """Print an item's portable record."""
    from loop_machines.views.records import record_of

    ledger = context.ledger()
    record = record_of(ledger, context.entry(ledger, ref))
    if as_json:
        say_json(record)
    else:
        _print_record(record)


def _print_record(record: dict[str, Any]) -> None:
    control = record.get("control")
    command = "{command}, by {actor} ({source}) at {requestedAt}".format(**control) if control else "none"
    poll = record.get("poll", {})
    retried = [f"{comment} ({count} failed)" for comment, count in poll.get("commentAttempts", {}).items()]
    given_up = poll.get("gaveUp", {}).get("comments", ())
    spawn = poll.get("spawn", {})
    openings = str(spawn.get("attempts", 0))
    if spawn.get("gaveUp"):
        openings += ", given up"
    say_table(
        [record["ref"], record["url"]],
        [
            ["command", command],
            ["resolved comments", len(poll.get("seenComments", ()))],
            ["being retried", ", ".join(retried) or "none"],
            ["given up", ", ".join(given_up) or "none"],
            ["failed openings", openings],
        ],
    )
