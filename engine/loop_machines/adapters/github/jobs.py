"""What a failed check run has to say: its annotations, and the part of its log around the error."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from loop_machines.adapters.forges.client import Client, Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.downloads import download
from loop_machines.adapters.forges.shapes import text_of
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.prose import without_colours

_MOST_ANNOTATIONS = 10
_LONGEST_LINE = 400
_LINES_BEFORE, _LINES_AFTER = 80, 10
_LONGEST_LOG = 6000
_LOG_SECONDS = 20
_ERROR = "##[error]"
_STAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")
# A job that ran out of time is `cancelled` too, so only these show that one was ended on purpose.
_CALLED_OFF = re.compile(r"run was cancell?ed by|higher priority waiting request|was cancell?ed because", re.I)
_LEVELS = ("failure", "warning")


def annotations(client: Client, path: str, run: int) -> list[str]:
    """Failures first."""
    try:
        rows: list[Json] = client.get(f"{path}/check-runs/{run}/annotations?per_page=100").data
    except Refused:
        return []
    rows = [row for level in _LEVELS for row in rows if row["annotation_level"] == level][:_MOST_ANNOTATIONS]
    return [
        text_of(f"{row['path']}:{row['start_line']}: {row['message'] or row['title']}")[:_LONGEST_LINE] for row in rows
    ]


def was_called_off(notes: Iterable[str]) -> bool:
    return any(map(_CALLED_OFF.search, notes))


def log_excerpt(client: Client, path: str, job: int) -> str:
    """Empty if it cannot be read. The API hands the request on to a store, which gets no token."""
    url, until = f"{client.url}{path}/actions/jobs/{job}/logs", client.clock.steady() + _LOG_SECONDS
    scheme = client.url.partition(":")[0]
    try:
        with download(client, url, lambda to: to.startswith(("https:", f"{scheme}:")), until) as log:
            return _around_error(_lines(log.chunks))
    except Failure:
        return ""


def _around_error(lines: Iterator[str]) -> str:
    """The first, or else the log's end."""
    before: deque[str] = deque(maxlen=_LINES_BEFORE)
    for line in lines:
        before.append(line)
        if line.startswith(_ERROR):
            break
    after = "\n".join(islice(lines, _LINES_AFTER))[: _LONGEST_LOG // 4]
    return "\n".join([*before, after])[-_LONGEST_LOG:].strip()


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        rest = rest[: 4 * _LONGEST_LINE]
        yield from map(_plain, whole)
    yield _plain(rest)


def _plain(line: bytes) -> str:
    return without_colours(_STAMP.sub("", line[: 4 * _LONGEST_LINE].decode(errors="replace")))[:_LONGEST_LINE]
