"""What the site holds."""

from __future__ import annotations

import hashlib
import re
import time
import zlib
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NamedTuple

Json = dict[str, Any]
Reply = tuple[int, Any, dict[str, str]]

REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")
_NODE_PREFIX = {"comment": "IC", "review": "PRR", "review_comment": "PRRC"}


@dataclass(eq=False)
class Item:
    """An issue or a pull request. Times are whole seconds since the epoch."""

    repo: str
    number: int
    id: int
    author: str | None
    title: str
    body: str
    created_at: int
    updated_at: int
    branch: str | None = None
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list, repr=False)
    state: str = "open"
    base: str = "main"
    merged: bool = False
    draft: bool = False
    fork: bool = False
    commits: int = 0
    head: str = ""  # a real commit, in place of a made-up one
    gone: str = ""  # "deleted", or the repository that it was transferred to
    closed_at: int | None = None
    closed_by: str | None = None
    comments: list[Comment] = field(default_factory=list, repr=False)  # all three kinds
    events: list[Event] = field(default_factory=list, repr=False)
    bumps: list[tuple[int, Comment | None]] = field(default_factory=list, repr=False)

    @property
    def sha(self) -> str:
        return self.head or hashlib.sha1(f"{self.node_id}{self.commits}".encode()).hexdigest()

    @property
    def is_pull(self) -> bool:
        return self.branch is not None

    @property
    def node_id(self) -> str:
        return f"{'PR' if self.is_pull else 'I'}_kwDOAAAB{self.id}"


@dataclass(eq=False)
class Comment:
    """A conversation comment, a review or an inline review comment, by `kind`."""

    item: Item = field(repr=False)
    kind: str
    id: int
    author: str | None
    body: str
    created_at: int
    updated_at: int
    state: str = ""
    path: str = ""
    line: int = 0
    review: Comment | None = field(default=None, repr=False)
    parent: Comment | None = field(default=None, repr=False)  # that opened its review thread
    via_api: bool = False
    hidden: bool = False

    @property
    def node_id(self) -> str:
        return f"{_NODE_PREFIX[self.kind]}_kwDOAAAB{self.id}"

    @property
    def pending(self) -> bool:
        return (self.review or self).state == "PENDING"


@dataclass(eq=False)
class Event:
    """A label or state change in an item's history."""

    item: Item = field(repr=False)
    id: int
    name: str
    actor: str | None
    created_at: int
    label: str = ""
    assignee: str = ""


class Push(NamedTuple):
    before: str
    after: str
    actor: str | None
    at: int


class App(NamedTuple):
    id: str
    public_key: str
    owners: list[str]  # where it is installed
    slug: str = "helper"


class Grant(NamedTuple):
    owner: str
    expires: int


class Request(NamedTuple):
    method: str
    path: str  # with its query string
    status: int
    bytes: int  # of the response body
    time: float
    sent: Any = None
    answered: Any = None  # only when the site keeps documents


@dataclass
class Fault:
    match: re.Pattern[str]
    times: int
    reply: Reply
    after_effect: bool
    skip: int


def iso(seconds: int | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def number_of(name: str) -> int:
    return zlib.crc32(name.lower().encode())


def error(status: int, message: str = "") -> Reply:
    return (
        status,
        {
            "message": message or HTTPStatus(status).phrase,
            "status": str(status),
            "documentation_url": "https://docs.github.com/rest",
        },
        {},
    )
