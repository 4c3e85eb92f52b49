"""Which preparations may go on, under `routing.maxConcurrentDispatches`. First come, first served."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TYPE_CHECKING

from loop_machines.adapters.clock import Clock
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.jobs import Prepare, RunTurn, is_verification
from loop_machines.ports.store import Queued

if TYPE_CHECKING:
    from loop_machines.daemon.seating import Seating

PATIENCE_SECONDS = 2  # after which a checkout gives its slot up, so that a hung git host delays no other repository
MAX_SLOW_CHECKOUTS = 2  # in one repository; its next ones wait without a slot


class Slots:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.began: dict[int, float] = {}  # by job

    def admit(
        self,
        jobs: Sequence[Queued],
        busy: Collection[Hashable],
        is_halfway: Callable[[Queued], bool],
        config: Config,
        seating: "Seating | None" = None,
    ) -> list[Queued]:
        """A job is halfway when it is checked out, and still to be set up. With workers, it needs a seat too."""
        now = self.clock.steady()
        preparing = [queued for queued in jobs if isinstance(queued.job, Prepare)]
        self.began = {queued.id: self.began.get(queued.id, now) for queued in preparing if queued.id in busy}
        checking_out = [queued for queued in preparing if queued.id in busy and not is_halfway(queued)]
        slow_jobs = {
            queued.id: queued.repo for queued in checking_out if now - self.began[queued.id] > PATIENCE_SECONDS
        }
        slow, taken = Counter(slow_jobs.values()), Counter[str]()
        for queued in jobs:
            is_preparing = queued.id in self.began and queued.id not in slow_jobs
            if is_preparing or holds_slot(queued):
                taken[queued.repo] += 1
                if seating:
                    seating.occupy(queued)
            elif seating and queued.id in slow_jobs:
                seating.lend(queued)
        free, admitted = config.most_turns - taken.total(), []
        for queued in preparing:
            if queued.id in busy:
                continue
            own = config.overrides.get(queued.repo)
            has_room = free > 0 and not (own and taken[queued.repo] >= own.most_turns)
            is_hung = slow[queued.repo] >= MAX_SLOW_CHECKOUTS and not (seating or is_halfway(queued))
            if queued.cancelled:
                admitted.append(queued)
            elif has_room and not is_hung and (not seating or seating.seat(queued)):
                admitted.append(queued)
                free -= 1
                taken[queued.repo] += 1
        return admitted


def holds_slot(queued: Queued) -> bool:
    """A verification is as heavy as a turn."""
    return is_verification(queued.job) or isinstance(queued.job, RunTurn)
