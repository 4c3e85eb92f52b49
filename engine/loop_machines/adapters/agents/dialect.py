"""What differs from one agent program to the next."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.agents.places import Places
from loop_machines.lifecycle.results import PlanStep, Result
from loop_machines.ports.agent import Turn

MAX_REPLY_BYTES = 1 << 20
FAILED = "it ended with an error"
NOT_LOGGED_IN = "it is not logged in to its model, or its key was refused"
NOT_INSTALLED = "its program is not installed, or cannot be run"
NO_CREDIT = "its model account has no credit or quota left"


class Ending(NamedTuple):
    code: int | None  # None when it did not exit by itself
    stdout: Path
    errors: str  # the end of its standard error
    inquiry: Path | None = None  # the standard output of one, if there was one


class Dialect(ABC):
    prefixes: tuple[str, ...] = ()  # of the variables that it is given

    @abstractmethod
    def prepare(self, places: Places) -> None:
        """Write the files that its argv and variables name."""

    def variables(self, places: Places) -> dict[str, str]:
        """For its program, beside those that it inherits."""
        return {}

    def secrets(self) -> Iterable[str]:
        """That its commands can read, beside those in variables."""
        return ()

    @abstractmethod
    def argv(self, turn: Turn, places: Places) -> list[str]: ...

    @abstractmethod
    def stdin(self, turn: Turn, places: Places, prompt: str) -> str: ...

    def inquiry(self, stdin: str, stdout: Path) -> str:
        """After a turn with those, the input for a second run that finds out what came of it. Empty if none need."""
        return ""

    @abstractmethod
    def interpret(self, turn: Turn, ending: Ending) -> Result: ...

    def plan(self, stdout: Path) -> list[PlanStep]:
        """The last that its output states."""
        return []

    @abstractmethod
    def readable(self, line: str) -> Iterable[str]:
        """One line of its output, for a person."""

    def interactive(self, conversation: str, places: Places) -> list[str]:
        """Empty when it has no conversation to take over."""
        return []


def receipt_of(turn: Turn) -> str:
    """A line by which a prompt can be found in a history."""
    return f"(loop turn {turn.id})"


def json_lines(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """A killed agent leaves half a line."""
    for line in lines:
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def records_in(path: Path, holding: str = "") -> Iterator[dict[str, Any]]:
    if path.exists():
        with path.open(encoding="utf-8", errors="replace") as file:
            yield from json_lines(line for line in file if holding in line)
