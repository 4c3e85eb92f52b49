"""Which preparations may go on, under `routing.maxConcurrentDispatches`. First come, first served."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence

from loop_machines.adapters.clock import Clock
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.jobs import Prepare, Publish, RunTurn
from loop_machines.ports.store import Queued

PATIENCE_SECONDS = 2  # after which a checkout gives its slot up, so that a hung git host delays no other repository
MAX_SLOW_CHECKOUTS = 2  # in one repository; its next ones wait without a slot


class Slots:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.began: dict[int, float] = {}  # by job

    def admit(
        self, jobs: Sequence[Queued], busy: Collection[Hashable], is_halfway: Callable[[Queued], bool], config: Config
    ) -> list[Queued]:
        """A job is halfway when it is checked out, and still to be set up."""
        now = self.clock.steady()
        preparing = [queued for queued in jobs if isinstance(queued.job, Prepare)]
        self.began = {queued.id: self.began.get(queued.id, now) for queued in preparing if queued.id in busy}
        checking_out = [queued for queued in preparing if queued.id in busy and not is_halfway(queued)]
        slow = Counter(queued.repo for queued in checking_out if now - self.began[queued.id] > PATIENCE_SECONDS)
        taken = Counter(queued.repo for queued in jobs if holds_slot(queued, config) or queued.id in self.began)
        free = config.routing.max_concurrent_dispatches - taken.total() + slow.total()
        admitted = []
        for queued in preparing:
            if queued.id in busy:
                continue
            own = config.overrides.get(queued.repo)
            is_full = own and taken[queued.repo] - slow[queued.repo] >= own.routing.max_concurrent_dispatches
            if queued.cancelled:
                admitted.append(queued)
            elif free > 0 and not is_full and (is_halfway(queued) or slow[queued.repo] < MAX_SLOW_CHECKOUTS):
                admitted.append(queued)
                free -= 1
                taken[queued.repo] += 1
        return admitted


def holds_slot(queued: Queued, config: Config) -> bool:
    """A verification is as heavy as a turn."""
    is_verifying = isinstance(queued.job, Publish) and config.of(queued.repo).workspace.verify
    return bool(is_verifying) or isinstance(queued.job, RunTurn)
