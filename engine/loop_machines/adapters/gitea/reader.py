"""Reads an item on Gitea, where every read costs, so only what shows a sign of change is read again."""

import json
from collections.abc import Iterator, Set
from functools import cached_property

from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pushes import own_pushes
from loop_machines.adapters.forges.reader import HOT, SWEPT, THREAD, Reader
from loop_machines.adapters.forges.shapes import to_activity
from loop_machines.adapters.gitea.reviews import Reviews
from loop_machines.adapters.gitea.shapes import to_pull
from loop_machines.lifecycle.comments import FORK, Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch, iso

AFRESH = "afresh"  # a need: an inline comment may have changed, which no list shows
_TIMELINE = "timeline"  # remembered among the item's pages: the time of its newest entry


class GiteaReader(Reader):
    def _is_swept(self, item: Item, entry: Entry) -> bool:
        """A pull request has no count that would show a deleted comment."""
        return item.pull or item != entry.item

    def _is_listed_whole(self, item: Item) -> bool:
        return item.comment_count == 0 and not self.comments

    def _read_reviews(self, item: Item, entry: Entry | None) -> None:
        reviews = Reviews(self.access, self.pages)
        reviews.read(afresh=not self.needs.isdisjoint((AFRESH, SWEPT)))
        if entry and self._is_unexplained(item, entry) and not (reviews.has_changed or reviews.is_fresh):
            reviews.read(afresh=True)  # a reply may have taken the place of a deleted comment
        self.comments |= {each.key: each for each in reviews.comments if each.kind == "inline" or each.body.strip()}
        self.present |= reviews.keys()
        self._add_verdicts(each for each in reviews.comments if each.kind == "review")

    def _is_unexplained(self, item: Item, entry: Entry) -> bool:
        """Its time has moved, and nothing else that was read has."""
        has_new_comment = any(each.written >= entry.item.updated for each in self.comments.values())
        is_else_same = item._replace(updated=0) == entry.item._replace(updated=0)
        return item.updated > entry.item.updated and is_else_same and not has_new_comment

    def _activities(self, item: Item, entry: Entry | None, kinds: Set[str]) -> Iterator[Comment]:
        """The timeline also shows pending reviews, so no text is taken from it."""
        is_still = entry and item == entry.item and self.needs.isdisjoint((THREAD, HOT))
        if is_still or kinds <= {"edit", "verdict"}:
            return
        newest = self.ledger.inbox.page(self.ref, _TIMELINE) or 0
        path = f"{self.access.issue(self.ref)}/timeline?since={iso(max(0, newest - self.dialect.lag))}"
        for row in self.client.get(path).data or ():
            newest = self.pages.learnt[_TIMELINE] = max(newest, min(epoch(row["created_at"]), self.began))
            activity = self._activity(item, row)
            if activity and activity.kind in kinds:
                yield activity

    def _activity(self, item: Item, row: Json) -> Comment | None:
        who, about = row["user"], None
        match row:
            case {"type": "label", "label": {"name": about}}:
                kind = "label" if row["body"] == "1" else "unlabel"
            case {"type": "assignees", "assignee": {"login": about}}:
                kind = "unassign" if row["removed_assignee"] else "assign"
            case {"type": "merge_pull"}:
                kind = "merge"
            case {"type": "pull_push"} if not self._is_own_push(row):
                kind = "push"
                if self._is_from_fork:
                    who, about = None, FORK
            case _:
                return None
        return to_activity(item, kind, row["id"], who, epoch(row["created_at"]), about)

    def _is_own_push(self, row: Json) -> bool:
        commits = json.loads(row["body"])["commit_ids"] or [""]
        return commits[-1] in own_pushes(self.ledger, self.ref.repo)

    @cached_property
    def _is_from_fork(self) -> bool:
        own = self.access.repositories.about(self.ref.repo)["id"]
        return bool(self.pages.one(self.access.pull(self.ref), to_pull)["repository"] != own)
