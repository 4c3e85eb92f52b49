"""What the daemon needs of an agent."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.results import PlanStep, Result


class Turn(NamedTuple):
    id: str  # a UUID
    ref: Ref
    home: str  # the item's own relative folder, which a rename leaves alone
    conversation: str | None  # None opens a new one
    checkout: str  # the home of the workspace that it runs in: the item's own, or a linked pull request's
    agent: str = ""  # its name among `agents`; empty for the usual one


class Agent(Protocol):
    def thread_file(self, home: str) -> Path: ...

    def report_file(self, home: str) -> Path: ...

    def has_begun(self, turn: Turn) -> bool: ...

    def begin(self, turn: Turn, prompt: str, thread: str) -> None:
        """Harmless to repeat."""

    def result(self, turn: Turn) -> Result | None:
        """None while it runs."""

    def plan(self, turn: Turn) -> list[PlanStep]:
        """As the agent last stated it in this turn."""

    def keep_images(self, home: str, names: Collection[str]) -> dict[str, Path]:
        """Deletes the others. Returns those that are there, by their names without a suffix."""

    def add_image(self, home: str, name: str, content: bytes) -> Path: ...

    def occupying(self, home: str) -> AbstractContextManager[None]:
        """Meanwhile the operator cannot attach."""

    def end(self, turn: Turn) -> None: ...

    def is_occupied(self, home: str) -> bool: ...

    def forget(self, home: str) -> None:
        """Deletes the conversations that loop keeps for the item's agents."""

    def discard(self, turn_id: str) -> None: ...
