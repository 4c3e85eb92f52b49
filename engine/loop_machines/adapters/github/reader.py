"""Reads an item on GitHub, where reading again what has not changed is free."""

from collections.abc import Iterator, Set

from loop_machines.adapters.forges.reader import HOT, REVIEWS, THREAD, Reader, id_of
from loop_machines.adapters.github import activities
from loop_machines.adapters.github.shapes import is_pending, is_spoken, to_comment
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch

LISTED, NO_INLINE = "listed", "no inline"  # what the repository's own lists have shown of an item, among its needs


class GitHubReader(Reader):
    def _is_swept(self, item: Item, entry: Entry) -> bool:
        """Without an ETag, the read would be charged even if it found nothing."""
        return self.pages.has_read(self.conversation, 100) or self._counted(entry) != item.comment_count

    def _is_listed_whole(self, item: Item) -> bool:
        """One that is newer than the item's count could make up for one that paging skipped."""
        listed = [comment for comment in self.comments.values() if comment.kind == "comment"]
        is_counted = len(listed) == item.comment_count and all(each.written <= item.updated for each in listed)
        return LISTED in self.needs and is_counted

    def _activities(self, item: Item, entry: Entry | None, kinds: Set[str]) -> Iterator[Comment]:
        repo = self.ref.repo
        if activities.has_events(kinds):
            yield from activities.events(self.pages, self.access.path(repo), item, kinds)
            before = entry.item if entry else Item(self.ref)
            self.may_lag = (item.labels, item.assignees) != (before.labels, before.assignees)
        if "push" in kinds and item.pull:
            own = self.access.repositories.about(repo)["id"]
            yield from activities.pushes(self.pages, self.ledger, self.access.path(repo), item, own)

    def _read_reviews(self, item: Item, entry: Entry | None) -> None:
        """An inline comment waits for its review, so that the two arrive together and a draft never does."""
        path, submitted, pending = self.access.pull(self.ref), dict[int, str](), set[int]()
        for page in self.pages.walk(
            f"{path}/reviews", 100, lambda row: [row["id"], is_pending(row) or row["submitted_at"]]
        ):
            self._add("review", list(filter(is_spoken, page.rows)), [key for key, _ in page.summary])
            self._add_verdicts(to_comment(self.ref.number, "review", row) for row in page.rows if not is_pending(row))
            submitted |= {key: stamp for key, stamp in page.summary if stamp is not True}
            pending |= {key for key, stamp in page.summary if stamp is True}
        is_only_swept = self.needs.isdisjoint((THREAD, REVIEWS, HOT)) and not self.pages.has_read(
            f"{path}/comments", 100
        )
        lacks_inline = NO_INLINE in self.latest_needs  # a later arrival may tell of some
        if (lacks_inline or is_only_swept) and not (submitted or pending):
            return
        overdue = self.client.server_now() - self.dialect.lag
        for page in self.pages.walk(f"{path}/comments", 100, id_of):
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
