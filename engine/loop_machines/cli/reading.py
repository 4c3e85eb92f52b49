"""Commands that only look."""

import sys
import time
from typing import Any

import click

from loop_machines.cli.context import Context, ref_argument
from loop_machines.cli.terminal import event_parts, json_option, one_line, say, say_json, table
from loop_machines.lifecycle.catalogue import EVENTS, LEVELS
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.times import epoch, iso

_ITEMS_SHOWN = 40


def _moment(ctx: click.Context, param: Any, text: str | None) -> float:
    from loop_machines.core.compiler import seconds

    try:
        return 0 if text is None else time.time() - ago if (ago := seconds(text)) is not None else epoch(text)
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
    import json
    from fnmatch import filter as matching

    from loop_machines.core.problems import Invalid, unknown

    if misspelt := [name for name in names if not matching(EVENTS, name)]:
        raise Invalid(unknown("event", misspelt[0], EVENTS))
    ledger, after = context.ledger(create=follow), 0
    item = context.entry(ledger, ref).id if ref else None
    while True:
        found = ledger.history.events(after, item, names, LEVELS[LEVELS.index(level) :], since, until)
        if as_json and found:
            click.echo("\n".join(json.dumps(event) for _, event in found))
        for _, event in [] if as_json else found:
            if names or event["event"] != "poll.cycle":
                say((f"{event['ts'][:19]}Z  ", "dim"), *event_parts(event))
        if not follow:
            return
        after = found[-1][0] if found else after
        time.sleep(0.25)


@click.command()
@ref_argument
@json_option
@click.pass_obj
def show(context: Context, ref: str, as_json: bool) -> None:
    """Print an item's portable record."""
    from loop_machines.daemon.records import record_of

    ledger = context.ledger()
    record = record_of(ledger, context.entry(ledger, ref))
    if as_json:
        return say_json(record)
    control, poll = record.get("control"), record.get("poll", {})
    spawn = poll.get("spawn", {})
    return table(
        [
            [record["ref"], record["url"]],
            ["command", "{command}, by {actor} ({source}) at {requestedAt}".format(**control) if control else "none"],
            ["resolved comments", len(poll.get("seenComments", ()))],
            [
                "being retried",
                ", ".join(f"{k} ({n} failed)" for k, n in poll.get("commentAttempts", {}).items()) or "none",
            ],
            ["given up", ", ".join(poll.get("gaveUp", {}).get("comments", ())) or "none"],
            ["failed openings", f"{spawn.get('attempts', 0)}{', given up' * spawn.get('gaveUp', False)}"],
        ]
    )


@click.command()
@click.option("--all", "everything", is_flag=True, help=f"List every item, not only the first {_ITEMS_SHOWN}.")
@json_option
@click.pass_obj
def status(context: Context, everything: bool, as_json: bool) -> None:
    """Show the daemon and each item. Exits 1 unless the daemon is reading every repository, and nothing is refused."""
    from loop_machines.views import status as view

    ledger = context.ledger()
    health = view.health(ledger, context.config.root, time.time())
    items = view.items(ledger, -1 if everything or as_json else _ITEMS_SHOWN)
    if as_json:
        say_json(health | {"items": items}, indent=None)
        sys.exit(0 if health["healthy"] else 1)
    say("Daemon      ", (f"running, as pid {health['pid']}", "green") if health["pid"] else ("not running", "red"))
    say(f"Last cycle  {health['lastCycle'] or 'never'}")
    if limit := health["rateLimit"]:
        say("Rate limit  {remaining:,} of {limit:,} left, until {reset}".format(**limit))
    if health["unread"]:
        say(f"To read     {health['unread']:,} items")
    for problem in health["problems"]:
        say("Problem     ", (problem, "red"))
    if health["refusedEdit"]:
        say("Refused     ", (health["refusedEdit"], "yellow"))
    if items:
        say()
        table([["ITEM", "STATE", "SESSION", "TURN", "QUEUE", "TURNS", "COST", "TITLE"], *map(_row, items)])
    if (more := health["itemCount"] - len(items)) > 0:
        say(f"and {more:,} more; see --all")
    sys.exit(0 if health["healthy"] else 1)


def _row(item: dict[str, Any]) -> list[object]:
    state = f"linked to #{item['linkedTo']}" if item["linkedTo"] else item["item"] or "imported"
    state += ", unwatched" * (not item["watched"] and state not in ("closed", "imported"))
    if item["publishing"] not in (None, "idle"):
        state += f", work {item['publishing']}"
    if item["posting"] not in (None, "flowing"):
        state += f", post {item['posting']}"
    cost = f"${item['cost']:.2f}" if item["cost"] else "-"
    ref = item["ref"].removeprefix("github:")
    return [
        ref,
        state,
        item["session"] or "-",
        item["turn"] or "-",
        item["queue"],
        item["turns"],
        cost,
        one_line(item["title"], 40),
    ]


@click.command()
@ref_argument
@click.option("--turn", "number", type=click.IntRange(1), help="Which of the kept turns, from 1. By default the last.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the turn ends.")
@json_option
@click.pass_obj
def logs(context: Context, ref: str, number: int | None, follow: bool, as_json: bool) -> None:
    """Show what the agent did in a turn."""
    from loop_machines.adapters.agents.detached import turn_folder
    from loop_machines.views.turns import output

    ledger = context.ledger()
    entry = ledger.items.owner(context.entry(ledger, ref))
    turns = ledger.history.turns(entry.id)
    number = number or len(turns)
    if not 0 < number <= len(turns):
        raise Failure(f"{entry.ref.short} has {len(turns)} kept turns")
    turn = turns[number - 1]

    def goes_on() -> bool:
        ended = any(each.uuid == turn.uuid and each.ended for each in ledger.history.turns(entry.id))
        return follow and not ended and not (turn_folder(context.config.root, turn.uuid) / "exit").exists()

    lines = output(context.config, turn, goes_on)
    if as_json:
        return say_json({"turn": number, "began": iso(turn.began), "outcome": turn.outcome, "lines": list(lines)})
    say((f"Turn {number} of {len(turns)}, begun {iso(turn.began)}: {turn.outcome or 'running'}", "bold"))
    for line in lines:
        say(line)
    return None


@click.command()
@ref_argument
@json_option
@click.pass_obj
def why(context: Context, ref: str, as_json: bool) -> None:
    """Explain an item, or a comment by its URL: each rule that fired, its facts, and what to do next."""
    from loop_machines.cli.explaining import explanation, print_explanation

    (say_json if as_json else print_explanation)(explanation(context, ref))


COMMANDS = [status, why, events, show, logs]
