"""Finds what changed in a repository from its lists, and notes that in the inbox."""

import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.reader import HOT, ITEM, REVIEWS, SWEPT, THREAD
from loop_machines.adapters.forges.shapes import thread_of
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.forge import Listener
from loop_machines.ports.store import DISCOVERY, LIVE, SWEEP, Arrival

SWEEP_SECONDS = 900
HURRIED_FIRST_SIGHTS = 10
_AWAITED_SECONDS = 3600  # after its last change, for so long somebody may be waiting on an item


class Summary(NamedTuple):
    id: int
    updated: float
    checksum: int  # stamps are whole seconds, so they alone miss a second change within one


def summary_of(row: Json) -> list[Any]:
    """A list, so that it equals what comes back from the ledger's JSON."""
    shown = [row.get(key) for key in ("body", "title", "state", "labels", "comments", "draft")]
    shown += [row["assets"]] if row.get("assets") else []
    shown += [user["login"] for user in row.get("assignees") or () if user]
    return list(Summary(row["id"], epoch(row["updated_at"]), zlib.crc32(ascii(shown).encode())))


class Feeds(ABC):
    """One look at one repository."""

    NAMES: ClassVar[tuple[str, ...]]  # of its lists. "item" is last, so that labels are at least as fresh as comments

    def __init__(self, access: Access, repo: str, listener: Listener, failing: set[int]) -> None:
        self.access, self.repo, self.listener, self.failing = access, repo, listener, failing
        self.client, self.ledger, self.dialect = access.client, access.ledger, access.dialect
        self.saved = self.ledger.get(f"feeds {repo}", {})
        self.marks: dict[str, float] = dict(self.saved.get("marks", {}))
        self.faults: dict[str, int] = dict(self.saved.get("faults", {}))  # in a row
        self.hurried: set[Ref] = set()
        self.pages = access.pages(access.ref(repo, 0))

    @abstractmethod
    def _walk(self, name: str) -> list[Json] | None:
        """The rows that are new or changed. None when a comment feed failed, and its mark then stays."""

    def _can_filter_by(self, label: str) -> bool:
        return True

    def _ahead_of(self, unseen: list[Item]) -> Iterable[Arrival]:
        """What makes the first sight of those cheaper."""
        return ()

    def poll(self, label: str | None, policy: str, is_thorough: bool) -> bool:
        """`policy` changes whenever other items might be watched. True if a quick look had to go further."""
        now = self.client.clock.now()
        changed = self.saved.get("policy") != policy
        swept_lately = 0 <= now - self.saved.get("swept", 0) < SWEEP_SECONDS
        due = not swept_lately and self.client.budget.allows_background()
        sweeping = changed or (due and not self.ledger.inbox.first(self.repo, self.failing))  # it stretches to fit
        if sweeping:
            self.access.repositories.identify(self.repo)
            self.faults = {name: count for name, count in self.faults.items() if count > 0}
        glimpsed = [] if is_thorough or sweeping else self._walk("item") or []
        rows = {name: self._walk(name) if is_thorough or sweeping or glimpsed else [] for name in self.NAMES}
        listed = self._list(label, changed) if sweeping else []
        swept = now if sweeping else self.saved.get("swept")
        state = {"marks": self.marks, "faults": self.faults, "policy": policy, "swept": swept}
        if state != self.saved or self.pages.learnt:
            with self.ledger.transaction():
                unseen = [each.item for each in listed if each.item and THREAD in each.needs]
                self.ledger.inbox.add(self._ahead_of(unseen))
                self._note_items([*(rows["item"] or []), *glimpsed], blind=None in rows.values())
                self.ledger.inbox.add(listed)
                self._note_comments(rows["comment"] or [], rows.get("inline") or [])
                self.pages.save()
                self.ledger.put(f"feeds {self.repo}", state)
        if self.pages.moved:
            self.access.repositories.identify(self.repo)
        return bool(glimpsed)

    def _note_items(self, rows: list[Json], blind: bool) -> None:
        """`blind`: a comment feed is out, so a changed item's whole thread is read."""
        arrivals = []
        now = self.client.server_now()
        for item in [self.dialect.to_item(self.repo, row) for row in rows]:
            entry = self.ledger.items.find(item.ref)
            if not (entry or self.ledger.inbox.has(item.ref) or self.listener.wants(item)):
                continue
            if item.pull and entry and entry.watched and item.updated > now - 2 * self.dialect.lag:
                self.ledger.inbox.watch(item.ref, HOT, now)
            needs = (THREAD,) if blind else (REVIEWS,)
            arrivals.append(
                Arrival(item.ref, item, needs=needs, priority=self._priority(entry, item.ref, item.updated))
            )
        self.ledger.inbox.add(reversed(arrivals))

    def _note_comments(self, conversation: list[Json], inline: list[Json]) -> None:
        threads: dict[Ref, list[Comment]] = defaultdict(list)
        for row in conversation:
            number = thread_of(row)
            threads[self.access.ref(self.repo, number)].append(self.dialect.to_comment(number, "comment", row))
        reviewed = {self.access.ref(self.repo, thread_of(row)) for row in inline}
        for ref in dict.fromkeys([*threads, *sorted(reviewed)]):
            entry = self.ledger.items.find(ref)
            if (entry and (entry.watched or entry.item.closed)) or self.ledger.inbox.has(ref):
                # Inline comments are read from their pull request, where their review is seen with them.
                if ref in reviewed and entry:
                    self.ledger.inbox.watch(ref, HOT, self.client.server_now())
                needs = (REVIEWS,) if ref in reviewed else ()
                comments = tuple(threads.get(ref, ()))
                changed = max((comment.updated for comment in comments), default=self.client.server_now())
                self.ledger.inbox.add([Arrival(ref, None, comments, needs, self._priority(entry, ref, changed))])

    def _priority(self, entry: Entry | None, ref: Ref, changed: float) -> int:
        """Someone may be waiting on the newest few first sights. A flood of them must not delay live sessions."""
        if entry and entry.watched:
            return LIVE
        if len(self.hurried) < HURRIED_FIRST_SIGHTS and changed > self.client.server_now() - _AWAITED_SECONDS:
            self.hurried.add(ref)
        return LIVE if ref in self.hurried else DISCOVERY

    def _list(self, label: str | None, afresh: bool) -> list[Arrival]:
        """The safety net: every watched item is due a full read."""
        if afresh:
            self.ledger.inbox.forget_pages(self.pages.ref, "state=open")
        path = f"{self.access.path(self.repo)}/issues?state=open"
        if label and self._can_filter_by(label):
            path += f"&labels={quote(label, safe='')}"
        watched = dict.fromkeys(self.ledger.items.watched(self.repo))
        listed = set[int]()
        fresh = dict[int, Item]()
        before = self.pages.requests
        for page in self.pages.walk(path, self.dialect.largest_page, lambda row: row["number"]):
            listed.update(page.summary)
            fresh |= {row["number"]: self.dialect.to_item(self.repo, row) for row in page.rows}
        self.client.budget.note_sweep(self.pages.requests - before)
        new = [item for number, item in fresh.items() if number not in watched and self.listener.wants(item)]
        new.sort(key=lambda item: -item.updated)
        arrivals = [Arrival(item.ref, item, needs=(THREAD,), priority=DISCOVERY) for item in new]
        priority = DISCOVERY if afresh else SWEEP
        for number in watched:
            needs = (SWEPT,) if number in listed else (ITEM, THREAD)
            arrivals.append(
                Arrival(self.access.ref(self.repo, number), fresh.get(number), needs=needs, priority=priority)
            )
        return arrivals
