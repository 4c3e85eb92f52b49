"""GitHub's JSON, as items and comments. REST and webhooks share these shapes."""

import re
from typing import Any

from loop_machines.lifecycle.comments import MARKER, Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.times import epoch

FORGE = "github"
Json = dict[str, Any]

_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)(?P<number>\d{1,9})\b",
    re.I | re.A,
)
_LONGEST_HUNK = 3000
_LONGEST_BODY = 65_536
_CUT = "\n\n… (cut to GitHub's limit; `loop logs` has the rest)"


def text_of(value: str | None) -> str:
    """JSON can carry half of a surrogate pair, which nothing can encode."""
    return (value or "").encode(errors="replace").decode()


def cut(body: str) -> str:
    return body if len(body) <= _LONGEST_BODY else body[: _LONGEST_BODY - len(_CUT)] + _CUT


def _author(row: Json) -> Json:
    user = row.get("user") or {}
    if user.get("login") in (None, "ghost"):
        return {}
    return {"author": text_of(user["login"]), "author_id": user.get("id")}


def to_item(repo: str, row: Json) -> Item:
    return Item(
        Ref(FORGE, repo, int(row["number"])),
        url=text_of(row["html_url"]),
        title=text_of(row["title"]),
        body=text_of(row.get("body")),
        labels=tuple(text_of(label if isinstance(label, str) else label["name"]) for label in row.get("labels") or ()),
        closed=row.get("state") == "closed",
        pull=bool(row.get("pull_request")) or "head" in row,
        draft=bool(row.get("draft")),
        merged=bool((row.get("pull_request") or row).get("merged_at")),
        updated=epoch(row["updated_at"]),
        comment_count=row.get("comments"),
        assignees=tuple(text_of(user["login"]) for user in row.get("assignees") or () if user),
        **_author(row),
    )


def pull_summary(row: Json) -> Json:
    return {
        "number": row["number"],
        "sha": row["head"]["sha"],
        "branch": row["head"]["ref"],
        "repository": (row["head"]["repo"] or {}).get("id"),
        "base": row["base"]["ref"],
        "is_open": row["state"] == "open",
        "is_own": (row.get("body") or "").startswith(MARKER),
        "is_merged": bool(row.get("merged_at")),
    }


def thread_of(row: Json) -> int:
    return int((row.get("issue_url") or row["pull_request_url"]).rpartition("/")[2])


def is_pending(review: Json) -> bool:
    return str(review.get("state")).upper() == "PENDING" or not review.get("submitted_at")


def to_comment(thread: int, kind: str, row: Json) -> Comment:
    updated = epoch(row["submitted_at"] if kind == "review" else row["updated_at"])
    return Comment(
        thread,
        kind,
        int(row["id"]),
        text_of(row.get("node_id")) or f"{kind}:{row['id']}",
        url=text_of(row["html_url"]),
        body=text_of(row.get("body")),
        # An inline comment's created_at is when it was drafted, which can be months before anyone could read it.
        written=epoch(row["created_at"]) if kind == "comment" else updated,
        updated=updated,
        bot=(row.get("user") or {}).get("type") == "Bot",
        path=text_of(row.get("path")),
        line=row.get("line") or row.get("original_line"),
        review=row.get("pull_request_review_id"),
        about=text_of(row.get("state")).lower() if kind == "review" else "",
        **_author(row),
        **(_where_in_diff(row) if kind == "inline" else {}),
    )


def _where_in_diff(row: Json) -> Json:
    """An outdated comment has only the lines of the commit that it was written on. A hunk ends at its comment."""
    hunk = text_of(row.get("diff_hunk"))
    return {
        "first_line": row.get("start_line" if row.get("line") else "original_start_line"),
        "side": {"LEFT": "old", "RIGHT": "new"}.get(row.get("side") or "", ""),
        "hunk": hunk if len(hunk) <= _LONGEST_HUNK else hunk[-_LONGEST_HUNK:].partition("\n")[2],
        "reply_to": row.get("in_reply_to_id"),
    }


def to_activity(item: Item, kind: str, name: int | str, who: Json | None, at: float, about: str | None) -> Comment:
    return Comment(
        item.ref.number,
        kind,
        name,
        f"{kind}:{name}",
        url=item.url,
        written=at,
        updated=at,
        bot=(who or {}).get("type") == "Bot",
        about=text_of(about),
        **_author({"user": who}),
    )


def closing_references(item: Item) -> list[int]:
    """The items of its own repository that a pull request says it closes, outside code, quotes and comments."""
    from loop_machines.lifecycle.prose import own_prose

    if not _CLOSES.search(item.body):
        return []
    numbers = []
    for found in _CLOSES.finditer(own_prose(item.body)):
        repo = found["repo"] or found["linked"] or item.ref.repo
        if repo.lower() == item.ref.repo:
            numbers.append(int(found["number"]))
    return [number for number in dict.fromkeys(numbers) if number != item.ref.number][:5]
