"""What GitHub's webhooks say."""

from typing import NamedTuple

from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.reader import ITEM, THREAD
from loop_machines.adapters.github.shapes import GITHUB, is_spoken, to_comment
from loop_machines.ports.store import Arrival


class _Subject(NamedTuple):
    """Where an event's payload has its item and its comment."""

    item_key: str
    comment_key: str = ""
    comment_kind: str = ""


_SUBJECTS = {
    "issues": _Subject("issue"),
    "pull_request": _Subject("pull_request"),
    "issue_comment": _Subject("issue", "comment", "comment"),
    "pull_request_review": _Subject("pull_request", "review", "review"),
    "pull_request_review_comment": _Subject("pull_request", "comment", "inline"),
}


def arrival_from(event: str, payload: Json, repo: str) -> Arrival | None:
    """A new comment comes along, since the list that is read next may not show it yet."""
    subject = _SUBJECTS.get(event)
    if not subject:
        return None
    item = GITHUB.to_item(repo, payload[subject.item_key])
    comments = []
    if subject.comment_key and payload["action"] in ("created", "submitted"):
        row = payload[subject.comment_key]
        if subject.comment_kind != "review" or is_spoken(row):
            comments.append(to_comment(item.ref.number, subject.comment_kind, row))
    return Arrival(item.ref, item, tuple(comments), (ITEM, THREAD))
