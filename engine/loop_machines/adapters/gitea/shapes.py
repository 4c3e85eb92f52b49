"""Gitea's JSON, as items and comments."""

import re

from loop_machines.adapters.forges import shapes
from loop_machines.adapters.forges.dialect import WHOLE, Dialect, Json
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.config import GITEA_API
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.times import epoch

DRAFT_MARK = "WIP: "
_DRAFT_MARKS = re.compile(r"\A(?:\s*(?:WIP:|\[WIP\]))+\s*", re.I)
_STATES = {"APPROVED": "approved", "REQUEST_CHANGES": "changes_requested", "COMMENT": "commented"}


def without_draft_mark(title: str) -> str:
    return _DRAFT_MARKS.sub("", title)


def is_submitted(review: Json) -> bool:
    """The list also holds requests for a review, and shows an admin everyone's pending ones."""
    return review["state"] in _STATES


def to_item(repo: str, row: Json) -> Item:
    item = shapes.to_item("gitea", repo, _attributed(row))._replace(attached=_attached(row))
    if not item.pull:
        return item
    is_draft = bool((row.get("pull_request") or row).get("draft"))
    return item._replace(draft=is_draft, comment_count=None)  # a pull request's count has its reviews too


def to_comment(thread: int, kind: str, row: Json) -> Comment:
    if kind == "review":
        return _to_review(thread, row)
    comment = shapes.to_comment(thread, kind, _attributed(row), "created_at", "updated_at")
    if kind == "comment":
        return comment._replace(attached=_attached(row))
    return comment._replace(
        url=comment.url.replace("#", "/files#", 1),  # which tells it from a comment in the conversation
        line=row["position"] or row["original_position"] or None,
        side="new" if row["position"] else "old",
        hunk=shapes.hunk_of(row),
    )


def _to_review(thread: int, row: Json) -> Comment:
    """It goes by the id of its entry in the conversation, which orders it among comments and takes reactions."""
    entry = row["html_url"].partition("#issuecomment-")[2]
    named = row | {"id": entry or -row["id"]}
    review = shapes.to_comment(thread, "review", named, "updated_at", "updated_at")  # submitted_at is its first draft's
    return review._replace(about=_STATES[row["state"]])


def _attributed(row: Json) -> Json:
    """What was migrated from another forge is listed under whoever ran the migration."""
    return row | {"user": None} if row.get("original_author") else row


def _attached(row: Json) -> tuple[str, ...]:
    return tuple(f"/attachments/{asset['uuid']}" for asset in row.get("assets") or ())


def repository_id(row: Json) -> str:
    """Every server counts from 1, so the number alone would match another server's repository."""
    return f"{row['id']}@{epoch(row['created_at']):.0f}"


def created_at(repository: str) -> float:
    return float(repository.partition("@")[2])


def to_pull(row: Json) -> Json:
    """Once its branch is deleted, only the label names it. One that was pushed to refs/for has no branch."""
    head = row["head"]
    has_branch = head["repo"] and not (row["state"] == "open" and head["ref"].startswith("refs/pull/"))
    own = {"branch": head["label"], "repository": repository_id(head["repo"]) if has_branch else None}
    return shapes.pull_summary(row) | own


GITEA = Dialect(
    forge="gitea",
    name="Gitea",
    headers={"Accept": "application/json"},
    paging="limit={size}&page=1",
    largest_page=50,
    thread_page=WHOLE,
    has_links=False,
    lag=5,
    lists=2,
    writes=None,
    longest_post=300_000,
    longest_title=255 - len(DRAFT_MARK),
    commit_address="{login}@noreply.{host}",
    to_item=to_item,
    to_comment=to_comment,
    to_pull=to_pull,
    repository_id=repository_id,
    clone_url=lambda api_url, row: f"{api_url.removesuffix(GITEA_API)}/{row['full_name']}.git",
)
