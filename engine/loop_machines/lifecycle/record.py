"""All that loop knows of an item, and of the pull requests that are linked to it."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from loop_machines.lifecycle.comments import Comment, Rank
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.receipts import Receipt

Listing = Literal["open", "seen", "givenUp"]  # how a portable record lists a comment
OPEN: Listing = "open"
SEEN: Listing = "seen"
GIVEN_UP: Listing = "givenUp"

Place = str | None  # where an item's turns run: a worker's name, LOCAL, or None once it has left its worker
LOCAL = ""  # the daemon's own machine

Cells = dict[str, str | int | float | Rank]  # states, flags, counters and timers by name; those at zero are left out


class StoredMember(Struct, frozen=True, array_like=True):
    key: str
    facts: tuple[str, ...]
    rank: Rank
    cells: Cells
    author: str = ""


class Machines(Struct, frozen=True):
    """A snapshot by name, so that it outlives an edit of the machines."""

    cells: Cells
    members: tuple[StoredMember, ...] = ()


class ControlRecord(Struct, frozen=True, rename="camel", kw_only=True):
    command: str
    source: str = ""
    actor: str | None = ""
    requested_at: str


class PinnedText(Struct, frozen=True):
    title: str
    body: str


class Description(Struct, frozen=True, rename="camel", omit_defaults=True):
    """For the pull request from an issue's own branch."""

    title: str = ""
    body: str = ""
    updates: tuple[str, ...] = ()  # the final messages of later turns that changed files and reported no body
    last_word: str = ""  # the last such message, until it is known whether files changed


class StatusComment(Struct, frozen=True):
    """A session's announcement, which is edited in place."""

    key: str
    receipt: Receipt | None
    announcement: str
    shown: int  # a checksum of its text
    written: float  # when it was posted or last edited
    is_edited: bool = False
    is_pull_closed: bool = False  # when its text was last due


class Concern(Struct, frozen=True):
    """Something about an item that needs a person."""

    name: str
    means: str
    next: str = ""


class GiveUps(Struct, frozen=True, omit_defaults=True):
    comments: tuple[str, ...] = ()
    version: str = ""


class OpeningBudget(Struct, frozen=True, rename="camel"):
    attempts: int = 0
    gave_up: bool = False


class ThreadProgress(Struct, frozen=True, rename="camel"):
    """What became of a thread's comments, by their public ids: a portable record's `poll`."""

    seen_comments: tuple[str, ...] | None = None  # None: the thread had not been read
    comment_attempts: dict[str, int] = {}
    undelivered: tuple[str, ...] = ()
    gave_up: GiveUps = GiveUps()
    spawn: OpeningBudget = OpeningBudget()


class Entry(Struct, rename="camel", omit_defaults=True):
    """One item. Only `decide` changes it."""

    item: Item
    id: int = 0  # 0 until it is stored
    parent: int | None = None  # the issue whose session a pull request belongs to
    machines: Machines | None = None  # None until they have heard of it
    touched: float = 0

    # What follows from `machines`, for the ledger to search by.
    watched: bool = False
    active: bool = False
    needs_operator: bool = False
    concerns: tuple[Concern, ...] = ()
    wake: float | None = None  # its earliest timer
    under_way: tuple[str, ...] = ()  # the states of verification, publishing and posting, where they are not at rest

    # Its thread.
    sighted: bool = False  # it has been read whole at least once
    current: bool = False  # and was at the last read
    pruned: bool = False
    newest: Rank | None = None  # the last comment that was judged, here or on a linked pull request
    posts: dict[int, int] = {}  # by thread, how many loop has made
    imported: ThreadProgress | None = None  # until its first read
    url: str = ""  # from an imported record
    imported_link: int | None = None  # the issue that such a record names, until the first read

    # Its session.
    control: ControlRecord | None = None
    brief: str = ""  # the command whose prompt the agent has
    pinned: PinnedText | None = None
    conversation: str | None = None
    turns: int = 0
    cost: float = 0
    conversation_cost: float = 0
    agent: str = ""  # that has the conversation, if not the usual one
    status: StatusComment | None = None
    report_fault: str = ""  # why its last report was ignored
    advice: str = ""  # the final message of the last `consult`

    # Its workspace.
    first_home: str = field(default="", name="home")  # set once it has files, which a rename must not lose
    separate: bool | None = None  # of a linked pull request: it has a workspace of its own. None until that is known
    worker: Place = LOCAL
    tried_workers: tuple[str, ...] = ()  # that it has been given to since a turn was last taken
    worker_verifies: bool = False  # it has a `workspace.verify` for this repository
    subject: int = 0  # the item whose workspace the last turn had, if not its own
    merge_for: tuple[str, ...] = ()  # the keys of comments whose turn begins with a merge of the base
    work_trouble: str = ""  # why publishing last failed

    # Its pull request.
    pull: int = 0  # the number of the one from its own branch
    description: Description = Description()
    described: int = 0  # a checksum of the text that it was last given
    commit_message: str = ""  # that the agent reported, until it is used

    @property
    def ref(self) -> Ref:
        return self.item.ref

    @property
    def home(self) -> str:
        """Its own relative folder."""
        return self.first_home or f"{self.ref.repo}/{self.ref.number}"

    @property
    def is_new_to_worker(self) -> bool:
        return self.worker in self.tried_workers

    @property
    def is_current(self) -> bool:
        """The ledger has its whole thread, so that reading what changed is enough."""
        return self.watched and self.current

    @property
    def as_pinned(self) -> Item:
        """The item, with no edit made since `pin`."""
        return self.item._replace(title=self.pinned.title, body=self.pinned.body) if self.pinned else self.item

    @property
    def cells(self) -> Cells:
        return self.machines.cells if self.machines else {}

    @property
    def members(self) -> tuple[StoredMember, ...]:
        return self.machines.members if self.machines else ()


class Reason(Struct, frozen=True):
    place: str  # a rule's file and line
    why: str


class Tracked(Struct, frozen=True):
    comment: Comment
    state: str
    listing: Listing
    attempts: int = 0
    reason: Reason | None = None  # of a move that is not yet stored


class Record(Struct):
    own: Entry
    pulls: list[Entry] = []
    comments: dict[str, Tracked] = {}  # by key: those that are unresolved, and those that a decision has just resolved

    def copy(self) -> "Record":
        """One that can be changed, since all below an Entry is replaced and never altered."""
        return Record(replace(self.own), [replace(pull) for pull in self.pulls], dict(self.comments))

    @property
    def entries(self) -> list[Entry]:
        return [self.own, *self.pulls]

    def place(self, worker: Place) -> None:
        """One conversation has all its workspaces, so they stay together."""
        for entry in self.entries:
            entry.worker = worker

    def on_thread(self, number: int) -> Entry:
        return next((pull for pull in self.pulls if pull.ref.number == number), self.own)

    def with_id(self, key: int) -> Entry:
        return next((pull for pull in self.pulls if pull.id == key), self.own)

    @property
    def own_pull(self) -> Entry | None:
        return next((pull for pull in self.pulls if pull.ref.number == self.own.pull), None)

    @property
    def open_pull(self) -> Entry | None:
        """Its own, while that is open."""
        pull = self.own_pull
        return pull if pull and not pull.item.closed else None

    @property
    def with_workspaces(self) -> list[Entry]:
        return [self.own, *(pull for pull in self.pulls if pull.separate)]
