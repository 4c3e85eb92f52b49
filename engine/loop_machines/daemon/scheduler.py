"""Says what to do next. `tick` never waits: slow work goes to `spawn`, a thread or, in a story, a plain call."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

from loop_machines.adapters.sqlite import pruning
from loop_machines.adapters.sqlite.history import Event
from loop_machines.adapters.sqlite.outbox import REACTION, STALLED, THREAD, Job
from loop_machines.daemon.performer import Performer
from loop_machines.daemon.presence import HEARTBEAT
from loop_machines.daemon.slots import Slots
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.items import Ref

MAX_READERS = 16
PRUNE_SECONDS = 3600
_COUNTED = {"session.spawned": "spawns", "poll.comment_forwarded": "comments_forwarded"}
Task = Callable[[], None]


class Scheduler:
    def __init__(self, performer: Performer, spawn: Callable[[Task], None], wake: Task = lambda: None) -> None:
        self.performer, self.spawn, self.wake = performer, spawn, wake
        self.tools, self.writer, self.ledger = performer.tools, performer.writer, performer.ledger
        self.forge, self.clock, self.slots = self.tools.forge, self.writer.clock, Slots(self.writer.clock)
        # The ledger may be an old backup, so what it has as still to do waits until the threads have had their say.
        self.unread = self.ledger.items.with_work_by_repository()
        self.settled_for: list[str] = []  # the repositories as of the last look for ones that were taken away
        self.on_trouble: Callable[[BaseException], None] = lambda error: None
        self.timers_until: float | None = None  # `--once` fires no timer that it set itself
        self.only: Ref | None = None  # a terminal command with no daemon reads only its own item
        self.holds: Callable[[Job], bool] = lambda job: False  # jobs that this run leaves alone
        self.busy: set[Hashable] = set()
        self.resting: dict[Hashable, float] = {}  # after trouble, until when
        self.owed: dict[str, float] = {}  # repositories still to be polled, and when their cycle began
        self.errors: dict[str, str] = {}
        self.counts, self.counting = Counter[str](), threading.Lock()
        self.cycle_open, self.next_cycle, self.interval = False, self.clock.steady(), 0.0

    def count(self, event: Event) -> None:
        with self.counting:
            self.counts[_COUNTED.get(event["event"], "")] += 1

    def tick(self, polling: bool = True) -> None:
        if not polling or self.only:
            read = self.only.repo if polling and self.only else None
            self.unread = {repo: items for repo, items in self.unread.items() if repo == read}
        self._dispatch()
        if polling and self.clock.steady() >= self.next_cycle:
            self._begin_cycle()
        if polling:
            self._read()

    def outstanding(self) -> list[Job]:
        """The jobs that could run now."""
        now = self.clock.now()
        due = [job for job in self.ledger.outbox.heads() if job.not_before <= now and job.hold != STALLED]
        return [job for job in due if (job.cancelled or self._is_informed(job)) and not self.holds(job)]

    def _is_informed(self, job: Job) -> bool:
        could_repeat = job.action in ("prepare", "turn", "post") and job.item in self.unread.get(job.repo, ())
        return job.repo in self.writer.policy.config.repositories and not could_repeat

    def is_reading(self) -> bool:
        return bool(self.owed or self.busy & set(self.writer.policy.config.repositories))

    def _start(self, key: Hashable, task: Task) -> None:
        def guarded() -> None:
            try:
                task()
            except Exception as error:  # a full disk, or a defect: what was not committed is done again
                self.resting[key] = self.clock.steady() + 5
                self.on_trouble(error)
            finally:
                self.busy.discard(key)
                self.wake()

        if key not in self.busy and self.clock.steady() >= self.resting.get(key, 0):
            self.resting.pop(key, None)
            self.busy.add(key)
            self.spawn(guarded)

    def _dispatch(self) -> None:
        performer, busy = self.performer, set(self.busy)  # read first: a job may finish after the outbox is read
        jobs = self.outstanding()
        for job in [job for job in jobs if job.action == "turn"]:
            try:
                if performer.turns.advance(job):
                    self.wake()
            except Exception as error:  # one turn's trouble must not stop the others
                self.on_trouble(error)
        limit = self.writer.policy.config.routing.max_concurrent_dispatches
        local = [job for job in jobs if job.lane not in (THREAD, REACTION) and job.action not in ("prepare", "turn")]
        for job in [*self.slots.admit(jobs, busy, set(performer.preparer.halfway), limit), *local]:
            if job.id not in busy:
                self._start(job.id, partial(performer.perform, job))
        # GitHub wants writes one at a time, and reactions yield to everything else.
        writes = sorted((job for job in jobs if job.lane in (THREAD, REACTION)), key=lambda job: job.lane == REACTION)
        if writes and THREAD not in busy:
            self._start(THREAD, partial(performer.perform, writes[0]))

    def _begin_cycle(self) -> None:
        config, now = self.writer.policy.config, self.clock.now()
        self.close_cycle()
        if (step := now - self.ledger.get(HEARTBEAT, {}).get("at", now)) < -1:
            self.writer.shift_timers(step)  # the clock was set back, which must not lengthen a wait
            self.ledger.outbox.hasten()
            self.ledger.put(HEARTBEAT, self.ledger.get(HEARTBEAT) | {"at": now})
        self.interval = max(config.polling.interval_seconds, self.forge.pace())
        self.cycle_open, self.next_cycle = True, self.clock.steady() + self.interval
        self.owed = dict.fromkeys([self.only.repo] if self.only else [*self.owed, *config.repositories], now)
        self.errors = {repo: error for repo, error in self.errors.items() if repo in config.repositories}
        if self.settled_for != config.repositories and not self.only:
            self._start("removing", partial(self._end_unlisted, config.repositories))

    def _end_unlisted(self, repositories: list[str]) -> None:
        """Only once each listed name is known, since one may be a new name for a repository that seems taken away."""
        if self.ledger.items.outside(repositories):
            for repo in repositories:
                try:
                    self.forge.recognize(repo)
                except Unavailable:
                    return
                except Failure:  # its own poll reports that
                    continue
            for key in self.ledger.items.outside(repositories):
                self.writer.tell(key, [inputs.REMOVED])
        self.settled_for = repositories

    def _read(self) -> None:
        repositories = self.writer.policy.config.repositories
        for repo in dict.fromkeys([*self.owed, *(() if self.only else sorted(self.forge.backlog()))]):
            if repo not in repositories:
                self.owed.pop(repo, None)
            elif repo not in self.busy and len(self.busy & set(repositories)) < MAX_READERS:
                self._start(repo, partial(self._attend, repo, self.owed.pop(repo, None)))

    def _attend(self, repo: str, cycle_began: float | None) -> None:
        intake = self.tools.intake
        try:
            if self.only:
                self.forge.read(self.only, intake)
            else:
                try:
                    if cycle_began is not None:
                        self.forge.poll(repo, intake)
                except Unavailable:
                    with suppress(Failure):  # webhooks must get through while the lists are out
                        self.forge.drain(repo, intake)
                    raise
                try:
                    self.forge.drain(repo, intake)
                except Failure as failure:
                    if not isinstance(failure, Unavailable) or repo in self.errors:  # one item must not hold all
                        self.unread[repo] = set()
                    raise
            self.unread[repo] = set()
            if cycle_began is not None:
                self.errors.pop(repo, None)
        except Failure as failure:
            if self.errors.get(repo) != (text := self.tools.secrets.redact(f"{repo}: {failure}")):
                self.errors[repo] = text
                self.ledger.history.log(self.clock.now(), "poll.failed", detail=text)
        except (OSError, sqlite3.Error) as error:
            self.errors[repo] = f"{repo}: {error}"
            raise
        if cycle_began is not None:  # after the read, so that a `stop` is seen before a retry
            self.writer.fire_timers(repo, cycle_began if self.timers_until is None else self.timers_until)

    def close_cycle(self) -> None:
        if not self.cycle_open or self.only:
            return
        ledger, now, repositories = self.ledger, self.clock.now(), self.writer.policy.config.repositories
        with self.counting:
            counts, self.counts, self.cycle_open = self.counts, Counter(), False
        with ledger.transaction():
            seen = sum(ledger.items.count_watched(repo) for repo in repositories)
            ledger.history.log(now, "poll.cycle", items_seen=seen, **{name: counts[name] for name in _COUNTED.values()})
            at = max(now, ledger.get(HEARTBEAT, {}).get("at", now))
            ledger.put(HEARTBEAT, {"at": at, "interval": self.interval, "errors": list(self.errors.values())})
        if not 0 <= now - ledger.get("pruned", 0) < PRUNE_SECONDS:
            self._start("pruning", self.prune)

    def prune(self) -> None:
        ledger, now = self.ledger, self.clock.now()
        stale = pruning.stale_turns(ledger, now)
        for turn in stale:
            self.tools.agent.discard(turn)
        self.tools.workspaces.empty_trash(now)
        with ledger.transaction():
            pruning.forget_turns(ledger, stale)
            pruning.prune(ledger, now, self.writer.policy.config.routing.dedup_cache_size)
            ledger.put("pruned", now)
