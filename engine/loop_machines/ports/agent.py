"""What the daemon needs of an agent."""

from pathlib import Path
from typing import NamedTuple, Protocol

from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.results import Result


class Turn(NamedTuple):
    id: str  # a UUID
    ref: Ref
    home: str  # the item's own relative folder, which a rename leaves alone
    conversation: str | None  # None opens a new one
    checkout: str  # the home of the workspace that it runs in: the item's own, or a linked pull request's
    agent: str = ""  # its name among `agents`; empty for the usual one


class Agent(Protocol):
    def thread_file(self, home: str) -> Path: ...

    def has_begun(self, turn: Turn) -> bool: ...

    def begin(self, turn: Turn, workspace: Path, prompt: str, thread: str) -> None:
        """Harmless to repeat."""

    def result(self, turn: Turn) -> Result | None:
        """None while it runs."""

    def end(self, turn: Turn) -> None: ...

    def is_occupied(self, home: str) -> bool: ...

    def discard(self, turn_id: str) -> None: ...
