"""The job `prepare`: makes ready the workspace that the next turn is about."""

from functools import partial
from typing import NamedTuple

from loop_machines.daemon.runners.tools import Tools, workspace_of
from loop_machines.daemon.spending import is_overspent
from loop_machines.lifecycle import questions
from loop_machines.lifecycle.failures import Failure, Limited, file_errors_as_failures
from loop_machines.lifecycle.happenings import BranchFound, Prepared
from loop_machines.lifecycle.jobs import Prepare
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import CheckedOut, Result
from loop_machines.ports.store import Queued


class Halfway(NamedTuple):
    subject: Entry  # whose workspace it is
    merges_base: bool
    checked_out: CheckedOut


class Preparer:
    """It takes two steps, since only the second needs a slot for as long as it lasts."""

    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger
        self._halfway: dict[int, Halfway] = {}  # by job; it is only ever looked up

    def is_halfway(self, queued: Queued) -> bool:
        return queued.id in self._halfway

    def advance(self, queued: Queued, job: Prepare) -> None:
        writer, entry = self.tools.writer, self.ledger.items.get(queued.item)
        try:
            with file_errors_as_failures():
                if queued.cancelled or self.tools.agent_of(entry).is_occupied(entry.home):
                    self.finish(queued, Prepared(Result("occupied")))
                elif is_overspent(self.ledger, writer.policy.config, writer.clock.now()):
                    self.finish(queued, Prepared(Result("overspent")))
                elif self.is_halfway(queued) and self._halfway[queued.id].subject.worker == entry.worker:
                    self._set_up(queued)
                else:
                    self._check_out(queued, job)
        except Limited as limited:
            self.ledger.outbox.postpone(queued, limited.until, str(limited))
        except Failure as failure:
            self.finish(queued, Prepared(self.tools.result_of("unready", failure)))

    def _check_out(self, queued: Queued, job: Prepare) -> None:
        tools, record = self.tools, self.tools.record_of(queued)
        policy = tools.writer.policy.of(queued.repo)
        waiting = questions.next_comments(policy, record) if record.pulls else []
        for pull in record.pulls:
            if pull.separate is None and any(comment.thread == pull.ref.number for comment in waiting):
                found = BranchFound(
                    pull.ref.number, tools.workspaces(queued.repo).is_separate(workspace_of(record.own), pull.item)
                )
                record = tools.writer.tell(queued.item, found).record
        needed = questions.next_turn(policy, record, job.stays)
        cancelled = partial(self.ledger.outbox.is_cancelled, queued)
        checked_out = tools.workspaces(queued.repo).check_out(
            workspace_of(needed.subject), needed.merges_base, cancelled
        )
        self._halfway[queued.id] = Halfway(needed.subject, needed.merges_base, checked_out)

    def _set_up(self, queued: Queued) -> None:
        subject, merges_base, checked_out = self._halfway[queued.id]
        self.tools.workspaces(queued.repo).set_up(
            workspace_of(subject), partial(self.ledger.outbox.is_cancelled, queued)
        )
        self.finish(queued, Prepared(Result("ready"), subject.id, checked_out, merges_base))

    def finish(self, queued: Queued, prepared: Prepared) -> None:
        with self.ledger.transaction():
            self._halfway.pop(queued.id, None)
            if self.ledger.outbox.is_cancelled(queued):
                self.ledger.outbox.remove(queued)
            else:
                self.tools.writer.finish(queued, prepared)
