"""Says which jobs run next. `tick` only looks, and hands all that is slow to the background."""

from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from loop_machines.daemon.background import Background
from loop_machines.daemon.poller import Poller
from loop_machines.daemon.runners import Runners
from loop_machines.daemon.slots import Slots
from loop_machines.lifecycle.jobs import REPLY, STALLED, Prepare, RunTurn, SendPost, ShowStatus
from loop_machines.lifecycle.names import ANNOUNCE_NOTICE
from loop_machines.ports.store import Queued

if TYPE_CHECKING:
    from loop_machines.daemon.fleet import Fleet

WRITING = "writing"  # the one task that writes on the forge
_WRITING_LANES = ("thread", "reaction", "status")  # a forge wants writes one at a time, so the most urgent go first


class Looking(NamedTuple):
    """The key of a look at a turn. Any other job's key is its id."""

    at: int | str  # the job, or the turn on its worker


class Scheduler:
    def __init__(self, runners: Runners, background: Background, fleet: "Fleet | None" = None) -> None:
        self.fleet = fleet
        self.runners, self.background, self.writer = runners, background, runners.tools.writer
        self.poller, self.slots = Poller(runners.tools, background), Slots(self.writer.clock)
        self.holds: Callable[[Queued], bool] = lambda queued: False  # jobs that this run leaves alone

    def tick(self, polling: bool = True) -> None:
        if not polling:
            self.poller.trust_ledger()
        if self.fleet:
            self.fleet.tick()
        self._dispatch()
        if polling:
            self.poller.tick()

    def outstanding(self) -> list[Queued]:
        """The jobs that could run now."""
        now = self.writer.clock.now()
        heads = self.writer.ledger.outbox.heads()
        posting = {each.item for each in heads if each.job.lane == "thread"}  # its announcement may not be out yet
        due = [each for each in heads if each.not_before <= now and each.hold != STALLED]
        due = [each for each in due if not (isinstance(each.job, ShowStatus) and each.item in posting)]
        return [each for each in due if (each.cancelled or self._is_informed(each)) and not self.holds(each)]

    def awaited(self) -> list[Queued]:
        """Those of them that get done with no person's help."""
        jobs = self.outstanding()
        return list(filterfalse(self.fleet.is_in_vain(jobs), jobs)) if self.fleet else jobs

    def _is_informed(self, queued: Queued) -> bool:
        if queued.repo not in self.writer.policy.config.repositories:
            return False
        could_repeat = isinstance(queued.job, Prepare | RunTurn | SendPost | ShowStatus)
        return not (could_repeat and self.poller.is_unread(queued.repo, queued.item))

    def _dispatch(self) -> None:
        busy = self.background.busy()  # read first: a job may finish after the outbox is read
        jobs = self.outstanding()
        seating = self.fleet.seating(jobs) if self.fleet else None
        if seating:
            jobs = list(filter(seating.can_run, jobs))
        is_halfway, config = self.runners.preparer.is_halfway, self.writer.policy.config
        admitted = {each.id for each in self.slots.admit(jobs, busy, is_halfway, config, seating)}
        writes = [each for each in jobs if each.job.lane in _WRITING_LANES]
        others = [each for each in jobs if each.job.lane not in _WRITING_LANES]
        for queued in others:
            key = Looking(queued.id) if isinstance(queued.job, RunTurn) else queued.id
            if key not in busy and (queued.id in admitted or not isinstance(queued.job, Prepare)):
                self.background.start(key, partial(self.runners.run, queued))
        if writes and WRITING not in busy:
            self.background.start(WRITING, partial(self.runners.run, min(writes, key=_urgency)))


def _urgency(write: Queued) -> tuple[int, int]:
    """Replies go first, and announcements after every other post."""
    name = write.job.name if isinstance(write.job, SendPost) else ""
    return _WRITING_LANES.index(write.job.lane), {REPLY: 0, ANNOUNCE_NOTICE: 2}.get(name, 1)
