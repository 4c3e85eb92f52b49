"""The hidden line in each of loop's posts. With it, the thread can tell a ledger what that ledger has forgotten."""

import re

import msgspec

from loop_machines.lifecycle.comments import MARKER, Comment, Rank

_OPENING = re.compile(rf"{re.escape(MARKER)}\r?\n<!-- loop:(?P<key>\w+)(?: (?P<receipt>\{{[^>\n]{{0,1000}}\}}))? -->")
_LATEST = 2**35  # seconds; a date can be written for any time before this


class Control(msgspec.Struct, frozen=True, array_like=True):
    command: str
    rank: Rank


class Receipt(msgspec.Struct, frozen=True):
    serial: int  # counts loop's posts on this thread, so that a ledger can tell that it is behind
    newest: Rank | None  # the last comment that had been judged
    waiting: Rank | None  # the first that was still to be answered
    control: Control | None

    def covers(self, comment: Comment, is_command: bool) -> bool:
        """A command is finished with as soon as it is judged."""
        if self.newest is None or comment.rank > self.newest:
            return False
        return is_command or self.waiting is None or comment.rank < self.waiting


def opening(key: str, receipt: Receipt | None) -> str:
    """The marker comes first, where no unclosed fence or quote in the body can swallow it."""
    written = f" {msgspec.json.encode(receipt).decode()}" if receipt else ""
    return f"{MARKER}\n<!-- loop:{key}{written} -->\n\n"


def key_of(body: str) -> str:
    """Empty if the body does not open as a post of loop's does."""
    found = _OPENING.match(body)
    return found["key"] if found else ""


def visible_text(body: str) -> str:
    """A post without its hidden lines."""
    return _OPENING.sub("", body, count=1).strip()


def receipt_of(comment: Comment) -> Receipt | None:
    """Only from loop's own account: anyone can paste such a line."""
    found = _OPENING.match(comment.body) if comment.post else None
    if not (found and found["receipt"]):
        return None
    try:
        receipt = msgspec.json.decode(found["receipt"], type=Receipt)
    except msgspec.DecodeError:  # someone has edited it
        return None
    return receipt if not receipt.control or _is_dated(receipt.control.rank) else None


def _is_dated(rank: Rank) -> bool:
    return bool(rank) and 0 <= rank[0] < _LATEST
