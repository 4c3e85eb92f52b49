"""A turn's output as it leaves the worker: readable, without secrets, and bounded."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.agents.dialect import Dialect

_MOST_BYTES = 4 << 20  # in one answer. A turn that writes faster has its middle left out
_CUT = "[loop: "


class Read(NamedTuple):
    lines: list[str]
    offset: int


def read_lines(path: Path, offset: int, is_whole: bool) -> Read:
    """Half a line waits for its end, unless the file `is_whole`."""
    if not path.exists():
        return Read([], offset)
    with path.open("rb") as file:
        size = path.stat().st_size
        start = file.seek(max(offset, size - _MOST_BYTES))
        rows = file.read(size - start).split(b"\n")
    unfinished = rows.pop() if not (is_whole and rows[-1]) else b""
    if start > offset:
        return Read([_left_out(start - offset), *_texts(rows[1:])], size - len(unfinished) if rows else size)
    return Read(_texts(rows), size - len(unfinished))


def readable(lines: list[str], dialect: Dialect, redact: Callable[[str], str]) -> list[str]:
    shown = (text for line in lines for text in ([line] if line.startswith(_CUT) else dialect.readable(line)))
    return list(map(redact, shown))


def _left_out(count: int) -> str:
    return f"{_CUT}about {count:,} bytes are left out here, and are in the turn's folder on its worker]"


def _texts(rows: list[bytes]) -> list[str]:
    return [row.decode(errors="replace") for row in rows]
