"""Comments, as any forge gives them."""

from typing import NamedTuple

from msgspec import Struct

MARKER = "<!-- the-loop:agent-comment -->"
# Comments that nobody wrote on the thread. They take the same path through the machines.
TERMINAL, CHECKS, CONFLICT, REFUSAL = "terminal", "checks", "conflict", "refusal"
UNVERIFIED = "unverified"  # the output of a `workspace.verify` that failed
WRITTEN = ("comment", "review", "inline")
# What people do beside writing. These take that path too, and the bundled rules pass each on as this event.
ACTIVITIES = {
    "push": "pushed",
    "edit": "commentEdited",
    "label": "labeled",
    "unlabel": "unlabeled",
    "assign": "assigned",
    "unassign": "unassigned",
    "verdict": "reviewed",
    "merge": "pullMerged",
}
FORK = "fork"  # what a push is about, if it went to one
FURTHER = "further"  # what failed checks are about, if others of that commit have failed before
Rank = tuple[int | float, ...]  # a comment's place in time


class CommentId(Struct, frozen=True):
    kind: str
    id: int | str
    public_id: str


class Comment(NamedTuple):
    thread: int  # the number of the item that it is on
    kind: str
    id: int | str
    public_id: str
    url: str = ""
    author: str | None = None
    author_id: int | None = None
    body: str = ""
    written: float = 0
    updated: float = 0
    bot: bool = False
    path: str = ""
    line: int | None = None
    review: int | None = None
    post: str = ""  # its key, if loop's own account posted it
    assumed: tuple[str, ...] = ()
    about: str = ""  # an activity's label or assignee, or a review's verdict
    judged_body: str | None = None  # of an authorized person's that was edited after it was resolved
    attached: tuple[str, ...] = ()  # the addresses of files that its body need not name
    # Of an inline comment.
    first_line: int | None = None  # of a range, which ends at `line`
    side: str = ""  # "old" or "new"
    hunk: str = ""
    reply_to: int | None = None  # the id of the comment that opened its thread

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def identity(self) -> CommentId:
        return CommentId(self.kind, self.id, self.public_id)

    @property
    def rank(self) -> Rank:
        """Ids order comments within one second, and an inline comment follows its review."""
        number = self.id if isinstance(self.id, int) else 0
        return (self.written, self.review, number) if self.review else (self.written, number)

    @property
    def place(self) -> str:
        if self.first_line and self.first_line != self.line:
            return f"{self.path}:{self.first_line}-{self.line}"
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def review_thread(self) -> int | str:
        """The id of the inline comment that opened it. 0 for any other kind of comment."""
        return (self.reply_to or self.id) if self.kind == "inline" else 0
