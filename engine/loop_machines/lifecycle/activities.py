"""The activities that any forge's comments show."""

import zlib
from collections.abc import Iterable, Mapping

from loop_machines.lifecycle.comments import WRITTEN, Comment
from loop_machines.lifecycle.prose import is_marked

CHANGED_FIELDS = {"label": "labels", "unlabel": "labels", "assign": "assignees", "unassign": "assignees"}


def edits_among(comments: Iterable[Comment], known: Mapping[str, Comment | None]) -> list[Comment]:
    """A list that lags may show an older text, which is no edit."""
    edits = []
    for comment in comments:
        before = known.get(comment.key)
        is_edited = before and before.body != comment.body and before.updated <= comment.updated
        if is_edited and comment.kind in WRITTEN and not is_marked(comment.body):
            name = f"{comment.kind}-{comment.id}-{comment.updated:.0f}-{zlib.crc32(comment.body.encode())}"
            edit = comment._replace(
                kind="edit", id=name, public_id=f"edit:{name}", written=comment.updated, review=None
            )
            edits.append(edit)
    return edits


def undone_among(comments: Iterable[Comment]) -> set[str]:
    """The keys of labels and assignments that a later one of the same name has overtaken."""
    changes = sorted((each for each in comments if each.kind in CHANGED_FIELDS), key=lambda each: each.rank)
    last = {(CHANGED_FIELDS[each.kind], each.about.lower()): each.key for each in changes}
    return {each.key for each in changes} - set(last.values())
