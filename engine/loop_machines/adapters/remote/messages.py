"""All that a daemon can ask of a worker, and the answers. None has a command or a credential."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.standing import Commit, Standing
from loop_machines.lifecycle.comments import UNVERIFIED
from loop_machines.lifecycle.failures import Failure, Setback, Unavailable
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.results import CheckedOut, PlanStep, Result
from loop_machines.ports.agent import Turn
from loop_machines.ports.forge import Origin

IMAGES = "images"  # the folder of a parcel that has them


class _Message(Struct, frozen=True, tag=True, kw_only=True):
    pass


class Fault(Struct, frozen=True):
    """A Failure on its way."""

    message: str
    cause: str
    is_passing: bool = False
    is_unverified: bool = False

    @classmethod
    def of(cls, failure: Failure, redact: Callable[[str], str]) -> "Fault":
        is_unverified = isinstance(failure, Setback) and failure.kind == UNVERIFIED
        return cls(redact(str(failure)), redact(failure.cause), isinstance(failure, Unavailable), is_unverified)

    def met_on(self, worker: str) -> "Fault":
        """A verification's message is the agent's to read."""
        return self if self.is_unverified else replace(self, message=f"on the worker {worker}: {self.message}")

    def failure(self) -> Failure:
        if self.is_unverified:
            return Setback(UNVERIFIED, self.cause, self.message)
        return Unavailable(self.message, self.cause) if self.is_passing else Failure(self.message, self.cause)


class Tenancy(Struct, frozen=True):
    """What a worktree's errands need of the daemon's git."""

    standing: Standing
    author: Author
    work: Commit  # the item's branch in the daemon's clone
    known: list[Commit]  # that the daemon has, so that no bundle need hold them


class Sighting(Struct, frozen=True):
    """The remote, as the daemon has just seen it."""

    origin: Origin
    standing: Standing  # from before that
    tip: Commit
    base: Commit
    default: Commit
    refs: str  # a digest of its branches and tags


class _OfWorkspace(_Message, frozen=True, kw_only=True):
    item: Item
    home: str
    tenancy: Tenancy | None = None  # None for a plain folder


class CheckOut(_OfWorkspace, frozen=True):
    merges_base: bool
    sighting: Sighting | None
    fault: Fault | None  # why there is no sighting


class SetUp(_OfWorkspace, frozen=True):
    pass


class Inspect(_OfWorkspace, frozen=True):
    pass


class Save(_OfWorkspace, frozen=True):
    message: str
    verifies: bool


class Release(_OfWorkspace, frozen=True):
    pass


class CallOff(_Message, frozen=True):
    """Ends the checkout or the set-up that is under way."""

    home: str


class Change(Struct, frozen=True):
    """One that a worker made to its copy of the standing."""

    number: int
    fields: dict[str, Any]
    if_still: dict[str, str]


class WorkspaceAnswer(Struct, kw_only=True):
    fault: Fault | None = None
    is_stranger: bool = False  # it does not have that tenancy
    checked_out: CheckedOut = CheckedOut()
    is_set_up: bool = False
    has_unsaved: bool = False
    changes: list[Change] = []
    work: Commit = ""  # the item's branch, if the daemon lacks it
    is_withheld: bool = False  # the work holds a secret, so neither it nor the changes are sent


class Task(Struct, frozen=True):
    prompt: str
    thread: str
    images: list[str]  # the names of all that are to be kept; the parcel has those that the prompt names


class Follow(_Message, frozen=True):
    """Begins the turn if need be. It is answered when the turn ends, or has new output."""

    turn: Turn
    task: Task | None  # None once it is known to have begun
    offset: int  # in its standard output


class End(_Message, frozen=True):
    turn: Turn


class TurnAnswer(Struct, frozen=True):
    offset: int = 0
    output: list[str] = []  # readable lines
    errors: list[str] = []  # only with the result
    plan: list[PlanStep] = []
    result: Result | None = None


class Done(Struct, frozen=True):
    pass


WorkspaceErrand = CheckOut | SetUp | Inspect | Save | Release
Errand = WorkspaceErrand | CallOff | Follow | End
