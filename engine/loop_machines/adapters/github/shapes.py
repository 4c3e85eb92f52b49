"""GitHub's JSON, as items and comments. REST and webhooks share these shapes."""

import re
from typing import Any

from loop_machines.lifecycle.comments import CHECKS, Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.times import epoch

FORGE = "github"
Json = dict[str, Any]

_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)(?P<number>\d{1,9})\b",
    re.I | re.A,
)
_FAILING = ("failure", "timed_out", "startup_failure", "error")
MAX_CHECKS_NAMED = 20
MAX_SUMMARY = 2000


def _text(value: str | None) -> str:
    """JSON can carry half of a surrogate pair, which nothing can encode."""
    return (value or "").encode(errors="replace").decode()


def _author(row: Json) -> Json:
    user = row.get("user") or {}
    if user.get("login") in (None, "ghost"):
        return {}
    return {"author": _text(user["login"]), "author_id": user.get("id")}


def to_item(repo: str, row: Json) -> Item:
    return Item(
        Ref(FORGE, repo, int(row["number"])),
        url=_text(row["html_url"]),
        title=_text(row["title"]),
        body=_text(row.get("body")),
        labels=tuple(_text(label if isinstance(label, str) else label["name"]) for label in row.get("labels") or ()),
        closed=row.get("state") == "closed",
        pull=bool(row.get("pull_request")) or "head" in row,
        draft=bool(row.get("draft")),
        merged=bool((row.get("pull_request") or row).get("merged_at")),
        updated=epoch(row["updated_at"]),
        comment_count=row.get("comments"),
        assignees=tuple(_text(user["login"]) for user in row.get("assignees") or () if user),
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
        _text(row.get("node_id")) or f"{kind}:{row['id']}",
        url=_text(row["html_url"]),
        body=_text(row.get("body")),
        # An inline comment's created_at is when it was drafted, which can be months before anyone could read it.
        written=epoch(row["created_at"]) if kind == "comment" else updated,
        updated=updated,
        bot=(row.get("user") or {}).get("type") == "Bot",
        path=_text(row.get("path")),
        line=row.get("line") or row.get("original_line"),
        review=row.get("pull_request_review_id"),
        about=_text(row.get("state")).lower() if kind == "review" else "",
        **_author(row),
    )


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
        about=_text(about),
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


def check_result(row: Json) -> list[Any]:
    """A check run or a commit status, as whether it has finished and what to say if it failed."""
    state = row.get("conclusion") or row.get("state")
    output = row.get("output") or {}
    summary = " ".join(filter(None, [output.get("title"), output.get("summary"), row.get("description")]))
    report = _text(f"{row.get('name') or row.get('context')}: {state}. {summary}")[:MAX_SUMMARY].strip()
    finished = state not in (None, "pending")
    failure = report if state in _FAILING else ""
    return [finished, failure]


def to_verdict(pull: Item, sha: str, failures: list[str], now: float) -> Comment:
    name = f"{pull.ref.number}-{sha}"
    body = "\n".join(failures[:MAX_CHECKS_NAMED])
    url = f"{pull.url}/checks?sha={sha}"
    return Comment(pull.ref.number, CHECKS, name, f"{CHECKS}:{name}", url, body=body, written=now, updated=now)
