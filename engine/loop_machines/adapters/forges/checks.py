"""Watches the checks of a pull request that a session owns: in each cycle while they run, and then ever less often."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import msgspec

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.reader import CHECKS
from loop_machines.lifecycle import comments
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.questions import Patience
from loop_machines.lifecycle.record import Entry
from loop_machines.ports.forge import Listener, Reading
from loop_machines.ports.store import Store

AWAITED = "awaited"  # a watch that only notes when a rule asked for a new verdict
_KEEN_SECONDS = 60  # for so long after a change, they are read in each cycle
_PENDING_SECONDS = 86400
_LONGEST_REST = 900  # from then on, the sweep's read is enough
_REST_SHARE = 0.1  # of the time for which nothing has changed

_FOLLOWED = "checks"  # remembered among the item's pages
FAILING = ("failure", "timed_out", "startup_failure", "error", "cancelled")
_PASSING = ("success", "neutral", "skipped", "warning")
_MOST_NAMED, _MOST_EXPLAINED = 20, 4
LONGEST_SUMMARY, _LONGEST_REPORT = 2000, 24_000


class Check(NamedTuple):
    """A check run or a commit status."""

    key: str  # a re-run has another
    name: str
    state: str  # empty while it runs
    summary: str
    run: int = 0  # a status has none
    has_log: bool = False
    has_annotations: bool = False


class Listing(NamedTuple):
    """One of a commit's lists of checks."""

    path: str
    within: str  # the field that holds its rows
    to_check: Callable[[Json], Check]


class _Followed(msgspec.Struct):
    sha: str
    changed: float  # when its checks last did
    checksum: int = 0
    told: dict[str, str] = {}  # the names of the failures, by key
    called_off: list[str] = []  # the keys of those that were cancelled on purpose
    has_passed: bool = False


def await_verdict(ledger: Store, ref: Ref, now: float) -> None:
    with ledger.transaction():
        ledger.inbox.watch(ref, AWAITED, now)
        ledger.inbox.watch(ref, CHECKS, now)


def follow_checks(look: "type[Look]", access: Access, ref: Ref, listener: Listener) -> None:
    ledger, entry = access.ledger, access.ledger.items.find(ref)
    patience = listener.patience_for_checks(entry) if entry and entry.watched and entry.item.pull else None
    if entry and patience:
        look(access, entry, patience).take(listener)
    elif ledger.inbox.watched_since(ref, CHECKS):
        ledger.inbox.unwatch(ref, CHECKS)
        ledger.inbox.unwatch(ref, AWAITED)


