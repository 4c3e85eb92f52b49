"""The site, and what people do on it."""

from __future__ import annotations

import itertools
import re
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from loop_machines.adapters.clock import Clock
from tests.support.standin.model import (
    REACTIONS,
    App,
    Comment,
    Event,
    Fault,
    Grant,
    Item,
    Json,
    Push,
    Reply,
    Request,
    error,
    iso,
    number_of,
)


class Site:
    """The site. Hold `lock` to make several actions appear to the client at once."""

    def __init__(self, latency: float = 0.0, token: str = "test-token", login: str = "maintainer", clock=None) -> None:
        self.clock = clock or Clock()
        self.clone_url, self.default_branch = None, "main"
        self.clone_urls: dict[str, str] = {}  # by repository, where it is not `clone_url`
        self.labels: set[str] = set()
        self.checks: dict[str, list[Json]] = defaultdict(list)  # by commit
        self.files: dict[str, Reply] = {}  # by path, what is served beside the API
        self.downloads: list[tuple[str, str]] = []  # each such request's path, and its authorization
        self.signed: dict[str, str] = {}  # by an attachment's URL, the one that a rendered body has
        self.app: App | None = None
        self.grants: dict[str, Grant] = {}  # by token
        self.app_permissions = dict.fromkeys(["issues", "pull_requests", "contents", "workflows"], "write")
        self.renamed: dict[str, str] = {}  # old name to new
        self.repository_ids: dict[str, int] = {}
        self.vanished: set[str] = set()
        self.hangs: dict[str, threading.Event] = {}  # a matching request waits for the event
        self.keeps_documents = False
        self.latency, self.token, self.login = latency, token, login
        self.secret = "test-secret"  # signs webhook deliveries
        self.clock_offset = 0.0  # added to new content's timestamps, not to the Date header
        self.permissions = {login.lower(): "admin"}  # by lower-case login; others have "read"
        self.requests: list[Request] = []
        self.unknown: list[str] = []
        self.charged = 0
        self.lock = threading.RLock()
        self._ids = itertools.count(3_000_000_001)  # beyond 32 bits, like real ids
        self._items: dict[str, list[Item]] = defaultdict(list)
        self._nodes: dict[int, Item | Comment] = {}
        self._reactions: dict[int, list[str]] = {}
        self.counts_hidden = False  # an item's count of comments has those that lists hide
        self._hidden: dict[Comment, float] = {}
        self._faults: list[Fault] = []
        self._listings: dict[Any, list[Any]] = {}  # repository-wide results, valid until the next write
        self._users: dict[str, Json] = {}
        self.rate_limit(1_000_000)

    # People on the site

    def issue(
        self,
        repo: str,
        author: str | None,
        labels: Iterable[str] = (),
        title: str = "Something is broken",
        body: str = "Steps to reproduce.",
    ) -> Item:
        return self._open(repo, author, labels, title, body, None)

    def pull(
        self,
        repo: str,
        author: str | None,
        labels: Iterable[str] = (),
        body: str = "A change.",
        branch: str = "topic",
        title: str = "Change something",
    ) -> Item:
        return self._open(repo, author, labels, title, body, branch)

    def comment(self, item: Item, author: str | None, body: str) -> Comment:
        """`author=None` is a deleted account, served as a null user."""
        return self._write(item, "comment", author, body)

    def review(self, pull: Item, author: str | None, body: str, state: str = "COMMENTED") -> Comment:
        """A PENDING review is listed only for its author and bumps nothing until `submit`."""
        return self._write(pull, "review", author, body, state=state)

    def review_comment(
        self,
        pull: Item,
        author: str | None,
        body: str,
        path: str = "README.md",
        line: int = 1,
        review: Comment | None = None,
    ) -> Comment:
        """Without `review`, the comment gets an empty review of its own, as on GitHub."""
        with self.lock:
            parent = review or self.review(pull, author, "")
            comment = self._write(pull, "review_comment", author, body, path=path, line=line, review=parent)
            if review is None:
                del pull.bumps[-2]  # one action, one bump, so that `hide` can take it back
            return comment

    def submit(self, review: Comment, state: str = "COMMENTED") -> None:
        """Publish a pending review; it and its inline comments keep their ids and created_at."""
        with self.lock:
            review.state, now = state, self._bump(review.item, review)
            for comment in review.item.comments:
                if review in (comment, comment.review):
                    comment.updated_at = now

    def edit(self, comment: Comment, body: str) -> None:
        with self.lock:
            now = self._bump(comment.item, comment)
            comment.body = body
            if comment.kind != "review":  # a review exposes only its submission time
                comment.updated_at = now

    def delete(self, comment: Comment) -> None:
        with self.lock:
            comment.item.comments.remove(comment)
            del self._nodes[comment.id]
            self._bump(comment.item)

    def label(self, item: Item, name: str, actor: str | None) -> None:
        with self.lock:
            if name not in item.labels:
                item.labels.append(name)
                self._record(item, "labeled", actor, name)

    def unlabel(self, item: Item, name: str, actor: str | None) -> None:
        with self.lock:
            item.labels.remove(name)
            self._record(item, "unlabeled", actor, name)

    def close(self, item: Item, actor: str | None, merged: bool = False) -> None:
        with self.lock:
            if merged:
                self._record(item, "merged", actor)
            item.state, item.merged, item.closed_by = "closed", merged, actor
            item.closed_at = self._record(item, "closed", actor)

    def reopen(self, item: Item, actor: str | None) -> None:
        with self.lock:
            item.state, item.closed_at = "open", None
            self._record(item, "reopened", actor)

    def assign(self, item: Item, login: str, actor: str | None) -> None:
        with self.lock:
            item.assignees.append(login)
            self._record(item, "assigned", actor, assignee=login)

    def unassign(self, item: Item, login: str, actor: str | None) -> None:
        with self.lock:
            item.assignees.remove(login)
            self._record(item, "unassigned", actor, assignee=login)

    def push(self, pull: Item, actor: str | None = "maintainer", head: str = "") -> None:
        with self.lock:
            before = pull.sha
            pull.commits, pull.head = pull.commits + 1, head
            pull.pushes.append(Push(before, pull.sha, actor, self._bump(pull)))

    def check(
        self, pull: Item, name: str, conclusion: str | None, summary: str = "", log: str = "", notes: Iterable[str] = ()
    ) -> None:
        """Sets a check run on the head commit. With no conclusion it is still running; after one, this is a re-run."""
        with self.lock:
            before = next((each for each in self.checks[pull.sha] if each["name"] == name), None)
            key = before["id"] if before and not before["conclusion"] else next(self._ids)
            run = {"id": key, "name": name, "conclusion": conclusion, "summary": summary, "log": log, "notes": notes}
            self.checks[pull.sha] = [*(each for each in self.checks[pull.sha] if each is not before), run]

    def reply(self, comment: Comment, author: str | None, body: str, via_api: bool = False) -> Comment:
        """In an inline comment's thread."""
        with self.lock:
            made = self.review_comment(comment.item, author, body, comment.path, comment.line)
            made.parent, made.via_api = comment.parent or comment, via_api
            return made

    def attach(self, content: bytes, content_type: str = "image/png") -> str:
        """Returns its URL."""
        path = f"/user-attachments/assets/{uuid.uuid4()}"
        self.files[path] = 200, content, {"content-type": content_type}
        return self.url + path

    def describe(self, item: Item, body: str) -> None:
        with self.lock:
            item.body = body
            self._bump(item)

    def remove(self, item: Item, to: str = "deleted") -> None:
        with self.lock:
            item.gone = to
            self._listings.clear()

    def rename(self, old: str, new: str) -> None:
        with self.lock:
            self.renamed[old], self.repository_ids[new] = new, number_of(old)
            self._items[new] = self._items.pop(old, [])
            for item in self._items[new]:
                item.repo = new

    def replace_account(self, login: str) -> None:
        """Someone else claims a freed login."""
        self._users[login] = self._users[login] | {"id": 1}

    def hide(self, comment: Comment, seconds: float) -> None:
        """Replica lag: keep a comment, and the bump it caused, out of listings for a while."""
        with self.lock:
            self._hidden[comment] = self.clock.steady() + seconds
            self._set_hidden(comment, True)

    # Observation and faults

    def posted(self, item: Item) -> list[Comment]:
        """Comments that the client wrote through the API."""
        with self.lock:
            return [comment for comment in item.comments if comment.via_api]

    def reactions(self, target: Item | Comment) -> list[str]:
        with self.lock:
            return list(self._reactions.get(target.id, ()))

    def reset_counts(self) -> None:
        with self.lock:
            self.requests, self.unknown, self.charged = [], [], 0

    def rate_limit(self, remaining: int, reset_in: float = 3600) -> None:
        """Allow `remaining` more charged requests, then answer 403 until the window resets."""
        with self.lock:
            self.remaining, self._limit = remaining, max(remaining, 5000)
            self._reset_at = int(self.clock.now() + reset_in + 0.999)

    def fail(
        self,
        match: str,
        status: int,
        times: int = 1,
        headers: Mapping[str, str] | None = None,
        body: Any = None,
        after_effect: bool = False,
        skip: int = 0,
    ) -> None:
        """Answer `times` requests whose "METHOD path?query" matches with an error.

        The first `skip` matches pass. `after_effect` performs the request before failing it.
        A str or bytes `body` is sent as it is; anything else as JSON.
        """
        reply = status, error(status)[1] if body is None else body, dict(headers or {})
        with self.lock:
            self._faults.append(Fault(re.compile(match), times, reply, after_effect, skip))

    def clear_faults(self) -> None:
        with self.lock:
            self._faults.clear()

    # State

    def _now(self) -> int:
        return int(self.clock.now() + self.clock_offset)

    def _open(
        self, repo: str, author: str | None, labels: Iterable[str], title: str, body: str, branch: str | None
    ) -> Item:
        with self.lock:
            items, now = self._items[repo.lower()], self._now()
            item = Item(
                items[0].repo if items else repo, len(items) + 1, next(self._ids), author, title, body, now, now, branch
            )
            items.append(item)
            self._nodes[item.id] = item
            self._bump(item)
            for name in labels:
                self.label(item, name, author)
            return item

    def _write(self, item: Item, kind: str, author: str | None, body: str, **extra: Any) -> Comment:
        with self.lock:
            now = self._now()
            comment = Comment(item, kind, next(self._ids), author, body, now, now, **extra)
            item.comments.append(comment)
            self._nodes[comment.id] = comment
            if not comment.pending:
                self._bump(item, comment)
            return comment

    def _record(self, item: Item, name: str, actor: str | None, label: str = "", assignee: str = "") -> int:
        now = self._bump(item)
        item.events.append(Event(item, next(self._ids), name, actor, now, label, assignee))
        return now

    def _bump(self, item: Item, cause: Comment | None = None) -> int:
        now = self._now()
        item.bumps.append((now, cause))
        if not (cause and cause.hidden):
            item.updated_at = max(item.updated_at, now)
        self._listings.clear()
        return now

    def _set_hidden(self, comment: Comment, hidden: bool) -> None:
        comment.hidden = hidden
        comment.item.updated_at = max(at for at, cause in comment.item.bumps if not (cause and cause.hidden))
        self._listings.clear()

    def _count(self, item: Item) -> int:
        return sum(c.kind == "comment" and (self.counts_hidden or not c.hidden) for c in item.comments)

    def _visible(self, item: Item, kind: str) -> list[Comment]:
        if kind == "comment":
            return [c for c in item.comments if c.kind == kind and not c.hidden]
        return [
            c
            for c in item.comments
            if c.kind == kind and not c.hidden and (not c.pending or (kind == "review" and c.author == self.login))
        ]

    def _react(self, target: Item | Comment, content: str) -> Reply:
        if content not in REACTIONS:
            return error(422, "Validation Failed")
        present = self._reactions.setdefault(target.id, [])
        status = 200 if content in present else 201
        if status == 201:
            present.append(content)
        return (
            status,
            {
                "id": number_of(f"{target.id}{content}"),
                "node_id": f"REA_{target.id}",
                "content": content,
                "user": self._user(self.login),
                "created_at": iso(self._now()),
            },
            {},
        )
