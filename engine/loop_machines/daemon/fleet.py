"""The daemon's workers: it calls their roll, tells the machines of one that is gone, and gives out their lines."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from loop_machines.adapters.agents.detached import DetachedAgent
from loop_machines.adapters.remote.agent import LeftBehind, RemoteAgent, end_turn
from loop_machines.adapters.remote.line import Line
from loop_machines.adapters.remote.workspaces import RemoteDirectories, RemoteWorktrees
from loop_machines.adapters.workspaces.branch import Host
from loop_machines.daemon.attendance import SILENT_SECONDS, Register
from loop_machines.daemon.background import Background
from loop_machines.daemon.presence import DRAINED
from loop_machines.daemon.roll import Roll
from loop_machines.daemon.scheduler import Looking
from loop_machines.daemon.seating import Seating, placed_jobs
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.happenings import WorkerGone
from loop_machines.lifecycle.jobs import Prepare, RunTurn
from loop_machines.lifecycle.record import LOCAL, Place
from loop_machines.ports.agent import Agent, Turn
from loop_machines.ports.store import Queued
from loop_machines.ports.workers import Beat, Exchange, OutOfReach
from loop_machines.ports.workspace import Workspaces

_CALL_SECONDS = 1


class Fleet:
    def __init__(self, writer: Writer, exchange: Exchange, local: DetachedAgent, background: Background) -> None:
        self.writer, self.ledger, self.clock = writer, writer.ledger, writer.clock
        self.exchange, self.local, self.background = exchange, local, background
        self.register, self.spool = Register(self.clock), local.root / "spool"
        self.roll = Roll()  # empty until it has been called
        self._stored: Roll | None = None
        self._first_call: float | None = None
        self._next_call = 0.0
        self._unwanted: set[str] = set()  # turns, at the last call
        self._told: set[tuple[int, str]] = set()  # jobs whose item has heard that this worker is gone

    def line(self, worker: Place) -> Line:
        return Line(worker or "that it has left", self.exchange, lambda: self.roll.reachable(worker), self.spool)

    def agent(self, worker: Place) -> Agent:
        if worker == LOCAL:
            return self.local
        return (RemoteAgent if worker else LeftBehind)(self.local, self.line(worker), self._follow)

    def workspaces(self, config: Config, host: Host | None) -> Workspaces:
        """With no `host`, plain folders."""
        secrets = self.local.secrets
        return (
            RemoteWorktrees(config, secrets, host, self.line) if host else RemoteDirectories(config, secrets, self.line)
        )

    def _follow(self, turn: Turn, task: Callable[[], bool]) -> None:
        self.background.start(Looking(turn.id), task)

    def seating(self, jobs: Sequence[Queued]) -> Seating:
        return Seating(self.writer, self.roll, jobs)

    def is_in_vain(self, jobs: Sequence[Queued]) -> Callable[[Queued], bool]:
        """Whether only a person can get such a job going, so that `--once` should not wait for it."""
        seating = self.seating(jobs)
        has_settled = self._first_call is not None and self.clock.steady() - self._first_call > SILENT_SECONDS

        def is_in_vain(queued: Queued) -> bool:
            if queued.id not in seating.workers or (queued.cancelled and isinstance(queued.job, Prepare | RunTurn)):
                return False
            worker = seating.workers[queued.id]
            if self.roll.trouble:
                return bool(worker) or isinstance(queued.job, Prepare)
            if worker:
                return (queued.id, worker) in self._told and not seating.can_run(queued)
            is_unwanted = not self.roll.candidates(self.writer.policy.config, queued.repo)
            return has_settled and isinstance(queued.job, Prepare) and is_unwanted

        return is_in_vain

    def tick(self) -> None:
        if self.clock.steady() >= self._next_call:
            self.background.start("roll call", self._call_roll)

    def _call_roll(self) -> bool:
        if self._stored is None:
            self._stored = Roll.stored(self.ledger)
            shutil.rmtree(self.spool, ignore_errors=True)
            self.spool.mkdir(exist_ok=True)
        before, beats = self._stored, list[Beat]()
        awaited = {*self.ledger.items.count_by_worker(), *filter(None, self._pending().values())}
        try:
            beats = self.exchange.look([*before.members, *awaited])
        except OutOfReach as trouble:
            self.register.note_outage()
            roll = replace(before, trouble=self.local.secrets.redact(str(trouble)))
        else:
            away_seconds = self.writer.policy.config.workers.away_seconds
            roll = Roll(self.register.judge(before.members, beats, awaited, away_seconds))
        self._next_call = self.clock.steady() + _CALL_SECONDS
        self._first_call = self._first_call or self.clock.steady()
        roll = replace(roll, drained=frozenset(self.ledger.get(DRAINED, [])))
        has_changed = roll != self.roll
        if has_changed:
            self._note(roll)
        self._end_unwanted(beats)
        return self._tell_of_the_gone() or has_changed

    def _pending(self) -> dict[int, Place]:
        return placed_jobs(self.ledger, self.ledger.outbox.heads())

    def _note(self, roll: Roll) -> None:
        before, now = self.roll, self.clock.now()
        with self.ledger.transaction():
            roll.store(self.ledger)
            for name, member in roll.members.items():
                was_present = name in before.members and before.members[name].attendance == "present"
                if not roll.trouble and (member.attendance == "present") != was_present:
                    self.ledger.history.log(now, "worker.away" if was_present else "worker.present", worker=name)
        self.roll = self._stored = roll
        if roll.trouble and not before.trouble:
            self.background.on_trouble(Failure(roll.trouble))

    def _end_unwanted(self, beats: Sequence[Beat]) -> None:
        """Turns that were stopped or moved while their worker was away."""
        begun = [(beat.presence.name, turn) for beat in beats for turn in beat.presence.turns]
        heads = self.ledger.outbox.heads() if begun else []
        wanted = {each.job.id for each in heads if isinstance(each.job, RunTurn)}
        unwanted_before, self._unwanted = self._unwanted, {turn.id for _, turn in begun} - wanted
        for worker, turn in begun:
            is_left_over = turn.id in unwanted_before & self._unwanted  # one beat may be older than its end
            if is_left_over and self.roll.reachable(worker):
                self.background.start(f"end of {turn.id}", partial(self._end, worker, turn))

    def _end(self, worker: str, turn: Turn) -> bool:
        with suppress(OutOfReach):
            end_turn(self.line(worker), turn)
        return False

    def _tell_of_the_gone(self) -> bool:
        roll, config, told = self.roll, self.writer.policy.config, set[tuple[int, str]]()
        with self.ledger.transaction():
            heads = [] if roll.trouble else self.ledger.outbox.heads()
            workers, busy = placed_jobs(self.ledger, heads), self.background.busy()
            for queued in heads:
                worker = workers.get(queued.id)
                if not worker or queued.cancelled:
                    continue
                is_waiting_turn = isinstance(queued.job, Prepare) and queued.id not in busy
                has_retired = is_waiting_turn and roll.has_retired(worker, config, queued.repo)
                if has_retired or roll.is_lost(worker):
                    told.add((queued.id, worker))
                    if (queued.id, worker) not in self._told:
                        self.writer.tell(queued.item, WorkerGone(is_lost=not has_retired))
        is_news, self._told = bool(told - self._told), self._told if roll.trouble else told
        return is_news
