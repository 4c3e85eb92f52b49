"""A pull request's reviews. Each holds its own inline comments, which take a request, so they are remembered."""

from typing import NamedTuple

import msgspec

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.dialect import WHOLE, Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.gitea.shapes import created_at, is_submitted, to_comment
from loop_machines.lifecycle.comments import Comment

_REVIEWS = "reviews"  # among the item's pages


class _Spot(NamedTuple):
    """Inline comments on the same one are a thread."""

    path: str
    line: int | None
    side: str


class _Known(msgspec.Struct):
    key: str
    submitted: float  # as first seen, since a dismissal moves the review's time
    counted: int
    inline: dict[int, _Spot]  # by id


class Reviews:
    def __init__(self, access: Access, pages: Pages) -> None:
        self.pages, self.ref, self.path = pages, pages.ref, f"{access.pull(pages.ref)}/reviews"
        self.founded = created_at(access.repositories.about(self.ref.repo)["id"])
        stored = access.ledger.inbox.page(self.ref, _REVIEWS) or {}
        self.before = self.known = msgspec.convert(stored, dict[int, _Known], str_keys=True)
        self.comments: list[Comment] = []  # that were read
        self.is_fresh = True  # every inline comment was

    @property
    def has_changed(self) -> bool:
        return self.known != self.before

    def keys(self) -> set[str]:
        reviews = self.known.values()
        return {review.key for review in reviews} | {f"inline:{key}" for review in reviews for key in review.inline}

    def read(self, afresh: bool) -> None:
        self.comments, self.is_fresh = [], True
        rows = filter(is_submitted, self.pages.rows(self.path, WHOLE))
        self.known = {row["id"]: self._read_one(row, afresh) for row in rows}
        self.comments = list(map(self._attributed, self._in_threads()))
        if self.has_changed:
            self.pages.learnt[_REVIEWS] = msgspec.to_builtins(self.known, str_keys=True)

    def _read_one(self, row: Json, afresh: bool) -> _Known:
        """A reply joins the review that it answers, which shows only in that review's count."""
        review, known = to_comment(self.ref.number, "review", row), self.before.get(row["id"])
        submitted = known.submitted if known else review.written
        self.comments.append(review._replace(written=submitted))
        if known and known.counted == row["comments_count"] and not afresh:
            self.is_fresh = self.is_fresh and not known.counted
            return known
        rows = self.pages.rows(f"{self.path}/{row['id']}/comments", WHOLE) if row["comments_count"] else ()
        inline = [to_comment(self.ref.number, "inline", each) for each in rows]
        self.comments += [_placed(each, int(review.id), submitted) for each in inline]
        return _Known(review.key, submitted, row["comments_count"], {int(each.id): _spot(each) for each in inline})

    def _in_threads(self) -> list[Comment]:
        openers: dict[_Spot, int] = {}
        for review in sorted(self.known.values(), key=lambda review: review.submitted):
            for key, spot in sorted(review.inline.items()):
                openers.setdefault(spot, key)
        replied = [openers[_spot(each)] if each.kind == "inline" else each.id for each in self.comments]
        return [
            each if opener == each.id else each._replace(reply_to=int(opener))
            for each, opener in zip(self.comments, replied, strict=True)
        ]

    def _attributed(self, comment: Comment) -> Comment:
        """What is older than its repository was migrated, and is listed under whoever ran the migration."""
        return comment._replace(author=None, author_id=None) if comment.written < self.founded else comment


def _placed(inline: Comment, review: int, submitted: float) -> Comment:
    """One that was drafted with its review comes with it. A later reply has a place of its own."""
    if (inline.written, int(inline.id)) > (submitted, review):
        return inline
    return inline._replace(review=review, written=submitted)


def _spot(comment: Comment) -> _Spot:
    return _Spot(comment.path, comment.line, comment.side)
