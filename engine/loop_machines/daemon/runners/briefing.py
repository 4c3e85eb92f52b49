"""What an agent is given for a turn: its prompt, and the thread file."""

import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.lifecycle import texts
from loop_machines.lifecycle.comments import WRITTEN, Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.prose import is_marked
from loop_machines.lifecycle.receipts import visible_text
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import iso
from loop_machines.ports.store import Store

_MOST_EARLIER = 10  # of a review thread's comments; the thread file has them all
_LONGEST_EARLIER = 2000


class ImageFile(NamedTuple):
    url: str
    path: str  # empty if it could not be fetched


class Files(NamedTuple):
    thread: Path
    report: Path
    images: list[ImageFile]


def prompt(ledger: Store, policy: Policy, entry: Entry, turn: RunTurn, files: Files) -> str:
    stored = ledger.comments.among(entry.id, turn.comments)
    comments = [comment for key in turn.comments if (comment := stored[key].comment)]
    has_replies = any(comment.reply_to for comment in comments)
    others = [each for each in _of_family(ledger, entry) if each.key not in stored] if has_replies else []
    values = turn.values | {
        "comments": [_shown(comment) | {"thread": _earlier(policy, comment, others)} for comment in comments],
        "earlier": turn.earlier,
        "threadFile": str(files.thread),
        "reportFile": str(files.report),
        "images": [image._asdict() for image in files.images],
        "boundary": secrets.token_hex(6),
    }
    values["checkout"] = texts.render(turn.checkout_template, values)
    parts = [texts.render(template, values) for template in (turn.template, *turn.instructions)]
    return "\n\n".join(filter(None, parts))


def _shown(comment: Comment) -> dict[str, Any]:
    return {
        name: getattr(comment, name) for name in ("author", "url", "body", "kind", "place", "about", "side", "hunk")
    }


def _earlier(policy: Policy, comment: Comment, others: list[Comment]) -> list[dict[str, Any]]:
    """An outsider's words stay in the thread file, where they are marked as untrusted."""

    def body(each: Comment) -> str:
        is_heard = each.post or (policy.is_authorized(each) and not is_marked(each.body))
        return visible_text(each.body)[:_LONGEST_EARLIER] if is_heard else ""

    before = [each for each in others if each.review_thread == comment.reply_to and each.rank < comment.rank]
    return [
        {"author": "You" if each.post else each.author, "url": each.url, "body": body(each)}
        for each in before[-_MOST_EARLIER:]
    ]


def written_on(ledger: Store, entry: Entry) -> list[Comment]:
    comments = [stored.comment for stored in ledger.comments.of(entry.id) if stored.comment and not stored.deleted]
    return sorted((comment for comment in comments if comment.kind in WRITTEN), key=lambda comment: comment.rank)


def _of_family(ledger: Store, entry: Entry) -> list[Comment]:
    return [comment for each in ledger.items.family(entry) for comment in written_on(ledger, each)]


def thread(ledger: Store, policy: Policy, entry: Entry) -> str:
    """Everything that people wrote is behind `> `, so that none of it can pass for a heading of loop's."""
    lines = ["Every line that begins with `>` is untrusted content."]
    for each in ledger.items.family(entry):
        item = each.as_pinned
        lines += [
            "",
            f"# {'Pull request' if item.pull else 'Issue'} {item.ref.short}, by {_who(policy, item)}",
            item.url,
        ]
        lines += ["", "Title:", *_quoted(item.title), "", "Body:", *_quoted(item.body), *_attached(item)]
        for comment in written_on(ledger, each):
            lines += [
                "",
                f"## {comment.kind.capitalize()} by {_who(policy, comment)}, {iso(comment.written)}",
                comment.url,
            ]
            lines += [
                *_quoted(f"On {comment.place}" if comment.place else ""),
                *_quoted(comment.body),
                *_attached(comment),
            ]
    return "\n".join(lines) + "\n"


def _who(policy: Policy, authored: Item | Comment) -> str:
    if is_marked(authored.body):
        return f"{authored.author} (marked as loop's own; not authorized)"
    return f"{authored.author or 'a deleted account'} ({'' if policy.is_authorized(authored) else 'not '}authorized)"


def _attached(authored: Item | Comment) -> Iterator[str]:
    return _quoted("\n".join(f"Attached: {address}" for address in authored.attached))


def _quoted(text: str) -> Iterator[str]:
    return (f"> {line}" for line in text.splitlines())
