"""Turns one item's arrivals into a Reading, fetching only what they leave unknown."""

from loop_machines.adapters.github import activities
from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.identity import Identity
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.repositories import Repositories
from loop_machines.adapters.github.shapes import Json, closing_references, is_pending, to_comment, to_item
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.plain import item_from, plain
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.forge import Listener, Reading
from loop_machines.ports.store import Arrival, Store

LAG = 120  # seconds that a list may trail a write

# What an arrival can need. HOT and CHECKS also name the watches that renew them each cycle.
ITEM, THREAD, REVIEWS, HOT, CHECKS = "item", "thread", "reviews", "hot", "checks"
SWEPT = "swept"  # as THREAD, but a list that has no ETag yet is read only if the item's counts call for it
LISTED, NO_INLINE = "listed", "no inline"  # what the repository's own lists have shown of it
_VERDICTS = ("approved", "changes_requested")


def read_together(readers: list["Reader"], *more: Arrival) -> None:
    """`more` is for the first."""
    readings = {reader: reader.gather(*(more if reader is readers[0] else ())) for reader in readers}
    with readers[0].ledger.transaction():
        heard = readers[0].listener.take(*filter(None, readings.values()))
        for reader, reading in readings.items():
            reader.conclude(reading.item if reading and reader.ref in heard else None)


