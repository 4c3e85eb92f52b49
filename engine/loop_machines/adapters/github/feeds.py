"""Finds what changed in a repository, from three fixed URLs whose answer is a free 304 when nothing did."""

import zlib
from collections import defaultdict
from typing import Any, NamedTuple
from urllib.parse import quote

from loop_machines.adapters.github import bulk
from loop_machines.adapters.github.client import Client, Refused, ServerFault
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.reader import HOT, ITEM, LAG, REVIEWS, SWEPT, THREAD
from loop_machines.adapters.github.repositories import Repositories, unreadable
from loop_machines.adapters.github.shapes import FORGE, Json, thread_of, to_comment, to_item
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.forge import Listener
from loop_machines.ports.store import DISCOVERY, LIVE, SWEEP, Arrival, Store

SWEEP_SECONDS = 900
HURRIED_FIRST_SIGHTS = 10
_AWAITED_SECONDS = 3600  # after its last change, for so long somebody may be waiting on an item
PAGE = 50
SMALLEST_PAGE = 6
_ABSENT = -1  # in place of a count of faults, for a feed that does not exist
_NEWEST_FIRST = "sort=updated&direction=desc"
_FEEDS = {
    "comment": f"/issues/comments?{_NEWEST_FIRST}",
    "inline": f"/pulls/comments?{_NEWEST_FIRST}",
    "item": f"/issues?state=all&{_NEWEST_FIRST}",  # last, so that labels are at least as fresh as comments
}


class _Summary(NamedTuple):
    id: int
    updated: float
    checksum: int  # stamps are whole seconds, so they alone miss a second change within one


def _summary(row: Json) -> list[Any]:
    """A list, so that it equals what comes back from the ledger's JSON."""
    shown = [row.get(key) for key in ("body", "title", "state", "labels", "comments", "draft")]
    shown += [user["login"] for user in row.get("assignees") or () if user]
    return list(_Summary(row["id"], epoch(row["updated_at"]), zlib.crc32(ascii(shown).encode())))


