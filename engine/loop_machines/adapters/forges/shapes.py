"""The forges' JSON, as items and comments, in the fields that they share."""

import re

from loop_machines.adapters.forges.dialect import Json
from loop_machines.lifecycle.comments import MARKER, Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.times import epoch

_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https?://\S{1,200}?/(?P<linked>[\w.-]+/[\w.-]+)/issues/)(?P<number>\d{1,9})\b",
    re.I | re.A,
)
_LONGEST_HUNK = 3000


def text_of(value: str | None) -> str:
    """JSON can carry half of a surrogate pair, which nothing can encode."""
    return (value or "").encode(errors="replace").decode()


def author_of(user: Json | None) -> Json:
    """As fields of an item or a comment. None for a deleted account."""
    if not user or str(user.get("login") or "ghost").lower() == "ghost":
        return {}
    return {"author": text_of(user["login"]), "author_id": user.get("id")}


def to_item(forge: str, repo: str, row: Json) -> Item:
    return Item(
        Ref(forge, repo, int(row["number"])),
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
        **author_of(row.get("user")),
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


def to_comment(thread: int, kind: str, row: Json, written: str, updated: str) -> Comment:
    """`written` and `updated` name the fields that hold those times."""
    return Comment(
        thread,
        kind,
        int(row["id"]),
        text_of(row.get("node_id")) or f"{kind}:{row['id']}",
        url=text_of(row["html_url"]),
        body=text_of(row.get("body")),
        written=epoch(row[written]),
        updated=epoch(row[updated]),
        bot=(row.get("user") or {}).get("type") == "Bot",
        path=text_of(row.get("path")),
        **author_of(row.get("user")),
    )


def hunk_of(row: Json) -> str:
    """A hunk ends at its comment, so a long one loses its start."""
    hunk = text_of(row.get("diff_hunk"))
    return hunk if len(hunk) <= _LONGEST_HUNK else hunk[-_LONGEST_HUNK:].partition("\n")[2]


def to_verdict(review: Comment) -> Comment | None:
    is_verdict = review.about in ("approved", "changes_requested")
    return review._replace(kind="verdict", public_id=f"verdict:{review.id}", body="") if is_verdict else None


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
        **author_of(who),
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
