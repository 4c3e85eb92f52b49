"""Which preparations may go on, under `routing.maxConcurrentDispatches`. First come, first served."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.sqlite.outbox import Job

PATIENCE_SECONDS = 2  # after which a checkout gives its slot up, so that a hung git host delays no other repository
MAX_SLOW_CHECKOUTS = 2  # in one repository; its next ones wait without a slot


class Slots:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.began: dict[int, float] = {}  # by job

    def admit(self, jobs: Sequence[Job], busy: Collection[Hashable], halfway: Collection[int], limit: int) -> list[Job]:
        """`halfway` are checked out, and still to be set up."""
        now = self.clock.steady()
        preparing = [job for job in jobs if job.action == "prepare"]
        self.began = {job.id: self.began.get(job.id, now) for job in preparing if job.id in busy}
        checking_out = [job for job in preparing if job.id in busy and job.id not in halfway]
        slow = Counter(job.repo for job in checking_out if now - self.began[job.id] > PATIENCE_SECONDS)
        free = limit - sum(job.action == "turn" for job in jobs) - len(self.began) + slow.total()
        admitted = []
        for job in preparing:
            if job.id in busy:
                continue
            if job.cancelled:
                admitted.append(job)
            elif free > 0 and (job.id in halfway or slow[job.repo] < MAX_SLOW_CHECKOUTS):
                admitted.append(job)
                free -= 1
        return admitted
