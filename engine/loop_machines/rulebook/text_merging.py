"""Joins two sets of changes to one text, line by line."""

from difflib import SequenceMatcher
from typing import NamedTuple


class _Hunk(NamedTuple):
    start: int  # among the base's lines
    end: int
    lines: list[str]

    def overlaps(self, other: "_Hunk") -> bool:
        return self.start < other.end and other.start < self.end


def merged_text(base: str, own: str, other: str) -> str:
    """Where both changed a line, `own` wins."""
    lines = base.splitlines(keepends=True)
    ours = _hunks(lines, own)
    theirs = [hunk for hunk in _hunks(lines, other) if hunk not in ours and not any(map(hunk.overlaps, ours))]
    for hunk in sorted([*ours, *theirs], reverse=True):
        lines[hunk.start : hunk.end] = hunk.lines
    return "".join(lines)


def _hunks(base: list[str], text: str) -> list[_Hunk]:
    lines = text.splitlines(keepends=True)
    changes = SequenceMatcher(None, base, lines, autojunk=False).get_opcodes()
    return [_Hunk(start, end, lines[first:last]) for tag, start, end, first, last in changes if tag != "equal"]
