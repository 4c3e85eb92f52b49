"""All that can happen to a record. Polling, webhooks, the terminal and finished jobs only ever produce these."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from loop_machines.core.interpreter import Input
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.record import ControlRecord, ThreadProgress
from loop_machines.lifecycle.results import CheckedOut, Result


class _Happening(Struct, frozen=True, kw_only=True):
    """The writer fills these in, so that a decision needs no clock and no source of chance."""

    at: float = 0
    nonce: str = ""
    assumed: tuple[str, ...] = ()  # facts that a story takes as so, of the item or of a comment that this brings


class ItemRead(_Happening, frozen=True):
    """To the item's own record, even if it is a linked pull request."""

    item: Item
    is_whole: bool  # the whole thread was read
    new: Sequence[Comment]
    closes: int | None  # the id of the watched issue that its closing keyword names
    closes_missing: bool


class NewComments(Struct, frozen=True):
    thread: int
    comments: Sequence[Comment]
    known_posts: frozenset[str]  # the keys of loop's own posts among them that the ledger has under another id
    was_closed: bool  # before this read, and still


class ThreadsRead(_Happening, frozen=True):
    """Follows ItemRead, to the record that judges those threads."""

    threads: Sequence[NewComments]
    is_own_read: bool  # the record's own item was among those read
    recovered: float = 0  # when this ledger replaced a damaged one
    heard_since: Mapping[str, float] = {}  # for each kind of activity, when a rule first cared about it


class TerminalCommand(_Happening, frozen=True):
    name: str
    actor: str
    written: float  # on the forge's clock


class PullAdopted(_Happening, frozen=True):
    """To the pull request's own record."""

    issue: int | None


class Imported(_Happening, frozen=True):
    url: str
    control: ControlRecord | None
    progress: ThreadProgress
    issue: int | None = None  # that a pull request is linked to


class Broadcast(_Happening, frozen=True):
    event: str


class TimersDue(_Happening, frozen=True):
    until: float
    machine: str = ""  # only its timers


class ClockSetBack(_Happening, frozen=True):
    seconds: float


class RulesChanged(_Happening, frozen=True):
    pass


class PeopleChanged(_Happening, frozen=True):
    pass


class RepositoryRemoved(_Happening, frozen=True):
    pass


class TextPruned(_Happening, frozen=True):
    pass


class BranchFound(_Happening, frozen=True):
    pull: int  # its number
    is_separate: bool


class Placed(_Happening, frozen=True):
    worker: str | None  # None once its workspaces are released
    verifies: bool = False


class WorkerGone(_Happening, frozen=True):
    is_lost: bool  # otherwise it is only to get no more of the item's turns


class Prepared(_Happening, frozen=True):
    result: Result
    subject: int = 0  # the id of the item whose workspace it is
    checked_out: CheckedOut = CheckedOut()
    merges_base: bool = False


class TurnEnded(_Happening, frozen=True):
    turn: RunTurn
    result: Result
    was_cancelled: bool
    has_changed_work: bool = False


class WorkSaved(_Happening, frozen=True):
    result: Result
    strays: Sequence[str] = ()
    has_changed: bool = False
    is_verified: bool = False
    thread: int = 0  # of the item whose branch it is
    is_own_failing: bool = False  # the last verification of the item's own branch
    is_linked_failing: bool = False  # or of a person's pull request


class PublishingStepEnded(_Happening, frozen=True):
    result: Result
    pull: int = 0  # the number of the one that was opened or found for the item's own branch


class WorkBlocked(_Happening, frozen=True):
    thread: int  # of the item whose branch it is
    kind: str  # CONFLICT, REFUSAL or UNVERIFIED
    result: Result


class BaseMoved(_Happening, frozen=True):
    pass


class StatusShown(_Happening, frozen=True):
    key: str
    checksum: int


class PostTried(_Happening, frozen=True):
    result: Result
    name: str = ""  # of the reply or notice; empty for a label
    is_list_behind: bool = False


class ActionFailed(_Happening, frozen=True):
    action: str
    result: Result


class CommandRan(_Happening, frozen=True):
    machine: str  # that awaits it
    result: Result


class Staged(_Happening, frozen=True):
    """Events that a story raises by itself."""

    inputs: Sequence[Input]
    result: Result


Happening = (
    ItemRead
    | ThreadsRead
    | TerminalCommand
    | PullAdopted
    | Imported
    | Broadcast
    | TimersDue
    | ClockSetBack
    | RulesChanged
    | PeopleChanged
    | RepositoryRemoved
    | TextPruned
    | BranchFound
    | Placed
    | WorkerGone
    | Prepared
    | TurnEnded
    | WorkSaved
    | PublishingStepEnded
    | WorkBlocked
    | BaseMoved
    | StatusShown
    | PostTried
    | ActionFailed
    | CommandRan
    | Staged
)
