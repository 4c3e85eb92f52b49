"""Reads what people did on an item beside writing: labels, assignments, a merge, and pushes."""

from collections.abc import Iterator, Set
from contextlib import suppress
from urllib.parse import urlencode

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.forges.pushes import own_pushes
from loop_machines.adapters.forges.shapes import pull_summary, to_activity
from loop_machines.lifecycle.comments import FORK, Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.store import Store

_KINDS = {"labeled": "label", "unlabeled": "unlabel", "assigned": "assign", "unassigned": "unassign", "merged": "merge"}
_LAST_HEAD = "last head"  # remembered among the item's pages


def has_events(kinds: Set[str]) -> bool:
    return not kinds.isdisjoint(_KINDS.values())


def events(pages: Pages, path: str, item: Item, kinds: Set[str]) -> Iterator[Comment]:
    for page in pages.walk(f"{path}/issues/{item.ref.number}/events", 100, lambda row: row["id"]):
        for row in page.rows:
            kind = _KINDS.get(row["event"], "")
            if kind in kinds:
                about = (row.get("label") or {}).get("name") or (row.get("assignee") or {}).get("login")
                yield to_activity(item, kind, row["id"], _doer(row), epoch(row["created_at"]), about)


def _doer(event: Json) -> Json | None:
    """GitHub has been seen to put an assignment's assignee in `actor`, so the one who is not the assignee did it."""
    named: list[Json] = [event[key] for key in ("assigner", "actor") if event.get(key)]
    others = [user for user in named if user["id"] != (event.get("assignee") or {}).get("id")]
    return next(iter(others or named), None)


def pushes(pages: Pages, ledger: Store, path: str, pull: Item, repository: int) -> Iterator[Comment]:
    """One for each new head that loop did not push."""
    head, known = pages.one(f"{path}/pulls/{pull.ref.number}", pull_summary), ledger.inbox.page(pull.ref, _LAST_HEAD)
    if head["sha"] != known:
        pages.learnt[_LAST_HEAD] = head["sha"]
    if known and head["sha"] != known and head["sha"] not in own_pushes(ledger, pull.ref.repo):
        name = f"{pull.ref.number}-{known}-{head['sha']}"
        is_fork = head["repository"] != repository
        who = None if is_fork else _pusher(pages, path, head)
        yield to_activity(pull, "push", name, who, pages.client.server_now(), FORK if is_fork else "")


def _pusher(pages: Pages, path: str, head: Json) -> Json | None:
    """None where GitHub does not say yet."""
    query = urlencode({"ref": f"refs/heads/{head['branch']}", "per_page": 10})
    with suppress(Refused):
        rows: list[Json] = pages.client.get(f"{path}/activity?{query}").data
        return next((row["actor"] for row in rows if row["after"] == head["sha"]), None)
    return None
