"""The jobs whose success no bundled machine waits for."""

from functools import partial

from loop_machines.daemon.runners.tools import Tools, workspace_of
from loop_machines.lifecycle.failures import Failure, Unavailable, file_errors_as_failures
from loop_machines.lifecycle.happenings import ActionFailed, CommandRan, Placed
from loop_machines.lifecycle.jobs import AwaitChecks, RunCommand
from loop_machines.lifecycle.results import Result
from loop_machines.ports.store import Queued

_LOOK_AGAIN_SECONDS = 60


class Chores:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger

    def release(self, queued: Queued) -> None:
        """One workspace's trouble keeps no other back."""
        failures = []
        for entry in self.tools.record_of(queued).with_workspaces:
            try:
                with file_errors_as_failures():
                    self.tools.workspaces(queued.repo).release(workspace_of(entry))
                    self.tools.agent_of(entry).forget(entry.home)
            except Failure as failure:
                failures.append(failure)
        if failures:
            self._report(queued, "release", failures[0])
        elif self.ledger.items.get(queued.item).worker:
            self.tools.writer.finish(queued, Placed(None))
        else:
            self.ledger.outbox.remove(queued)

    def write_off(self, queued: Queued) -> None:
        for entry in self.tools.record_of(queued).with_workspaces:
            self.tools.workspaces(queued.repo).write_off(workspace_of(entry))
        self.ledger.outbox.remove(queued)

    def run_command(self, queued: Queued, job: RunCommand) -> None:
        try:
            with file_errors_as_failures():
                self.tools.run(job.argv, self.ledger.items.get(queued.item).ref)
        except Failure as failure:
            result = self.tools.result_of("runFailed", failure)
            self.tools.writer.finish(
                queued, CommandRan(job.machine, result) if job.machine else ActionFailed("run", result)
            )
        else:
            if job.machine:
                self.tools.writer.finish(queued, CommandRan(job.machine, Result("runSucceeded")))
            else:
                self.ledger.outbox.remove(queued)

    def await_checks(self, queued: Queued, job: AwaitChecks) -> None:
        self.tools.forge(queued.repo).await_checks(self.ledger.items.get(queued.item).ref.beside(job.pull))
        self.ledger.outbox.remove(queued)

    def find_pulls(self, queued: Queued) -> None:
        entry = self.ledger.items.get(queued.item)
        is_own = partial(self.tools.workspaces(queued.repo).owns, workspace_of(entry))
        try:
            pulls = [] if entry.item.pull else self.tools.forge(queued.repo).find_pulls(queued.repo, is_own)
        except Unavailable as failure:  # it is only a read, and is repeated as a poll is
            self.ledger.outbox.postpone(queued, self.tools.writer.clock.now() + _LOOK_AGAIN_SECONDS, str(failure))
        except Failure as failure:
            self._report(queued, "findPulls", failure)
        else:
            with self.ledger.transaction():
                self.ledger.outbox.remove(queued)
                for pull in pulls:
                    self.tools.adopt(pull, entry)

    def _report(self, queued: Queued, action: str, failure: Failure) -> None:
        self.tools.writer.finish(queued, ActionFailed(action, self.tools.result_of("", failure)))
