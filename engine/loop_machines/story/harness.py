"""The real daemon on one thread and a virtual clock, with the promises of invariants.yaml watching."""

from collections.abc import Callable, Sequence

from loop_machines import __version__
from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.history import Decision
from loop_machines.adapters.sqlite.outbox import Job
from loop_machines.check.observer import Observer, Recollection
from loop_machines.check.promises import Invariant, Promises
from loop_machines.core.interpreter import Given, Input, Outcome
from loop_machines.daemon.activation import activate, note_version
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.performer import Performer
from loop_machines.daemon.scheduler import Scheduler
from loop_machines.daemon.tools import Tools
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.inputs import PUBLISHING_OUTCOMES
from loop_machines.lifecycle.policy import Policy
from loop_machines.ports.forge import Forge
from loop_machines.story.embedded import EmbeddedAgent, EmbeddedWorkspaces

_MAX_TICKS = 5000


class Harness:
    def __init__(
        self,
        ledger: Ledger,
        policy: Policy,
        clock: VirtualClock,
        forge: Callable[[], Forge],
        agent: EmbeddedAgent,
        observer: Observer | None = None,
    ) -> None:
        self.ledger, self.policy, self.clock, self.make_forge, self.agent = ledger, policy, clock, forge, agent
        self.workspaces, self.version = EmbeddedWorkspaces(), __version__
        self.observer = observer or Observer(Promises(policy.rulebook), policy.limits)
        self.memory: dict[int, Recollection] = {}
        self.broken: dict[Invariant, None] = {}
        self.decisions: list[Decision] = []
        self.ran: list[list[str]] = []
        self.preparing_waits = self.publishing_waits = False
        self.restart()

    def restart(self) -> None:
        """Only the ledger and the world outlive it."""
        self.writer = writer = Writer(self.ledger, self.policy, self.clock)
        writer.on_step, writer.on_decisions = self._observe, lambda ref, decisions: self.decisions.extend(decisions)
        self.intake, self.forge = Intake(writer), self.make_forge()
        tools = Tools(
            self.intake, self.forge, self.agent, self.workspaces, lambda argv, ref: self.ran.append(argv), Secrets()
        )
        self.performer = Performer(tools)
        self.scheduler = Scheduler(self.performer, lambda task: task(), self._wake)
        self.scheduler.on_trouble, self.ledger.history.on_event = _raise, self.scheduler.count
        self.scheduler.holds = self._holds
        activate(writer, self.policy)
        note_version(writer, self.version)
        writer.broadcast("restarted")
        self.ledger.outbox.hasten()

    def cycle(self) -> None:
        """One poll, and all the work that can follow from it without time passing."""
        self.scheduler.next_cycle = self.clock.steady()
        self.settle()
        self.scheduler.close_cycle()

    def settle(self) -> None:
        for _ in range(_MAX_TICKS):
            self.progressed = False
            self.scheduler.tick()
            self.scheduler.next_cycle = float("inf")
            if not self.progressed:
                return self._judge_rest()
        raise Failure(f"the machines did not come to rest in {_MAX_TICKS} ticks")

    def wait(self, seconds: float) -> None:
        """Timers fire in their order, each at its own time."""
        until = self.clock.now() + seconds
        for _ in range(_MAX_TICKS):
            wake = self.ledger.database.value("SELECT min(wake) FROM items")
            self.clock.sleep(max(0, min(until, wake or until) - self.clock.now()))
            self.cycle()
            if not wake or wake > until:
                return
        raise Failure(f"more than {_MAX_TICKS} timers fired in one wait")

    def _holds(self, job: Job) -> bool:
        if job.action == "prepare":
            return self.preparing_waits and not job.cancelled
        return self.publishing_waits and job.action in PUBLISHING_OUTCOMES

    def _wake(self) -> None:
        self.progressed = True

    def _observe(self, item: int, said: Sequence[Input], given: Given, outcome: Outcome) -> None:
        self.memory[item], broken = self.observer.observe(
            self.memory.get(item) or self.observer.begin(), said, given, outcome
        )
        self.broken |= dict.fromkeys(broken)

    def _judge_rest(self) -> None:
        working = {job.item for job in self.ledger.outbox.heads()}
        for item, memory in self.memory.items():
            entry = self.ledger.items.get(item)
            if item not in working and not self.observer.timers(snapshot := self.writer.snapshot(entry)):
                self.broken |= dict.fromkeys(self.observer.at_rest(memory, snapshot, self.policy.given(entry.item, 0)))


def _raise(error: BaseException) -> None:
    raise error
