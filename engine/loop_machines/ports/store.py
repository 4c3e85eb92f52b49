"""What the daemon, a forge and the views need of the ledger."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.events import Event, RuleFired
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import Amendment, Hold, Job
from loop_machines.lifecycle.record import Cells, Concern, Entry, Listing, Place, Reason, Record

LIVE, DISCOVERY, SWEEP = 0, 1, 2  # the priorities of arrivals
LogLine = dict[str, Any]  # as `loop events --json` prints it


def alias_key(name: str) -> str:
    """In the meta: what the config calls the repository that also has, or had, that name."""
    return f"alias {name}"


def rate_key(account: str) -> str:
    """Where the ledger's meta has a rate limit: that of an app's installation for this owner, or else the token's."""
    return f"rate {account}".strip()


class Queued(NamedTuple):
    id: int
    item: int
    repo: str
    tries: int  # of a post, those that may have arrived
    not_before: float
    cancelled: bool
    hold: Hold
    trouble: str  # why it is held or postponed
    job: Job


class StoredComment(NamedTuple):
    key: str
    public_id: str
    state: str
    listing: Listing
    attempts: int
    reason: int | None
    deleted: bool
    comment: Comment | None  # None once its text is pruned


class Summary(NamedTuple):
    """An item's line in a list."""

    id: int
    ref: Ref
    title: str
    watched: bool
    cells: Cells
    under_way: tuple[str, ...]
    turns: int
    cost: float
    linked_to: int | None  # the number
    queue: int
    concerns: tuple[Concern, ...]
    pull: int  # the number of its own, or 0
    worker: Place


class Selection(NamedTuple):
    """Of items. What is left empty narrows nothing."""

    search: str = ""  # a number, `repo#number`, or part of a title or a repository's name
    repo: str = ""
    concern: str = ""  # a name, or ANY_CONCERN
    state: str = ""  # as `machine.state`


ANY_CONCERN = "*"
EVERY_ITEM = Selection()


class Arrival(NamedTuple):
    ref: Ref
    item: Item | None = None
    comments: tuple[Comment, ...] = ()
    needs: tuple[str, ...] = ()  # what is still to be read
    priority: int = LIVE


class Watch(NamedTuple):
    number: int
    kind: str
    since: float


class PastTurn(NamedTuple):
    uuid: str
    kind: str
    began: float
    ended: float | None
    outcome: str | None


class Census(NamedTuple):
    states: dict[tuple[str, str], int]  # how many records are in each state of each machine
    cells: dict[str, int]  # and how many have each flag or counter above zero
    listings: dict[str, Listing]  # of each state that resolved comments are in


class Records(Protocol):
    """Only the writer saves."""

    def load(self, entry: Entry) -> Record: ...

    def save(self, before: Record, after: Record) -> int:
        """Returns the id of its own item, which is 0 if that is neither stored nor worth storing."""

    def move_resolved(self, repositories: Sequence[str], old: str, new: str, listing: Listing) -> None:
        """Comments whose final state has been renamed."""


class Items(Protocol):
    def find(self, ref: Ref) -> Entry | None: ...

    def get(self, key: int) -> Entry: ...

    def owner(self, entry: Entry) -> Entry:
        """The item whose session hears this one's comments."""

    def family(self, entry: Entry) -> list[Entry]: ...

    def all(self) -> list[Entry]: ...

    def count(self, selection: Selection = EVERY_ITEM) -> int: ...

    def summaries(self, selection: Selection, limit: int = -1, offset: int = 0) -> list[Summary]:
        """Those with a concern first, then those with a session, then the most recently changed."""

    def count_concerns(self, selection: Selection) -> dict[str, int]:
        """The items that have each."""

    def watched(self, repo: str) -> list[int]:
        """Their numbers, those with a session first."""

    def with_sessions(self, repo: str) -> list[Entry]: ...

    def count_by_worker(self) -> dict[str, int]:
        """The sessions that each has."""

    def repositories_with_sessions(self) -> set[str]: ...

    def watched_refs(self) -> list[Ref]: ...

    def count_watched(self, repo: str) -> int: ...

    def next_wake(self) -> float | None: ...

    def tally(self) -> dict[tuple[str, str], int]:
        """How many records are in each state of each machine."""

    def repositories(self) -> list[str]: ...

    def census(self, repositories: Sequence[str]) -> Census: ...

    def needing_operator(self) -> list[Entry]: ...

    def with_work_by_repository(self) -> dict[str, set[int]]: ...

    # These give ids.

    def known(self) -> list[int]:
        """To the machines."""

    def in_states(self, machine: str, states: Sequence[str], flags: Sequence[str]) -> list[int]:
        """Those with the machine in one of the states, and with all the flags on."""

    def due(self, repo: str, until: float) -> list[int]: ...

    def with_timers(self) -> list[int]: ...

    def with_unresolved_comments(self) -> list[int]: ...

    def known_in(self, repositories: Sequence[str]) -> list[int]: ...

    def known_outside(self, repositories: Sequence[str]) -> list[int]: ...

    def dormant(self, since: float) -> list[int]:
        """Unwatched since then, and not yet pruned."""


