"""What the daemon needs of the server between it and its workers."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from loop_machines.ports.agent import Turn

PROTOCOL = 1  # of the messages. A daemon leaves a worker with another one alone
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}"


class OutOfReach(Exception):
    """An errand got no answer. It is harmless to send again, so this is no failure of its job."""


class Presence(Struct, frozen=True):
    """What a worker says of itself, every second."""

    name: str
    protocol: int
    id: str = ""  # of its state root, which is new if that was deleted
    host: str = ""
    root: str = ""  # its state root, since a prompt names files in it
    slots: int = 0
    tags: list[str] = []
    repositories: list[str] = []
    verified: list[str] = []  # those of them for which it has a `workspace.verify`
    turns: list[Turn] = []  # that it has begun, and not yet answered for


class Beat(NamedTuple):
    presence: Presence
    at: float  # on the server's clock


class Exchange(Protocol):
    """Both raise OutOfReach."""

    def look(self, names: Iterable[str]) -> list[Beat]:
        """The last of each worker that the server knows. `names` are looked up even if its list lags."""

    def call(self, worker: Presence, subject: str, request: Path, answer: Path, goes_on: Callable[[], bool]) -> None:
        """Files of any size. It replaces an earlier call with that subject, to any worker."""
