"""What every kind of job is performed with."""

from collections.abc import Callable
from dataclasses import dataclass

from loop_machines.adapters.secrets import Secrets
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.record import Entry, Place, Record
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Agent, Turn
from loop_machines.ports.forge import Forge
from loop_machines.ports.store import Queued, Store
from loop_machines.ports.workspace import Workspace, Workspaces


@dataclass(frozen=True)
class Tools:
    intake: Intake
    forge: Callable[[str], Forge]  # of a repository; several may share one
    agents: Callable[[Place], Agent]
    workspaces: Callable[[str], Workspaces]  # of a repository
    run: Callable[[list[str], Ref], None]
    secrets: Secrets

    @property
    def writer(self) -> Writer:
        return self.intake.writer

    @property
    def ledger(self) -> Store:
        return self.intake.ledger

    def agent_of(self, entry: Entry) -> Agent:
        return self.agents(entry.worker)

    def forges(self) -> set[Forge]:
        return set(map(self.forge, self.writer.policy.config.repositories))

    def backlog(self, urgent: bool = False) -> set[str]:
        return {repo for forge in self.forges() for repo in forge.backlog(urgent)}

    def record_of(self, queued: Queued) -> Record:
        with self.ledger.transaction():
            return self.ledger.records.load(self.ledger.items.get(queued.item))

    def adopt(self, pull: Item, issue: Entry) -> None:
        with self.ledger.transaction():
            self.intake.adopt(pull, issue.id)
            self.forge(pull.ref.repo).follow(pull)

    def result_of(self, outcome: str, failure: Failure) -> Result:
        return Result(outcome, cause=self.secrets.redact(failure.cause), detail=self.secrets.redact(str(failure)))


def workspace_of(entry: Entry) -> Workspace:
    return Workspace(entry.as_pinned, entry.home, entry.worker)


def turn_of(entry: Entry, job: RunTurn) -> Turn:
    return Turn(job.id, entry.ref, entry.home, job.conversation, job.checkout or entry.home, job.agent)