class Reader:
    def __init__(
        self,
        client: Client,
        ledger: Store,
        repositories: Repositories,
        identity: Identity,
        ref: Ref,
        listener: Listener,
    ) -> None:
        self.identity = identity
        self.client, self.ledger, self.repositories = client, ledger, repositories
        self.ref, self.listener = ref, listener
        self.path = repositories.path(ref.repo)
        self.pages = Pages(client, ledger.inbox, ref)
        self.comments: dict[str, Comment] = {}
        self.present: set[str] = set()
        self.is_issue = False  # until it is read
        self.may_lag = False  # the list of events may not show yet what the item does

    def gather(self, *more: Arrival) -> Reading | None:
        self.began = self.client.server_now()
        self.last, arrivals = self.ledger.inbox.of(self.ref)
        arrivals += more
        entry = self.ledger.items.find(self.ref)
        self.needs = {need for arrival in arrivals for need in arrival.needs}
        self.comments = {comment.key: comment for arrival in arrivals for comment in arrival.comments}
        self.present = set(self.comments)
        self.lacks_inline = bool(arrivals) and NO_INLINE in arrivals[-1].needs  # a later one may tell of some
        item, exists = self._item(entry, arrivals, ITEM in self.needs)
        self.is_issue = bool(item and not item.pull)
        if item and exists and self.listener.wants(item):
            return self._reading(item, entry, self.needs)
        return Reading(item) if item else None

    def conclude(self, heard: Item | None) -> None:
        """In the transaction that judged the reading."""
        inbox, ref = self.ledger.inbox, self.ref
        inbox.remove(ref, self.last)
        if heard:
            self.pages.save()
        if heard and heard.closed:
            inbox.unwatch(ref, HOT)
        elif heard and (self.may_lag or (heard.pull and THREAD in self.needs)) and heard.updated > self.began - LAG:
            inbox.watch(ref, HOT, heard.updated)
        elif (since := inbox.watched_since(ref, HOT)) and (
            not heard or (HOT in self.needs and self.began >= since + LAG)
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
                f"{self.path}/issues/{ref.number}",
                lambda row: [plain(to_item(ref.repo, row)), row.get("repository_url", "").lower(), row["number"]],
            )
        except Refused as refusal:
            if refusal.status not in (404, 410):
                raise
            self.repositories.identify(ref.repo)  # raises if it is the repository that cannot be seen
            return None
        fields, home, number = found
        if pages.moved and (
            number != ref.number or not home.endswith("/" + self.repositories.identify(ref.repo)["name"])
        ):
            return None
        return item_from(ref, fields)

    def _reading(self, item: Item, entry: Entry | None, needs: set[str]) -> Reading:
        conversation = f"{self.path}/issues/{self.ref.number}/comments"
        is_known = entry and entry.is_current
        if not entry or not is_known or self._count_differs(item, entry) or self._is_swept(item, entry, conversation):
            needs.add(THREAD)
        try:
            if THREAD in needs and (is_known or not self._is_listed_whole(item)):
                for page in self.pages.walk(conversation, 100, _id):
                    self._add("comment", page.rows, page.summary)
            if item.pull and needs & {THREAD, REVIEWS, HOT, SWEPT}:
                self._reviews()
            self._activities(item, entry)
        except Refused as refusal:
            if refusal.status not in (404, 410) or self.fetch(self.ref, self.pages):
                raise
            return Reading(item._replace(closed=True))
        if self.pages.moved and not self.fetch(self.ref, self.pages):
            return Reading(item._replace(closed=True))
        comments = [self.identity.marked(comment) for comment in self.comments.values()]
        reading = Reading(item, comments, frozenset(self.present) if THREAD in needs else None)
        return self._with_link(reading) if self.listener.may_link(item) else reading

    def _activities(self, item: Item, entry: Entry | None) -> None:
        kinds, found = self.listener.activities(self.ref.repo), list[Comment]()
        if activities.has_events(kinds):
            found += activities.events(self.pages, self.path, item, kinds)
            before = entry.item if entry else Item(self.ref)
            self.may_lag = (item.labels, item.assignees) != (before.labels, before.assignees)
        if "push" in kinds and item.pull:
            found += activities.pushes(
                self.pages, self.ledger, self.path, item, self.repositories.about(self.ref.repo)["id"]
            )
        self.comments |= {each.key: each for each in found}

    def _count_differs(self, item: Item, entry: Entry) -> bool:
        """A comment was deleted, or has not reached the feed."""
        if item.comment_count is None or item == entry.item:
            return False
        return item.comment_count != self._counted(entry)

    def _is_swept(self, item: Item, entry: Entry, conversation: str) -> bool:
        """Without an ETag, the read would be charged even if it found nothing."""
        if SWEPT not in self.needs:
            return False
        return self.pages.has_read(conversation, 100) or self._counted(entry) != item.comment_count

    def _counted(self, entry: Entry) -> int:
        new = self.comments.keys() - self.ledger.comments.among(entry.id, self.comments).keys()
        return self.ledger.comments.count(entry.id) + sum(key.startswith("comment:") for key in new)

    def _is_listed_whole(self, item: Item) -> bool:
        """One that is newer than the item's count could make up for one that paging skipped."""
        listed = [comment for comment in self.comments.values() if comment.kind == "comment"]
        is_counted = len(listed) == item.comment_count and all(each.written <= item.updated for each in listed)
        return LISTED in self.needs and is_counted

    def _add(self, kind: str, rows: list[Json], ids: list[int]) -> None:
        self.comments |= {c.key: c for c in [to_comment(self.ref.number, kind, row) for row in rows]}
        self.present.update(f"{kind}:{key}" for key in ids)

    def _reviews(self) -> None:
        """An inline comment waits for its review, so that the two arrive together and a draft never does."""
        path, submitted, pending = f"{self.path}/pulls/{self.ref.number}", dict[int, str](), set[int]()
        for page in self.pages.walk(
            f"{path}/reviews", 100, lambda row: [row["id"], is_pending(row) or row["submitted_at"]]
        ):
            spoken = [row for row in page.rows if not is_pending(row) and (row.get("body") or "").strip()]
            self._add("review", spoken, [key for key, _ in page.summary])
            if "verdict" in self.listener.activities(self.ref.repo):
                self._verdicts([row for row in page.rows if not is_pending(row)])
            submitted |= {key: stamp for key, stamp in page.summary if stamp is not True}
            pending |= {key for key, stamp in page.summary if stamp is True}
        is_only_swept = self.needs.isdisjoint((THREAD, REVIEWS, HOT)) and not self.pages.has_read(
            f"{path}/comments", 100
        )
        if (self.lacks_inline or is_only_swept) and not (submitted or pending):
            return
        overdue = self.client.server_now() - LAG
        for page in self.pages.walk(f"{path}/comments", 100, _id):
            self._add("inline", page.rows, page.summary)
            for row in page.rows:
                comment = self.comments[f"inline:{row['id']}"]
                if comment.review in submitted:
                    # Its place in the thread is its review's, however late it was edited.
                    written = min(comment.written, max(epoch(submitted[comment.review]), epoch(row["created_at"])))
                    self.comments[comment.key] = comment._replace(written=written)
                elif comment.review in pending or (comment.review and comment.updated > overdue):
                    del self.comments[comment.key]
                    self.pages.learnt.get(page.url, {})["etag"] = ""

    def _verdicts(self, rows: list[Json]) -> None:
        for review in [to_comment(self.ref.number, "review", row) for row in rows]:
            if review.about in _VERDICTS:
                verdict = review._replace(kind="verdict", public_id=f"verdict:{review.id}", body="")
                self.comments[verdict.key] = verdict

    def _with_link(self, reading: Reading) -> Reading:
        numbers, exists = closing_references(reading.item), False
        for ref in [self.ref.beside(number) for number in numbers]:
            entry = self.ledger.items.find(ref)
            if not (entry and entry.watched):
                pages = Pages(self.client, self.ledger.inbox, ref)
                if not (issue := self.fetch(ref, pages)):
                    continue
                if not issue.pull and self.listener.wants(issue):
                    reader = Reader(self.client, self.ledger, self.repositories, self.identity, ref, self.listener)
                    read_together([reader], Arrival(ref, issue))
                    entry = self.ledger.items.find(ref)
            exists = True
            if entry and entry.watched and not entry.item.pull:
                return reading._replace(closes=ref.number)
        return reading._replace(closes_missing=bool(numbers) and not exists)


def _id(row: Json) -> int:
    return int(row["id"])
