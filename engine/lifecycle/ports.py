"""What the daemon needs of a forge, an agent and a workspace. Another of any kind fits here, and nowhere else."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from engine.lifecycle.things import Comment, Item, Ref


class Reading(NamedTuple):
    """An item as it now is, with comments that may be new."""

    item: Item
    comments: Sequence[Comment] = ()
    present: frozenset[str] | None = None  # after a read of the whole thread, the key of every comment on it
    closes: int | None = None  # the issue that a pull request's closing keyword names
    closes_missing: bool = False


class Listener(Protocol):
    def wants(self, item: Item) -> bool:
        """Whether the item would be watched."""

    def may_link(self, item: Item) -> bool:
        """Whether it still matters which issue a pull request closes."""

    def take(self, *readings: Reading) -> set[Ref]:
        """Judge readings together, in one transaction. Returns the items whose comments were recorded."""


class Origin(NamedTuple):
    """Where an item's code comes from, and where its work may go."""

    url: str
    base: str  # the default branch
    branch: str
    head: str  # the remote ref that the item's work is on, which may not exist yet
    pushable: bool = True
    fork: bool = False


class Forge(Protocol):
    def poll(self, repo: str, listener: Listener) -> None:
        """Find out what has changed, and note it durably."""

    def drain(self, repo: str, listener: Listener) -> None:
        """Give the listener noted changes, the most urgent first, for a short while."""

    def backlog(self, urgent: bool = False) -> set[str]:
        """The repositories that `drain` could make progress on. With `urgent`, even if only after a short wait."""

    def read(self, ref: Ref, listener: Listener) -> None:
        """Give the listener one item, now."""

    def pace(self) -> float:
        """The shortest interval between cycles that the rate limits allow."""

    def post(self, ref: Ref, body: str, key: str, again: bool) -> None:
        """Post once for each key. `again` says that an earlier try may have worked."""

    def react(self, repo: str, comment: Comment, reaction: str) -> None: ...

    def label(self, ref: Ref, name: str, present: bool) -> None: ...

    def origin(self, item: Item) -> Origin: ...

    def open_pull(self, item: Item, origin: Origin) -> Item:
        """The open pull request from the item's branch, made as a draft if there is none."""


class Turn(NamedTuple):
    id: str  # a UUID
    ref: Ref
    home: str  # the item's own relative folder, which a rename leaves alone
    conversation: str | None  # None opens a new one
    checkout: str  # the home of the workspace that it runs in: the item's own, or a linked pull request's


class Result(NamedTuple):
    outcome: str  # an event of the turn machine
    received: bool = False
    reply: str = ""
    conversation: str | None = None
    cause: str = ""  # fit for the thread
    detail: str = ""  # for the operator only
    total_cost: float | None = None  # of the conversation so far, in dollars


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


class Workspaces(Protocol):
    def path(self, home: str) -> Path: ...

    def prepare(self, item: Item, home: str, cancelled: Callable[[], bool]) -> None: ...

    def publish(self, item: Item, home: str, pushed: Callable[[Origin], None]) -> None: ...

    def release(self, item: Item, home: str) -> None: ...
