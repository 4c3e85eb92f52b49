"""The jobs whose success no machine waits for."""

from collections.abc import Iterator
from contextlib import contextmanager

from loop_machines.daemon.runners.tools import Tools, file_errors_as_failures, workspace_of
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.happenings import ActionFailed
from loop_machines.lifecycle.jobs import RunCommand
from loop_machines.ports.store import Queued

_LOOK_AGAIN_SECONDS = 60


class Chores:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger

    def release(self, queued: Queued) -> None:
        """One workspace's trouble keeps no other back."""
        with self._reporting(queued, "release"):
            failures = []
            for entry in self.tools.record_of(queued).with_workspaces:
                try:
                    with file_errors_as_failures():
                        self.tools.workspaces.release(workspace_of(entry))
                except Failure as failure:
                    failures.append(failure)
            if failures:
                raise failures[0]

    def run_command(self, queued: Queued, job: RunCommand) -> None:
        with self._reporting(queued, "run"):
            self.tools.run(job.argv, self.ledger.items.get(queued.item).ref)

    def find_pulls(self, queued: Queued) -> None:
        entry = self.ledger.items.get(queued.item)
        try:
            pulls = [] if entry.item.pull else self.tools.forge.find_pulls(entry.item)
        except Unavailable as failure:  # it is only a read, and is repeated as a poll is
            self.ledger.outbox.postpone(queued, self.tools.writer.clock.now() + _LOOK_AGAIN_SECONDS, str(failure))
        except Failure as failure:
            self.tools.writer.finish(queued, ActionFailed("findPulls", self.tools.result_of("", failure)))
        else:
            with self.ledger.transaction():
                self.ledger.outbox.remove(queued)
                for pull in pulls:
                    self.tools.adopt(pull, entry)

    @contextmanager
    def _reporting(self, queued: Queued, action: str) -> Iterator[None]:
        try:
            with file_errors_as_failures():
                yield
        except Failure as failure:
            self.tools.writer.finish(queued, ActionFailed(action, self.tools.result_of("", failure)))
        else:
            self.ledger.outbox.remove(queued)
