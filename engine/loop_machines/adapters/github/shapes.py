"""GitHub's JSON, as items and comments. REST and webhooks share these shapes."""

from functools import partial

from loop_machines.adapters.forges import shapes
from loop_machines.adapters.forges.dialect import Dialect, Json, WriteLimits
from loop_machines.lifecycle.comments import Comment


def is_pending(review: Json) -> bool:
    return str(review.get("state")).upper() == "PENDING" or not review.get("submitted_at")


def is_spoken(review: Json) -> bool:
    return not is_pending(review) and bool((review.get("body") or "").strip())


def to_comment(thread: int, kind: str, row: Json) -> Comment:
    if kind == "comment":
        return shapes.to_comment(thread, kind, row, "created_at", "updated_at")
    if kind == "review":
        review = shapes.to_comment(thread, kind, row, "submitted_at", "submitted_at")
        return review._replace(about=shapes.text_of(row.get("state")).lower())
    # Its created_at is when it was drafted, which can be months before anyone could read it.
    # An outdated one has only the lines of the commit that it was written on.
    return shapes.to_comment(thread, kind, row, "updated_at", "updated_at")._replace(
        line=row.get("line") or row.get("original_line"),
        first_line=row.get("start_line" if row.get("line") else "original_start_line"),
        side={"LEFT": "old", "RIGHT": "new"}.get(row.get("side") or "", ""),
        hunk=shapes.hunk_of(row),
        review=row.get("pull_request_review_id"),
        reply_to=row.get("in_reply_to_id"),
    )


GITHUB = Dialect(
    forge="github",
    name="GitHub",
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
    paging="per_page={size}",
    largest_page=100,
    thread_page=100,
    has_links=True,
    lag=120,
    lists=3,
    writes=WriteLimits(gap=1, per_hour=480, before_reactions_stop=240, before_edits_stop=200),
    longest_post=65_536,
    longest_title=256,
    commit_address="{id}+{login}@users.noreply.{host}",
    to_item=partial(shapes.to_item, "github"),
    to_comment=to_comment,
    to_pull=shapes.pull_summary,
    repository_id=lambda row: row["id"],
    clone_url=lambda api_url, row: row["clone_url"],
)
