"""The hidden line in each of loop's posts. With it, the thread can tell a ledger what that ledger has forgotten."""

import json
import re
from typing import Any, NamedTuple

from loop_machines.lifecycle.comments import MARKER, Comment, Rank

_OPENING = re.compile(rf"{re.escape(MARKER)}\r?\n<!-- loop:(?P<key>\w+)(?: (?P<receipt>\{{[^>\n]{{0,1000}}\}}))? -->")


class Control(NamedTuple):
    command: str
    rank: Rank


class Receipt(NamedTuple):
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
    written = f" {json.dumps(receipt._asdict(), separators=(',', ':'))}" if receipt else ""
    return f"{MARKER}\n<!-- loop:{key}{written} -->\n\n"


def key_of(body: str) -> str:
    """Empty if the body does not open as a post of loop's does."""
    found = _OPENING.match(body)
    return found["key"] if found else ""


def receipt_of(comment: Comment) -> Receipt | None:
    """Only from loop's own account: anyone can paste such a line."""
    found = _OPENING.match(comment.body) if comment.post else None
    if not (found and found["receipt"]):
        return None
    try:
        return from_fields(json.loads(found["receipt"]))
    except (ValueError, TypeError, KeyError, RecursionError):  # someone has edited it
        return None


def from_fields(fields: dict[str, Any]) -> Receipt:
    control = None
    if fields["control"]:
        command, rank = fields["control"]
        control = Control(str(command), _rank(rank) or (0, 0))
    return Receipt(int(fields["serial"]), _rank(fields["newest"]), _rank(fields["waiting"]), control)


def _rank(numbers: list[float] | None) -> Rank | None:
    return tuple(map(float, numbers)) if numbers else None
