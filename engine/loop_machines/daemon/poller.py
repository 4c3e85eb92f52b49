"""Cycles: each reads the repositories whose turn it is, fires the timers that are due, and leaves a heartbeat."""

import threading
from collections import Counter
from contextlib import suppress
from functools import partial

from loop_machines.core.problems import Invalid
from loop_machines.daemon import housekeeping
from loop_machines.daemon.background import Background
from loop_machines.daemon.bases import Bases
from loop_machines.daemon.presence import HEARTBEAT
from loop_machines.daemon.runners.tools import Tools
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.happenings import TimersDue
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import LogLine

MAX_READERS = 16
_COUNTED = {"session.spawned": "spawns", "poll.comment_forwarded": "comments_forwarded"}


class Poller:
    def __init__(self, tools: Tools, background: Background) -> None:
        self.tools, self.background, self.bases = tools, background, Bases(tools, background)
        self.writer, self.ledger, self.clock = tools.writer, tools.ledger, tools.writer.clock
        self.timers_until: float | None = None  # `--once` fires no timer that it set itself
        self.only: Ref | None = None  # a terminal command with no daemon reads only its own item
        self.owed: dict[str, float] = {}  # repositories still to be polled, and when their cycle began
        self.cycle_open, self.next_cycle, self.interval = False, self.clock.steady(), 0.0

        self._lock = threading.Lock()  # for the rest, which readers change
        self._errors: dict[str, str] = {}
        self._counts = Counter[str]()
        # The ledger may be an old backup, so what it has as still to do waits until the threads have had their say.
        self._unread = self.ledger.items.with_work_by_repository()

    def count(self, line: LogLine) -> None:
        with self._lock:
            self._counts[_COUNTED.get(line["event"], "")] += 1

    def errors(self) -> list[str]:
        repositories = self.writer.policy.config.repositories
        with self._lock:
            return [error for repo, error in self._errors.items() if repo in repositories]

    def is_unread(self, repo: str, item: int) -> bool:
        with self._lock:
            return item in self._unread.get(repo, ()) and (not self.only or repo == self.only.repo)

    def trust_ledger(self) -> None:
        """For a run that reads nothing."""
        with self._lock:
            self._unread.clear()

    def is_reading(self) -> bool:
        return bool(self.owed or self.background.busy() & set(self.writer.policy.config.repositories))

    def tick(self) -> None:
        if self.clock.steady() >= self.next_cycle:
            self._begin_cycle()
        repositories = set(self.writer.policy.config.repositories)
        reading = self.background.busy() & repositories
        for repo in dict.fromkeys([*self.owed, *(() if self.only else sorted(self.tools.backlog()))]):
            if repo not in repositories:
                self.owed.pop(repo, None)
            elif repo not in reading and len(self.background.busy() & repositories) < MAX_READERS:
                self.background.start(repo, partial(self._attend, repo, self.owed.pop(repo, None)))

    def _begin_cycle(self) -> None:
        config, now = self.writer.policy.config, self.clock.now()
        self.close_cycle()
        if housekeeping.was_clock_set_back(self.writer):
            self.background.start("clock", partial(housekeeping.follow_clock, self.writer))
        forges, live = self.tools.forges(), self.ledger.items.repositories_with_sessions()
        self.interval = max(config.polling.interval_seconds, *(forge.pace(live) for forge in forges))
        self.cycle_open, self.next_cycle = True, self.clock.steady() + self.interval
        due = [*self.owed, *(repo for forge in forges for repo in forge.due(live, self.interval))]
        self.owed = dict.fromkeys(
            [self.only.repo] if self.only else sorted(due, key=lambda repo: repo not in live), now
        )
        if not self.only and housekeeping.has_new_repositories(self.writer):
            self.background.start("removing", partial(housekeeping.end_unlisted, self.tools))

    def _attend(self, repo: str, cycle_began: float | None) -> None:
        """With no `cycle_began`, it only goes on with what earlier polls have noted."""
        try:
            self._read(repo, is_cycle=cycle_began is not None)
            if not self.only:  # after the read, which tells of a merge
                self.bases.look_if_due(repo)
        except (Failure, Invalid) as failure:
            text = self.tools.secrets.redact(f"{repo}: {failure}")
            if self._note_error(repo, text):
                self.ledger.history.log(self.clock.now(), "poll.failed", detail=text)
        except Exception as error:
            self._note_error(repo, f"{repo}: {error}")
            raise
        if cycle_began is not None:  # after the read, so that a `stop` is seen before a retry
            until = cycle_began if self.timers_until is None else self.timers_until
            for item in self.ledger.items.due(repo, until):
                self.writer.tell(item, TimersDue(until))

    def _read(self, repo: str, is_cycle: bool) -> None:
        intake = self.tools.intake
        if self.only:
            self.tools.forge(repo).read(self.only, intake)
        else:
            if is_cycle:
                self._poll(repo)
            self._drain(repo)
        with self._lock:
            self._unread.pop(repo, None)
            if is_cycle:
                self._errors.pop(repo, None)

    def _poll(self, repo: str) -> None:
        try:
            self.tools.forge(repo).poll(repo, self.tools.intake)
        except Unavailable:
            with suppress(Failure):  # webhooks must get through while the lists are out
                self.tools.forge(repo).drain(repo, self.tools.intake)
            raise

    def _drain(self, repo: str) -> None:
        try:
            self.tools.forge(repo).drain(repo, self.tools.intake)
        except Failure as failure:
            with self._lock:  # one item that stays unreadable must not hold all the others
                if not isinstance(failure, Unavailable) or repo in self._errors:
                    self._unread.pop(repo, None)
            raise

    def _note_error(self, repo: str, text: str) -> bool:
        """True if it is news."""
        with self._lock:
            is_news = self._errors.get(repo) != text
            self._errors[repo] = text
        return is_news

    def close_cycle(self) -> None:
        if self.cycle_open and not self.only:
            self.cycle_open = False
            self.background.start("heartbeat", self._beat)

    def _beat(self) -> None:
        ledger, now = self.ledger, self.clock.now()
        with self._lock:
            counts, self._counts = self._counts, Counter()
        with ledger.transaction():
            seen = sum(ledger.items.count_watched(repo) for repo in self.writer.policy.config.repositories)
            ledger.history.log(now, "poll.cycle", items_seen=seen, **{name: counts[name] for name in _COUNTED.values()})
            at = max(now, ledger.get(HEARTBEAT, {}).get("at", now))
            ledger.put(HEARTBEAT, {"at": at, "interval": self.interval, "errors": self.errors()})
        if housekeeping.is_pruning_due(self.writer):
            self.background.start("pruning", partial(housekeeping.prune, self.tools))