class Comments(Protocol):
    def of(self, item: int) -> list[StoredComment]:
        """In the order that they were first read."""

    def progress_of(self, item: int) -> list[StoredComment]:
        """Likewise, without their text."""

    def among(self, item: int, keys: Iterable[str]) -> dict[str, StoredComment]:
        """Those of these keys that the item has, or a pull request linked to it."""

    def post(self, item: int, key: str) -> Comment | None:
        """That post of loop's own, if it has been read on the item or a pull request linked to it."""

    def count(self, item: int) -> int:
        """Conversation comments, as the forge counts them."""

    def revise(self, item: int, comments: Iterable[Comment]) -> None: ...

    def mark_deleted(self, ref: Ref, present: Iterable[str]) -> None: ...

    def drop_text(self, item: int) -> None: ...


class Outbox(Protocol):
    """Jobs that are decided and not yet done. Each item's lane is worked in order, at least once."""

    def take(self, item: int, jobs: Iterable[Job | Amendment]) -> None: ...

    def heads(self) -> list[Queued]: ...

    def heads_of(self, item: int) -> list[Queued]: ...

    def troubled(self) -> list[Queued]: ...

    def is_cancelled(self, queued: Queued) -> bool: ...

    def note_try(self, queued: Queued) -> None: ...

    def forget_try(self, queued: Queued) -> None: ...

    def stall(self, queued: Queued, trouble: str) -> None: ...

    def postpone(self, queued: Queued, until: float, trouble: str) -> None: ...

    def hasten(self) -> None: ...

    def remove(self, queued: Queued) -> None: ...


class Inbox(Protocol):
    """What a forge has learnt and the machines have not yet been told, and what makes its next look cheap."""

    def add(self, arrivals: Iterable[Arrival]) -> None: ...

    def first(self, repo: str, skip: Iterable[int]) -> tuple[int, int] | None:
        """The number and priority of the most urgent item."""

    def of(self, ref: Ref) -> tuple[int, list[Arrival]]:
        """The id to `remove` an item's arrivals up to, and those arrivals, oldest first."""

    def repositories(self) -> set[str]:
        """Those that have arrivals."""

    def has(self, ref: Ref) -> bool: ...

    def remove(self, ref: Ref, last: int) -> None: ...

    def size(self, priority: int) -> int: ...

    def page(self, ref: Ref, url: str) -> Any:
        """What is remembered of a URL that was read for an item. Number 0 stands for the repository."""

    def save_pages(self, ref: Ref, pages: Mapping[str, Any]) -> None: ...

    def forget_pages(self, ref: Ref, containing: str = "") -> None: ...

    def watch(self, ref: Ref, kind: str, since: float) -> None: ...

    def unwatch(self, ref: Ref, kind: str) -> None: ...

    def watched_since(self, ref: Ref, kind: str) -> float | None: ...

    def watches(self, repo: str) -> list[Watch]: ...


class History(Protocol):
    """All of it may be pruned, and nothing is decided from it."""

    on_event: Callable[[LogLine], None]

    def take(self, at: float, item: int, ref: Ref, events: Iterable[Event]) -> None: ...

    def log(self, at: float, name: str, item: int | None = None, ref: Ref | None = None, /, **fields: Any) -> None: ...

    def events(
        self,
        after: int = 0,
        item: int | None = None,
        names: Sequence[str] = (),
        levels: Sequence[str] = (),
        since: float = 0,
        until: float = 0,
    ) -> list[tuple[int, LogLine]]:
        """With their ids, oldest first. A name may be a glob."""

    def reason(self, key: int | None) -> Reason: ...

    def decisions(self, item: int) -> list[RuleFired]: ...

    def turns(self, item: int) -> list[PastTurn]: ...

    def stale_turns(self, now: float) -> list[str]: ...

    def prune(self, now: float, stories_kept: int, turns: Iterable[str]) -> None: ...


class Store(Protocol):
    @property
    def records(self) -> Records: ...

    @property
    def items(self) -> Items: ...

    @property
    def comments(self) -> Comments: ...

    @property
    def outbox(self) -> Outbox: ...

    @property
    def inbox(self) -> Inbox: ...

    @property
    def history(self) -> History: ...

    def transaction(self) -> AbstractContextManager[None]:
        """Inside another, it joins that one."""

    def after_commit(self, callback: Callable[[], None]) -> None:
        """It runs once the ledger is let go, and not at all after a rollback."""

    def get(self, key: str, default: Any = None) -> Any: ...

    def put(self, key: str, value: Any) -> None: ...

    def rename_repository(self, old: str, new: str) -> None: ...
