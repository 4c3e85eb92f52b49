"""What the daemon needs of a forge, an agent and a workspace. Another of any kind fits here, and nowhere else."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from engine.lifecycle.receipts import Receipt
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


class MergedPull(NamedTuple):
    number: int
    head: str  # the commit that was merged


class Origin(NamedTuple):
    """Where an item's code comes from, and where its work may go."""

    url: str
    default: str  # the repository's default branch
    base: str  # the branch that the work is to merge into
    branch: str
    head: str  # the remote ref that the item's work is on, which may not exist yet
    barred: str = ""  # what that ref is, if loop must never push to it
    fork: bool = False
    merged: MergedPull | None = None  # the last pull request from an issue's branch, if it was merged


class Post(NamedTuple):
    ref: Ref
    key: str  # hidden in it, so that it can be found again
    body: str
    receipt: Receipt | None


class Credentials(Protocol):
    def token(self) -> str:
        """Raises Unavailable for a while after a refusal, unless its source has a new one."""

    def note_answer(self, token: str, is_refused: bool) -> None: ...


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

    def recognize(self, repo: str) -> None:
        """If the repository is one that the ledger knows by an earlier name, move its records to this one."""

    def post(self, post: Post, sending: Callable[[], None]) -> None:
        """`sending` is called just before the request leaves."""

    def shows(self, post: Post) -> bool: ...

    def retract(self, repo: str, comment: Comment) -> None:
        """Delete a post of loop's own."""

    def react(self, repo: str, comment: Comment, reaction: str) -> None: ...

    def label(self, ref: Ref, name: str, present: bool) -> None: ...

    def origin(self, item: Item, branch: str) -> Origin:
        """`branch` is for an item that has none of its own on the forge: an issue, or a fork's pull request."""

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


class Workspace(NamedTuple):
    """An item's, or that of a person's pull request which is linked to it."""

    item: Item
    home: str


class CheckedOut(NamedTuple):
    branch: str = ""
    base: str = ""
    conflicts: Sequence[str] = ()  # the unresolved paths of a merge that is under way
    warnings: Sequence[str] = ()  # what the checkout lacks, each as a cause
    news: Sequence[str] = ()  # those of them that its last turn did not have


class Workspaces(Protocol):
    """Each method is harmless to repeat. Those from `push` to `compare` may run during a turn."""

    def path(self, home: str) -> Path: ...

    def is_separate(self, issue: Item, pull: Item) -> bool:
        """Whether the pull request's work needs another workspace than the issue's."""

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        """With `merge_base`, begins to merge the base if that conflicts."""

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None: ...

    def save(self, workspace: Workspace) -> str:
        """Returns the name of another branch on which the turn left work, if any."""

    def is_owed(self, workspace: Workspace) -> bool:
        """A push, a pull request, or the end of a conflict."""

    def push(self, workspace: Workspace) -> bool:
        """True if the remote changed. Raises Setback or Barred."""

    def open_pull(self, workspace: Workspace, open_for: Callable[[Origin], None]) -> None:
        """Calls `open_for` if pushed work may lack a pull request."""

    def compare(self, workspace: Workspace) -> None:
        """Raises Setback if what was pushed conflicts with its base."""

    def release(self, workspace: Workspace) -> None: ...

    def empty_trash(self, now: float) -> None: ...
