"""Which worker has room for a preparation, in one tick. An item stays with the worker that it has."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from loop_machines.daemon.roll import Roll
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.happenings import Placed
from loop_machines.lifecycle.jobs import Prepare, RunTurn
from loop_machines.lifecycle.record import Place
from loop_machines.ports.store import Queued, Store
from loop_machines.ports.workers import Presence


def placed_jobs(ledger: Store, jobs: Sequence[Queued]) -> dict[int, Place]:
    """By job, the worker of each that needs the item's workspace."""
    return {each.id: ledger.items.get(each.item).worker for each in jobs if each.job.lane == "work"}


class Seating:
    def __init__(self, writer: Writer, roll: Roll, jobs: Sequence[Queued]) -> None:
        self.writer, self.roll, self.config = writer, roll, writer.policy.config
        self.entries = {each.id: writer.ledger.items.get(each.item) for each in jobs if each.job.lane == "work"}
        self.workers = {job: entry.worker for job, entry in self.entries.items()}
        self.taken = Counter[Place]()
        self.lent = Counter[tuple[Place, str]]()  # by repository, the slots of its slow checkouts

    @cached_property
    def _sessions(self) -> Counter[str]:
        return Counter(self.writer.ledger.items.count_by_worker())

    def can_run(self, queued: Queued) -> bool:
        """A job waits while its worker is away. A stop does not."""
        worker = self.workers.get(queued.id)
        is_stop = queued.cancelled and isinstance(queued.job, Prepare | RunTurn)
        return not worker or is_stop or bool(self.roll.reachable(worker))

    def occupy(self, queued: Queued) -> None:
        self.taken[self.workers.get(queued.id)] += 1

    def lend(self, queued: Queued) -> None:
        """Its git host may hang, so other repositories can have its slot. Its own would only queue behind it."""
        self.lent[self.workers.get(queued.id), queued.repo] += 1

    def seat(self, queued: Queued) -> bool:
        """Takes a slot for it, if there is one."""
        own, entry = self.workers[queued.id], self.entries[queued.id]
        candidates = self.roll.open_to(self.config, entry)
        free = [each for each in candidates if self.taken[each.name] + self.lent[each.name, queued.repo] < each.slots]
        if not free:
            return False
        chosen = min(free, key=self._load) if free[1:] else free[0]
        verifies = queued.repo in chosen.verified
        if not own:
            self._sessions[chosen.name] += 1
        if not own or verifies != entry.worker_verifies:
            self.writer.tell(queued.item, Placed(chosen.name, verifies))
        self.workers[queued.id] = chosen.name
        self.occupy(queued)
        return True

    def _load(self, worker: Presence) -> tuple[float, float]:
        """Its sessions count too, since their later turns can go nowhere else."""
        return self.taken[worker.name] / worker.slots, self._sessions[worker.name] / worker.slots
