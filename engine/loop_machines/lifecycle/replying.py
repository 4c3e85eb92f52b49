"""Where a turn's final message and its reported replies go."""

import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import parse_ref
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.record import Record
from loop_machines.lifecycle.results import Result

MOST_INLINE_REPLIES = 50  # each is a write; the rest join the final message


class Reply(NamedTuple):
    thread: int
    text: str
    key: str
    answers: str = ""  # as in SendPost


def reply_key(turn: str, place: int | str) -> str:
    """For a thread's number, or a comment's key. A backup has the same, and so can tell that the reply is out."""
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{turn} {place}").hex


def one_review_thread(comments: Sequence[Comment]) -> str:
    """The key of one of them, if all are inline comments in the same thread."""
    threads = {comment.review_thread for comment in comments}
    return comments[0].key if len(threads) == 1 and all(threads) else ""


def replies_to(record: Record, turn: RunTurn, result: Result) -> Iterator[Reply]:
    final, threads = result.reply.strip(), turn.threads or [record.own.ref.number]
    texts = {thread: [final] for thread in threads}
    family = {entry.ref for entry in record.entries}
    inline: dict[str, Reply] = {}
    for url, text in result.report.replies.items():
        address = parse_ref(url, record.own.ref.forge)
        address = address if address and address.ref in family else None
        if address and address.comment.startswith("inline:") and len(inline) < MOST_INLINE_REPLIES:
            key = address.comment
            inline[key] = Reply(address.ref.number, text, reply_key(turn.id, key), key)
        elif text != final:
            texts.setdefault(address.ref.number if address else threads[0], []).append(f"In reply to {url}:\n\n{text}")
    yield from inline.values()

    taken = [each.comment for key, each in record.comments.items() if key in turn.comments]
    taken += [each.comment for each in record.comments.values() if each.comment.url in turn.earlier]
    for thread, parts in texts.items():
        text = "\n\n".join(filter(None, parts))
        here = [comment for comment in taken if comment.thread == thread]
        own = [reply.text for reply in inline.values() if reply.thread == thread]
        if text and text not in own:
            yield Reply(thread, text, reply_key(turn.id, thread), "" if own else one_review_thread(here))