class Look(ABC):
    LISTINGS: ClassVar[tuple[Listing, ...]]

    def __init__(self, access: Access, entry: Entry, patience: Patience) -> None:
        self.access, self.client, self.ledger, self.patience = access, access.client, access.ledger, patience
        self.entry, self.pull, self.path = entry, entry.item, access.path(entry.ref.repo)
        self.inbox, self.now = access.ledger.inbox, access.client.server_now()
        self.pages = access.pages(entry.ref)
        self.awaited = self.inbox.watched_since(entry.ref, AWAITED)
        self.stored = self.inbox.page(entry.ref, _FOLLOWED)
        self.followed = self._of_head()
        self.unreadable = 0  # of the listings
        self.checks = [check for listing in self.LISTINGS for check in self._read(listing)]

    @abstractmethod
    def _url(self) -> str:
        """Where a person sees them."""

    def _report(self, check: Check, is_explained: bool) -> str | None:
        """What the agent is told of a failure. None for one that was called off on purpose."""
        return heading(check)

    def _of_head(self) -> _Followed:
        sha = self.pages.one(self.access.pull(self.pull.ref), self.access.dialect.to_pull)["sha"]
        if self.stored and self.stored["sha"] == sha:
            return msgspec.convert(self.stored, _Followed)
        self.inbox.forget_pages(self.pull.ref, "/commits/")
        return _Followed(sha, self.now)

    def _read(self, listing: Listing) -> list[Check]:
        path, size = f"{self.path}/commits/{self.followed.sha}/{listing.path}", self.access.dialect.largest_page
        try:
            walk = self.pages.walk(path, size, lambda row: list(listing.to_check(row)), listing.within)
            return [Check(*check) for page in walk for check in page.summary]
        except Refused:  # the token may be allowed one kind, or none
            self.unreadable += 1
            return []

    def take(self, listener: Listener) -> None:
        followed, ref = self.followed, self.pull.ref
        checksum = zlib.crc32(ascii(sorted(self.checks)).encode())
        if checksum != followed.checksum:
            followed.checksum, followed.changed, followed.has_passed = checksum, self.now, False
        verdict = self._failures() or self._pass()
        if msgspec.to_builtins(followed) != self.stored:
            self.pages.learnt[_FOLLOWED] = msgspec.to_builtins(followed)
        with self.ledger.transaction():
            self.pages.save()
            if self.inbox.watched_since(ref, AWAITED) != self.awaited:  # work was pushed during this look
                verdict = verdict if verdict and verdict.body else None
            else:
                self._plan_next_look()
            if verdict:
                listener.take(Reading(self.pull, [verdict]))

    def _plan_next_look(self) -> None:
        ref, still = self.pull.ref, self._still()
        if self.followed.has_passed and self.awaited:
            self.inbox.unwatch(ref, AWAITED)
        is_running = any(not check.state for check in self.checks) and still < _PENDING_SECONDS
        rest = 0 if is_running or still <= _KEEN_SECONDS else still * _REST_SHARE
        if rest > _LONGEST_REST or self.unreadable == len(self.LISTINGS):
            self.inbox.unwatch(ref, CHECKS)
        elif rest or not self.inbox.watched_since(ref, CHECKS) or self.pages.learnt:
            self.inbox.watch(ref, CHECKS, self.now + rest)

    def _still(self) -> float:
        return self.now - max(self.followed.changed, self.awaited or 0)

    def _pass(self) -> Comment | None:
        """A rule that awaits it gets one for no checks too, but none for checks that cannot be seen."""
        followed = self.followed
        if self.awaited:
            followed.has_passed = False
        passed = {check.name for check in self.checks if check.state in _PASSING}
        counted = [check for check in self.checks if not (check.key in followed.called_off and check.name in passed)]
        is_green = all(check.state in _PASSING for check in counted)
        is_known = not self.unreadable if self.awaited else bool(counted)
        if followed.has_passed or not (is_green and is_known):
            return None
        if self._still() < (self.patience.with_checks if counted else self.patience.without_checks):
            return None
        followed.has_passed = True
        return self._verdict(f"-passed-{self.now:.0f}", "")

    def _failures(self) -> Comment | None:
        """Those that are new, whatever else still runs."""
        followed, reports, failed = self.followed, list[str](), dict[str, str]()
        for check in self.checks:
            if check.state not in FAILING or check.key in followed.told or check.key in followed.called_off:
                continue
            report = self._report(check, is_explained=len(reports) < _MOST_EXPLAINED)
            if report is None:
                followed.called_off.append(check.key)
            else:
                failed[check.key] = check.name
                reports.append(report)
        if not failed:
            return None
        is_further = bool(followed.told) and set(followed.told.values()).isdisjoint(failed.values())
        followed.told |= failed
        if not self.stored and self._was_told_by_commit():
            return None
        share = _LONGEST_REPORT // min(len(reports), _MOST_NAMED)
        body = "\n\n".join(_within(report, share) for report in reports[:_MOST_NAMED])
        verdict = self._verdict(f"-{zlib.crc32(ascii(sorted(failed)).encode()):x}", body)
        return verdict._replace(about=comments.FURTHER if is_further else "")

    def _was_told_by_commit(self) -> bool:
        """0.1.0 named a failure by its commit alone."""
        owner, key = self.ledger.items.owner(self.entry), self._verdict("", "").key
        return key in self.ledger.comments.among(owner.id, [key])

    def _verdict(self, suffix: str, body: str) -> Comment:
        pull, sha = self.pull, self.followed.sha
        name, url = f"{pull.ref.number}-{sha}{suffix}", self._url()
        public_id = f"{comments.CHECKS}:{name}"
        return Comment(
            pull.ref.number, comments.CHECKS, name, public_id, url, body=body, written=self.now, updated=self.now
        )


def heading(check: Check) -> str:
    state = "cancelled, as one that runs out of time is" if check.state == "cancelled" else check.state
    return f"{check.name}: {state}. {check.summary}".strip()


def _within(report: str, length: int) -> str:
    """Its middle goes, since the name is at its start and the error at its end."""
    return report if len(report) <= length else f"{report[: length // 3]}\n…\n{report[-2 * length // 3 :]}"
