"""Turns one item's arrivals into a Reading, fetching only what they leave unknown."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Set
from typing import Self

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.forges.shapes import closing_references, to_verdict
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.plain import item_from, plain
from loop_machines.lifecycle.record import Entry
from loop_machines.ports.forge import Listener, Reading
from loop_machines.ports.store import Arrival

# What an arrival can need. HOT and CHECKS also name the watches that renew them each cycle.
ITEM, THREAD, REVIEWS, HOT, CHECKS = "item", "thread", "reviews", "hot", "checks"
SWEPT = "swept"  # as THREAD, but only as far as the forge may have changed without a sign


def read_together(readers: list["Reader"], *more: Arrival) -> None:
    """`more` is for the first."""
    readings = {reader: reader.gather(*(more if reader is readers[0] else ())) for reader in readers}
    with readers[0].ledger.transaction():
        heard = readers[0].listener.take(*filter(None, readings.values()))
        for reader, reading in readings.items():
            reader.conclude(reading.item if reading and reader.ref in heard else None)


class Reader(ABC):
    def __init__(self, access: Access, ref: Ref, listener: Listener) -> None:
        self.access, self.ref, self.listener = access, ref, listener
        self.client, self.ledger, self.dialect = access.client, access.ledger, access.dialect
        self.pages = access.pages(ref)
        self.conversation = f"{access.issue(ref)}/comments"
        self.comments: dict[str, Comment] = {}
        self.present: set[str] = set()
        self.is_issue = False  # until it is read
        self.may_lag = False  # the list of events may not show yet what the item does

    @abstractmethod
    def _is_swept(self, item: Item, entry: Entry) -> bool:
        """Whether a sweep reads its conversation."""

    @abstractmethod
    def _is_listed_whole(self, item: Item) -> bool:
        """Whether the arrivals of an item that is new already hold its conversation."""

    @abstractmethod
    def _read_reviews(self, item: Item, entry: Entry | None) -> None:
        """With their inline comments, and never a pending one."""

    @abstractmethod
    def _activities(self, item: Item, entry: Entry | None, kinds: Set[str]) -> Iterable[Comment]: ...

    def gather(self, *more: Arrival) -> Reading | None:
        self.began = self.client.server_now()
        self.last, arrivals = self.ledger.inbox.of(self.ref)
        arrivals += more
        entry = self.ledger.items.find(self.ref)
        self.needs = {need for arrival in arrivals for need in arrival.needs}
        self.comments = {comment.key: comment for arrival in arrivals for comment in arrival.comments}
        self.present = set(self.comments)
        self.latest_needs = arrivals[-1].needs if arrivals else ()
        item, exists = self._item(entry, arrivals, ITEM in self.needs)
        self.is_issue = bool(item and not item.pull)
        if item and exists and self.listener.wants(item):
            return self._reading(item, entry, self.needs)
        return Reading(item) if item else None

    def conclude(self, heard: Item | None) -> None:
        """In the transaction that judged the reading."""
        inbox, ref, lag = self.ledger.inbox, self.ref, self.dialect.lag
        inbox.remove(ref, self.last)
        if heard:
            self.pages.save()
        if heard and heard.closed:
            inbox.unwatch(ref, HOT)
        elif heard and (self.may_lag or (heard.pull and THREAD in self.needs)) and heard.updated > self.began - lag:
            inbox.watch(ref, HOT, heard.updated)
        elif (since := inbox.watched_since(ref, HOT)) and (
            not heard or (HOT in self.needs and self.began >= since + lag)
        ):
            inbox.unwatch(ref, HOT)

    def _item(self, entry: Entry | None, arrivals: list[Arrival], refresh: bool) -> tuple[Item | None, bool]:
        """The newest version that anything has shown, and whether the item still exists."""
        known = [entry.item] if entry and entry.item.url else []
        known += [arrival.item for arrival in arrivals if arrival.item]
        if not known or (refresh and (entry or not arrivals[-1].item or any(map(self.listener.wants, known)))):
            if not (fetched := self.fetch(self.ref, self.pages)):
                return (entry.item._replace(closed=True) if entry and entry.item.url else None), False
            known.append(fetched)
        return max(reversed(known), key=lambda item: item.updated), True

    def fetch(self, ref: Ref, pages: Pages) -> Item | None:
        """None when it is deleted or transferred."""
        try:
            found = pages.one(
                self.access.issue(ref),
                lambda row: [plain(self.dialect.to_item(ref.repo, row)), _home_of(row), row["number"]],
            )
        except Refused as refusal:
            if refusal.status not in (404, 410):
                raise
            self.access.repositories.identify(ref.repo)  # raises if it is the repository that cannot be seen
            return None
        fields, home, number = found
        if pages.moved and (
            number != ref.number or not home.endswith("/" + self.access.repositories.identify(ref.repo)["name"])
        ):
            return None
        return item_from(ref, fields)

    def _reading(self, item: Item, entry: Entry | None, needs: set[str]) -> Reading:
        is_known = entry and entry.is_current
        if (
            not (entry and is_known)
            or self._count_differs(item, entry)
            or (SWEPT in needs and self._is_swept(item, entry))
        ):
            needs.add(THREAD)
        try:
            if THREAD in needs and (is_known or not self._is_listed_whole(item)):
                for page in self.pages.walk(self.conversation, self.dialect.thread_page, id_of):
                    self._add("comment", page.rows, page.summary)
            if item.pull and needs & {THREAD, REVIEWS, HOT, SWEPT}:
                self._read_reviews(item, entry)
            if kinds := self.listener.activities(self.ref.repo):
                self.comments |= {each.key: each for each in self._activities(item, entry, kinds)}
        except Refused as refusal:
            if refusal.status not in (404, 410) or self.fetch(self.ref, self.pages):
                raise
            return Reading(item._replace(closed=True))
        if self.pages.moved and not self.fetch(self.ref, self.pages):
            return Reading(item._replace(closed=True))
        comments = [self.access.identity.marked(comment) for comment in self.comments.values()]
        reading = Reading(item, comments, frozenset(self.present) if THREAD in needs else None)
        return self._with_link(reading) if self.listener.may_link(item) else reading

    def _count_differs(self, item: Item, entry: Entry) -> bool:
        """A comment was deleted, or has not reached the feed."""
        if item.comment_count is None or item == entry.item:
            return False
        return item.comment_count != self._counted(entry)

    def _counted(self, entry: Entry) -> int:
        new = self.comments.keys() - self.ledger.comments.among(entry.id, self.comments).keys()
        return self.ledger.comments.count(entry.id) + sum(key.startswith("comment:") for key in new)

    def _add(self, kind: str, rows: list[Json], ids: list[int]) -> None:
        self.comments |= {c.key: c for c in [self.dialect.to_comment(self.ref.number, kind, row) for row in rows]}
        self.present.update(f"{kind}:{key}" for key in ids)

    def _add_verdicts(self, reviews: Iterable[Comment]) -> None:
        if "verdict" in self.listener.activities(self.ref.repo):
            self.comments |= {verdict.key: verdict for verdict in map(to_verdict, reviews) if verdict}

    def _beside(self, ref: Ref) -> Self:
        return type(self)(self.access, ref, self.listener)

    def _with_link(self, reading: Reading) -> Reading:
        numbers, exists = closing_references(reading.item), False
        for ref in [self.ref.beside(number) for number in numbers]:
            entry = self.ledger.items.find(ref)
            if not (entry and entry.watched):
                if not (issue := self.fetch(ref, self.access.pages(ref))):
                    continue
                if not issue.pull and self.listener.wants(issue):
                    read_together([self._beside(ref)], Arrival(ref, issue))
                    entry = self.ledger.items.find(ref)
            exists = True
            if entry and entry.watched and not entry.item.pull:
                return reading._replace(closes=ref.number)
        return reading._replace(closes_missing=bool(numbers) and not exists)


def _home_of(row: Json) -> str:
    """It ends in the name of the item's repository."""
    return str(row.get("repository_url") or f"/{row.get('repository', {}).get('full_name')}").lower()


def id_of(row: Json) -> int:
    return int(row["id"])
