"""The real daemon on one thread and a virtual clock, with the promises of invariants.yaml watching."""

from collections.abc import Callable

from loop_machines import __version__
from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.secrets import Secrets
from loop_machines.check.observer import Observer, Recollection
from loop_machines.check.promises import Invariant, Promises, promises_of
from loop_machines.daemon.activation import activate, note_version
from loop_machines.daemon.background import Background, Task
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.runners import Runners
from loop_machines.daemon.runners.tools import Tools
from loop_machines.daemon.scheduler import Scheduler
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.decide import Decision
from loop_machines.lifecycle.events import Logged, RuleFired, Stepped
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.jobs import Prepare, Publish, PublishingStep, RunCommand, SendPost, ShowStatus, Writing
from loop_machines.lifecycle.policy import Policy
from loop_machines.ports.forge import Forge
from loop_machines.ports.store import Queued, Store
from loop_machines.story.embedded import EmbeddedAgent, EmbeddedWorkspaces

_MAX_TICKS = 5000


class Harness:
    def __init__(
        self,
        ledger: Store,
        policy: Policy,
        clock: VirtualClock,
        forge: Callable[[], Forge],
        agent: EmbeddedAgent,
        promises: Promises | None = None,
        writing: type[Writer] = Writer,
    ) -> None:
        self.ledger, self.policy, self.clock, self.make_forge, self.agent = ledger, policy, clock, forge, agent
        self.workspaces, self.version = EmbeddedWorkspaces(), __version__
        self.promises, self.writing = promises or promises_of(policy.rulebook), writing
        self.memory: dict[int, Recollection] = {}
        self.broken: dict[Invariant, None] = {}
        self.unhandled: list[str] = []
        self.decisions: list[RuleFired] = []
        self.posts: list[str] = []  # the names of the replies and notices that were decided
        self.ran: list[list[str]] = []
        self.preparing_waits = self.publishing_waits = self.posting_waits = False
        self.commands_wait = self.commands_fail = False
        self.restart()

    def restart(self) -> None:
        """Only the ledger and the world outlive it."""
        self.writer = writer = self.writing(self.ledger, self.policy, self.clock)
        writer.on_decision = self._observe
        self.intake, self.forge = Intake(writer), self.make_forge()
        tools = Tools(
            self.intake,
            forge=lambda repo: self.forge,
            agents=lambda worker: self.agent,
            workspaces=lambda repo: self.workspaces,
            run=self._run,
            secrets=Secrets(),
        )
        self.tools, background = tools, Background(self.clock, _call, self._wake)
        self.scheduler = Scheduler(Runners(tools), background)
        self.poller = self.scheduler.poller
        background.on_trouble, self.ledger.history.on_event = _raise, self.poller.count
        self.scheduler.holds = self._holds
        self.reconfigure(self.policy)
        note_version(writer, self.version)
        writer.broadcast("restarted")
        self.ledger.outbox.hasten()

    def reconfigure(self, policy: Policy) -> None:
        self.policy, self.observer = policy, Observer(policy.rulebook.program, self.promises, policy.limits)
        activate(self.writer, policy)

    def cycle(self) -> None:
        """One poll, and all the work that can follow from it without time passing."""
        self.poller.next_cycle = self.clock.steady()
        self.settle()
        self.poller.close_cycle()

    def settle(self) -> None:
        for _ in range(_MAX_TICKS):
            self.progressed = False
            self.scheduler.tick()
            self.poller.next_cycle = float("inf")
            if not self.progressed:
                return self._judge_rest()
        raise Failure(f"the machines did not come to rest in {_MAX_TICKS} ticks")

    def wait(self, seconds: float) -> None:
        """Timers fire in their order, each at its own time."""
        until = self.clock.now() + seconds
        for _ in range(_MAX_TICKS):
            wake = self.ledger.items.next_wake()
            self.clock.sleep(max(0, min(until, wake or until) - self.clock.now()))
            self.cycle()
            if not wake or wake > until:
                return
        raise Failure(f"more than {_MAX_TICKS} timers fired in one wait")

    def _run(self, argv: list[str], ref: Ref) -> None:
        self.ran.append(argv)
        if self.commands_fail:
            raise Failure("the story says so", "a local command failed")

    def _holds(self, queued: Queued) -> bool:
        if isinstance(queued.job, RunCommand):
            return self.commands_wait and bool(queued.job.machine)
        if isinstance(queued.job, Prepare):
            return self.preparing_waits and not queued.cancelled
        if isinstance(queued.job, Writing):
            return self.posting_waits
        return self.publishing_waits and isinstance(queued.job, Publish | PublishingStep)

    def _wake(self) -> None:
        self.progressed = True

    def _observe(self, decision: Decision) -> None:
        item = decision.record.own.id
        self.posts += [job.name for job in decision.jobs if isinstance(job, SendPost)]
        for event in decision.events:
            if isinstance(event, RuleFired):
                self.decisions.append(event)
            elif isinstance(event, Stepped):
                memory = self.memory.setdefault(item, Recollection())
                self.broken |= dict.fromkeys(self.observer.observe(memory, event))
            elif isinstance(event, Logged) and event.name == "machine.unhandled":
                self.unhandled.append(event.fields["detail"])

    def unmet(self, item: int) -> list[Invariant]:
        given = self.policy.given(self.ledger.items.get(item).item, 0)
        return self.observer.unmet(self.memory.get(item, Recollection()), given)

    def _judge_rest(self) -> None:
        working = {job.item for job in self.ledger.outbox.heads() if not isinstance(job.job, ShowStatus)}
        for item in self.memory.keys() - working:
            if self.ledger.items.get(item).wake is None:
                self.broken |= dict.fromkeys(self.unmet(item))


def _raise(error: BaseException) -> None:
    raise error


def _call(task: Task) -> None:
    task()