class Feeds:
    """One look at one repository."""

    def __init__(
        self,
        client: Client,
        ledger: Store,
        repositories: Repositories,
        repo: str,
        listener: Listener,
        failing: set[int],
    ) -> None:
        self.client = client
        self.ledger = ledger
        self.repositories = repositories
        self.repo = repo
        self.listener = listener
        self.failing = failing
        self.saved = ledger.get(f"feeds {repo}", {})
        self.marks: dict[str, float] = dict(self.saved.get("marks", {}))
        self.faults: dict[str, int] = dict(self.saved.get("faults", {}))  # in a row
        self.hurried: set[Ref] = set()
        self.pages = Pages(client, ledger.inbox, Ref(FORGE, repo, 0))

    def poll(self, label: str | None, policy: str, is_thorough: bool) -> bool:
        """`policy` changes whenever other items might be watched. True if a quick look had to go further."""
        now = self.client.clock.now()
        changed = self.saved.get("policy") != policy
        swept_lately = 0 <= now - self.saved.get("swept", 0) < SWEEP_SECONDS
        due = not swept_lately and self.client.budget.allows_background()
        sweeping = changed or (due and not self.ledger.inbox.first(self.repo, self.failing))  # it stretches to fit
        if sweeping:
            self.repositories.identify(self.repo)
            self.faults = {name: count for name, count in self.faults.items() if count > 0}
        glimpsed = [] if is_thorough or sweeping else self._walk("item") or []
        rows = {name: self._walk(name) if is_thorough or sweeping or glimpsed else [] for name in _FEEDS}
        listed = self._list(label, changed) if sweeping else []
        swept = now if sweeping else self.saved.get("swept")
        state = {"marks": self.marks, "faults": self.faults, "policy": policy, "swept": swept}
        if state != self.saved or self.pages.learnt:
            with self.ledger.transaction():
                unseen = [each.item for each in listed if each.item and THREAD in each.needs]
                self.ledger.inbox.add(bulk.plan(self.ledger, self.repositories.path(self.repo), unseen))
                self._note_items([*(rows["item"] or []), *glimpsed], blind=None in rows.values())
                self.ledger.inbox.add(listed)
                self._note_comments(rows["comment"] or [], rows["inline"] or [])
                self.pages.save()
                self.ledger.put(f"feeds {self.repo}", state)
        if self.pages.moved:
            self.repositories.identify(self.repo)
        return bool(glimpsed)

    def _walk(self, name: str) -> list[Json] | None:
        """The rows that are new or changed. None when a comment feed failed, and its mark then stays."""
        faults = self.faults.get(name, 0)
        mark = self.marks.get(name)
        if faults == _ABSENT:
            return None
        changed = []
        newest = mark or 0
        learnt = dict(self.pages.learnt)
        halved = PAGE // 2 ** (faults // 2)  # a smaller page may not time out
        size = max(min(self.marks.get(f"{name} page", PAGE), halved), SMALLEST_PAGE)
        try:
            for page in self.pages.walk(self.repositories.path(self.repo) + _FEEDS[name], int(size), _summary):
                changed += [row for row, now in zip(page.rows, page.summary, strict=False) if now not in page.before]
                stamps = [_Summary(*stored).updated for stored in page.summary]
                newest = max([newest, *stamps])
                if mark is None or not stamps or stamps[-1] < mark - LAG:
                    break
        except (Refused, ServerFault) as error:
            if name == "item":
                raise unreadable(self.repo, error) if isinstance(error, Refused) else error from None
            self.pages.learnt = learnt
            self.faults[name] = _ABSENT if isinstance(error, Refused) else faults + 1
            return None
        self.marks |= {name: newest, f"{name} page": size}
        self.faults.pop(name, None)
        return changed

    def _note_items(self, rows: list[Json], blind: bool) -> None:
        """`blind`: a comment feed is out, so a changed item's whole thread is read."""
        arrivals = []
        now = self.client.server_now()
        for item in [to_item(self.repo, row) for row in rows]:
            entry = self.ledger.items.find(item.ref)
            if not (entry or self.ledger.inbox.has(item.ref) or self.listener.wants(item)):
                continue
            if item.pull and entry and entry.watched and item.updated > now - 2 * LAG:
                self.ledger.inbox.watch(item.ref, HOT, now)
            needs = (THREAD,) if blind else (REVIEWS,)
            arrivals.append(
                Arrival(item.ref, item, needs=needs, priority=self._priority(entry, item.ref, item.updated))
            )
        self.ledger.inbox.add(reversed(arrivals))

    def _note_comments(self, conversation: list[Json], inline: list[Json]) -> None:
        threads: dict[Ref, list[Comment]] = defaultdict(list)
        for row in conversation:
            threads[Ref(FORGE, self.repo, thread_of(row))].append(to_comment(thread_of(row), "comment", row))
        reviewed = {Ref(FORGE, self.repo, thread_of(row)) for row in inline}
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
            self.ledger.inbox.forget_pages(Ref(FORGE, self.repo, 0), "state=open")
        path = f"{self.repositories.path(self.repo)}/issues?state=open"
        if label:
            path += f"&labels={quote(label, safe='')}"
        watched = dict.fromkeys(self.ledger.items.watched(self.repo))
        listed = set[int]()
        fresh = dict[int, Item]()
        before = self.pages.requests
        for page in self.pages.walk(path, 100, lambda row: row["number"]):
            listed.update(page.summary)
            fresh |= {row["number"]: to_item(self.repo, row) for row in page.rows}
        self.client.budget.note_sweep(self.pages.requests - before)
        new = [item for number, item in fresh.items() if number not in watched and self.listener.wants(item)]
        new.sort(key=lambda item: -item.updated)
        arrivals = [Arrival(item.ref, item, needs=(THREAD,), priority=DISCOVERY) for item in new]
        priority = DISCOVERY if afresh else SWEEP
        for number in watched:
            needs = (SWEPT,) if number in listed else (ITEM, THREAD)
            arrivals.append(Arrival(Ref(FORGE, self.repo, number), fresh.get(number), needs=needs, priority=priority))
        return arrivals
