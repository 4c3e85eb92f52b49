"""A turn's output, for a person to read."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.agents.detached import fingerprints_file, turn_folder, worker_file
from loop_machines.adapters.agents.dialect import Dialect
from loop_machines.adapters.agents.kinds import dialect_for
from loop_machines.adapters.fingerprints import Fingerprints
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.files import text_of
from loop_machines.lifecycle.config import Config
from loop_machines.ports.store import PastTurn

_TAIL_BYTES = 1 << 19


class Line(NamedTuple):
    place: str  # in the turn's files, so that it keeps its name while they grow
    text: str


class Tail(NamedTuple):
    lines: list[Line]
    has_earlier: bool


def output(config: Config, turn: PastTurn, goes_on: Callable[[], bool] = lambda: False, skip: int = 0) -> Iterator[str]:
    """Its readable lines, then its errors, without secrets. Waits for more for as long as `goes_on`."""
    redact = None
    for line in islice(_lines(config, turn, goes_on), skip, None):
        redact = redact or _redactor(config, turn)  # not before: a follower may be ahead of the agent's start
        yield redact(line)


def tail(config: Config, turn: PastTurn, count: int) -> Tail:
    """The end of `output`, at a cost that does not grow with the rest."""
    folder, redact = turn_folder(config.root, turn.uuid), _redactor(config, turn)
    found = list(islice(_backwards(folder, _dialect(config, turn)), count + 1))
    lines = [line._replace(text=redact(line.text)) for line in reversed(found[:count]) if line]
    return Tail(lines, has_earlier=len(lines) < len(found))


def worker_of(config: Config, turn: PastTurn) -> str:
    """Empty if it ran on this machine."""
    return text_of(worker_file(config.root, turn.uuid))


def _dialect(config: Config, turn: PastTurn) -> Dialect:
    return dialect_for("command" if worker_of(config, turn) else turn.kind, config)


def _backwards(folder: Path, dialect: Dialect) -> Iterator[Line | None]:
    """It ends with None if it stops short of the beginning."""
    for name in [name for name in ("stderr", "stdout") if (folder / name).exists()]:
        with (folder / name).open("rb") as file:
            start = file.seek(max(0, (folder / name).stat().st_size - _TAIL_BYTES))
            rows, at = file.readlines()[1 if start else 0 :], file.tell()
        for row in reversed(rows):
            at -= len(row)
            readable = [Line(f"{name}-{at}-{part}", text) for part, text in enumerate(_readable(dialect, name, row))]
            yield from reversed(readable)
        if start:
            yield None
            return


def _redactor(config: Config, turn: PastTurn) -> Callable[[str], str]:
    known_here = Secrets.in_environment(config)
    known_to_daemon = Fingerprints(fingerprints_file(config.root, turn.uuid))
    return lambda line: known_here.redact(known_to_daemon.redact(line))


def _readable(dialect: Dialect, file: str, row: bytes) -> Iterable[str]:
    text = row.decode(errors="replace")
    return dialect.readable(text) if file == "stdout" else [f"[stderr] {text.rstrip()}"]


def _lines(config: Config, turn: PastTurn, goes_on: Callable[[], bool]) -> Iterator[str]:
    folder = turn_folder(config.root, turn.uuid)
    while not (folder / "stdout").exists() and goes_on():
        time.sleep(0.1)
    dialect = _dialect(config, turn)
    for name in [name for name in ("stdout", "stderr") if (folder / name).exists()]:
        with (folder / name).open("rb") as file:
            line, running = b"", name == "stdout"
            while (more := file.readline()) or running or line:
                line += more
                if line.endswith(b"\n") or not (more or running):
                    yield from _readable(dialect, name, line)
                    line = b""
                elif not more and (running := goes_on()):
                    time.sleep(0.1)
