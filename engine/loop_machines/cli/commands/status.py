"""`loop status`."""

import sys
import time
from typing import TYPE_CHECKING, Any

import click

from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, json_option, one_line, say, say_json, say_table
from loop_machines.views.advice import naming

if TYPE_CHECKING:
    from loop_machines.daemon.writer import Writer

_ITEMS_SHOWN, _CAUSES_SHOWN = 40, 2
_HEADING = ("ITEM", "STATE", "SESSION", "TURN", "QUEUE", "TURNS", "COST", "TITLE")


@click.command()
@click.option("--all", "everything", is_flag=True, help=f"List every item, not only the first {_ITEMS_SHOWN}.")
@json_option
@click.pass_obj
def status(context: Context, everything: bool, as_json: bool) -> None:
    """Show the daemon and each item. Exits 1 unless the daemon is reading every repository, and nothing is refused."""
    from loop_machines.ports.store import ANY_CONCERN, EVERY_ITEM, Selection
    from loop_machines.views import status as view

    ledger = context.ledger()
    health = view.health(ledger, context.config, time.time())
    items = view.items(ledger, EVERY_ITEM, -1 if everything or as_json else _ITEMS_SHOWN)
    if as_json:
        say_json(health | {"items": items}, indent=None)
    else:
        if needy := ledger.items.count(Selection(concern=ANY_CONCERN)):
            _print_needs(context.writer(ledger), items, needy)
        _print_health(health)
        if health["workers"] is not None:
            _print_workers(health["workers"], is_current=bool(health["pid"]))
        _print_items(items, health["itemCount"])
    sys.exit(0 if health["healthy"] else 1)


def _print_needs(writer: "Writer", items: list[dict[str, Any]], total: int) -> None:
    from loop_machines.views.causes import needs_among

    say(Styled(f"Needs you ({total:,})", "bold"))
    needs = needs_among(writer, items)
    for name, need in needs.items():
        ref = name.partition(":")[2]
        for concern in need.concerns:
            say(f"  {ref}  ", Styled(concern.means, "yellow"), f" {naming(concern.next, ref)}".rstrip())
        for cause in need.causes[:_CAUSES_SHOWN]:
            say(Styled(f"      {one_line(cause, 300)}", "dim"))
    if total > len(needs):
        say(f"  and {total - len(needs):,} more; see --all")
    say()


def _print_health(health: dict[str, Any]) -> None:
    say(
        "Daemon      ",
        Styled(f"running, as pid {health['pid']}", "green") if health["pid"] else Styled("not running", "red"),
    )
    say(f"Last cycle  {health['lastCycle'] or 'never'}")
    if health["rateLimit"]:
        say("Rate limit  {remaining:,} of {limit:,} left, until {reset}".format(**health["rateLimit"]))
    if health["dollarsPerDay"]:
        held = "; comments are held until midnight UTC" if health["spentToday"] >= health["dollarsPerDay"] else ""
        say("Spent today ${spentToday:.2f} of ${dollarsPerDay:.2f}".format(**health), Styled(held, "yellow"))
    if health["unread"]:
        say(f"To read     {health['unread']:,} items")
    for problem in health["problems"]:
        say("Problem     ", Styled(problem, "red"))
    if health["pendingEdit"]:
        say("Proving     ", Styled("an edit; the former rules go on until it is proved", "yellow"))
    if health["refusedEdit"]:
        say("Refused     ", Styled(health["refusedEdit"], "yellow"))


def _print_workers(workers: list[dict[str, Any]], is_current: bool) -> None:
    say()
    if not workers:
        say("No worker has been seen. Start one with `loop worker --name NAME`.")
        return
    rows = [
        [
            *(worker[name] for name in ("name", "state", "host")),
            ", ".join(worker["tags"]) or "-",
            worker["sessions"],
            f"{len(worker['turns'])} of {worker['slots']}",
            ", ".join(worker["turns"]) or "-",
        ]
        for worker in workers
    ]
    say_table(("WORKER", "STATE" if is_current else "LAST SEEN AS", "HOST", "TAGS", "SESSIONS", "SLOTS", "TURNS"), rows)


def _print_items(items: list[dict[str, Any]], total: int) -> None:
    if items:
        say()
        say_table(_HEADING, [_row(item) for item in items])
    if total > len(items):
        say(f"and {total - len(items):,} more; see --all")


def _row(item: dict[str, Any]) -> list[object]:
    state = f"linked to #{item['linkedTo']}" if item["linkedTo"] else item["item"] or "imported"
    if not item["watched"] and state not in ("closed", "imported"):
        state += ", unwatched"
    state = ", ".join([state, *item["underWay"]])
    cost = f"${item['cost']:.2f}" if item["cost"] else "-"
    ref = item["ref"].rpartition(":")[2]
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
