"""What the daemon needs of a forge."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Protocol

from loop_machines.lifecycle.comments import Comment, CommentId
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.lifecycle.questions import Patience
from loop_machines.lifecycle.receipts import Receipt
from loop_machines.lifecycle.record import Entry


class Reading(NamedTuple):
    """An item as it now is, with comments that may be new."""

    item: Item
    comments: Sequence[Comment] = ()
    present: frozenset[str] | None = None  # after a read of the whole thread, the key of every comment on it
    closes: int | None = None  # the issue that a pull request's closing keyword names
    closes_missing: bool = False


class Listener(Protocol):
    def introduce(self, repo: str, own_login: Callable[[], str]) -> None:
        """Before anything of the repository is read. Raises Invalid if the config must say who the bot is."""

    def activities(self, repo: str) -> frozenset[str]:
        """The kinds that are worth reading."""

    def wants_only_labelled(self, repo: str) -> bool: ...

    def wants(self, item: Item) -> bool:
        """Whether the item would be watched."""

    def may_link(self, item: Item) -> bool:
        """Whether it still matters which issue a pull request closes."""

    def patience_for_checks(self, pull: Entry) -> Patience | None:
        """None if they are not to be read."""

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
    is_stale: bool = False  # the forge is out, so this is what it last said
    has_own_pull: bool = False  # loop opened the last pull request from an issue's branch
    bot: str = ""  # as `Name <email>`, if loop has an account of its own


class Post(NamedTuple):
    ref: Ref
    key: str  # hidden in it, so that it can be found again
    body: str
    receipt: Receipt | None
    under: int | str = 0  # the id of the inline comment in whose thread it goes


class Attachment(NamedTuple):
    url: str
    ref: Ref
    comment: CommentId | None = None  # that holds it, unless the item's body does


class Image(NamedTuple):
    content: bytes
    suffix: str


class Forge(Protocol):
    def poll(self, repo: str, listener: Listener) -> None:
        """Find out what has changed, and note it durably."""

    def drain(self, repo: str, listener: Listener) -> None:
        """Give the listener noted changes, the most urgent first, for a short while."""

    def backlog(self, urgent: bool = False) -> set[str]:
        """The repositories that `drain` could make progress on. With `urgent`, even if only after a short wait."""

    def read(self, ref: Ref, listener: Listener) -> None:
        """Give the listener one item, now."""

    def pace(self, live: Collection[str]) -> float:
        """The shortest interval between cycles that the rate limits allow. The `live` repositories have sessions."""

    def due(self, live: Collection[str], seconds: float) -> list[str]:
        """Those of its repositories that the cycle which now begins, and is that long, is to poll."""

    def recognize(self, repo: str) -> None:
        """If the repository is one that the ledger knows by an earlier name, move its records to this one."""

    def post(self, post: Post, sending: Callable[[], None]) -> None:
        """`sending` is called just before the request leaves."""

    def edit(self, post: Post, posted: CommentId | None) -> None:
        """Gives the post with that key a new body. It is looked for if `posted` does not say where it is."""

    def shows(self, post: Post) -> bool: ...

    def is_list_behind(self, ref: Ref) -> bool:
        """The item counts more comments than its thread lists."""

    def retract(self, repo: str, comment: CommentId) -> None:
        """Delete a post of loop's own."""

    def react(self, repo: str, comment: CommentId, reaction: str) -> None: ...

    def label(self, ref: Ref, name: str, present: bool) -> None: ...

    def origin(self, item: Item, branch: str) -> Origin:
        """`branch` is for an item that has none of its own on the forge: an issue, or a fork's pull request."""

    def open_pull(self, item: Item, origin: Origin, text: PullText) -> Item:
        """The open pull request from the item's branch, made as a draft if there is none."""

    def describe(self, pull: Ref, text: PullText) -> None:
        """What a person has edited stays."""

    def set_draft(self, pull: Ref, is_draft: bool) -> None: ...

    def find_pulls(self, repo: str, is_wanted: Callable[[str], bool]) -> list[Item]:
        """The open ones from the repository's own branches of a wanted name."""

    def follow(self, pull: Item) -> None:
        """Read it soon, though no list may bring it up."""

    def await_checks(self, pull: Ref) -> None:
        """Its checks get a new verdict, even if they have passed before or there are none."""

    def attachments(self, text: str) -> list[str]:
        """The URLs in it that are on the forge's own attachment hosts."""

    def download(self, attachment: Attachment, most_bytes: int, until: float) -> Image:
        """Raises Failure unless it is an image within those limits. `until` is on the steady clock."""
