"""Work items and comments, as any forge gives them."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

MARKER = "<!-- the-loop:agent-comment -->"
REPOSITORY = r"[A-Za-z0-9][\w.-]*/(?!\.\.?(?:[#/]|$))[\w.-]+"

# Comments that nobody wrote on the thread. They take the same path through the machines.
TERMINAL, CHECKS, CONFLICT, REFUSAL = "terminal", "checks", "conflict", "refusal"
WRITTEN = ("comment", "review", "inline")

Rank = tuple[float, ...]  # a comment's place in time


class Failure(Exception):
    """Work could not be done. The message is for the operator; `cause` is safe to post on a thread."""

    def __init__(self, message: str, cause: str = "of an error on the operator's machine") -> None:
        super().__init__(message)
        self.cause = cause


class Unavailable(Failure):
    """Worth trying again later."""


class Unsure(Unavailable):
    """A request got no clear answer, so it may have taken effect."""


class Throttled(Unavailable):
    """The forge wants writes to come more slowly, and does not say for how long."""


class Barred(Failure):
    """Work on a branch that loop never pushes to."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, cause)


class Setback(Failure):
    """Work that cannot be published as it is, which the agent may mend. `detail` is fit for the thread too."""

    def __init__(self, kind: str, cause: str, detail: str) -> None:
        super().__init__(detail, cause)
        self.kind = kind  # CONFLICT or REFUSAL


class Limited(Unavailable):
    """The forge will take no request until a known time."""

    def __init__(self, why: str, until: float) -> None:
        super().__init__(f"{why}; waiting until {iso(until)}", "the rate limit was reached")
        self.until = until


class Ref(NamedTuple):
    repo: str  # owner/name, in lower case
    number: int

    def __str__(self) -> str:
        return f"github:{self.short}"

    @property
    def short(self) -> str:
        return f"{self.repo}#{self.number}"

    @property
    def slug(self) -> str:
        return f"{self.repo.replace('/', '-')}-{self.number}"


class Item(NamedTuple):
    ref: Ref
    url: str = ""
    title: str = ""
    body: str = ""
    author: str | None = None
    author_id: int | None = None
    labels: tuple[str, ...] = ()
    closed: bool = False
    pull: bool = False
    draft: bool = False
    merged: bool = False
    updated: float = 0
    comment_count: int | None = None
    assumed: tuple[str, ...] = ()  # facts that a story takes as true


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

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def rank(self) -> Rank:
        """Ids order comments within one second, and an inline comment follows its review."""
        number = self.id if isinstance(self.id, int) else 0
        return (self.written, self.review, number) if self.review else (self.written, number)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def parse_ref(text: str) -> tuple[Ref, str, str] | None:
    """The item, the host if one is named, and the key of the comment if it is a comment's URL."""
    number = r"(?P<number>\d{1,12})"
    short = rf"(?:github:)?(?:(?P<host>[^/\s]+)/)?(?P<repo>{REPOSITORY})#{number}(?P<anchor>)"
    url = (
        rf"https?://(?P<host>[^/\s]+)/(?P<repo>{REPOSITORY})/(?:issues|pull)/{number}(?:[/?][^#]*)?(?:#(?P<anchor>.*))?"
    )
    if not (found := re.fullmatch(short, text.strip(), re.A) or re.fullmatch(url, text.strip(), re.A)):
        return None
    kinds = {"issuecomment-": "comment", "pullrequestreview-": "review", "discussion_r": "inline", "r": "inline"}
    anchor = re.fullmatch(rf"({'|'.join(kinds)})(\d+)", found["anchor"] or "")
    key = f"{kinds[anchor[1]]}:{anchor[2]}" if anchor else ""
    return Ref(found["repo"].lower(), int(found["number"])), (found["host"] or "").lower(), key


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def epoch(stamp: str) -> float:
    moment = datetime.fromisoformat(stamp)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
