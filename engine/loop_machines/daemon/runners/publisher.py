"""The jobs of the publishing machine. Each tries once, and says what came of it."""

from functools import partial
from typing import NamedTuple

from loop_machines.daemon.runners.tools import Tools, file_errors_as_failures, workspace_of
from loop_machines.lifecycle.failures import Barred, Failure, Setback, Unavailable
from loop_machines.lifecycle.happenings import Happening, PublishingStepEnded, WorkBlocked, WorkSaved
from loop_machines.lifecycle.jobs import Compare, OpenPull, Publish, PublishingStep, Push
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.ports.forge import Origin
from loop_machines.ports.store import Queued

_SUCCESS = {Push: "pushed", OpenPull: "opened", Compare: "mergeable"}
_URGENCY = ("delayed", "declined", "barred")  # one step has one outcome; the others come up again when it is repeated


class Snag(NamedTuple):
    subject: Entry  # whose branch met it
    failure: Failure

    @property
    def outcome(self) -> str:
        if isinstance(self.failure, Unavailable):
            return "delayed"
        return "barred" if isinstance(self.failure, Barred) else "declined"


class Publisher:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.writer = tools, tools.writer

    def save(self, queued: Queued, job: Publish) -> None:
        record, workspaces = self.tools.record_of(queued), self.tools.workspaces(queued.repo)
        try:
            with file_errors_as_failures():
                strays = workspaces.save(workspace_of(record.with_id(job.subject)))
                is_owed = any(workspaces.is_owed(workspace_of(entry)) for entry in record.with_workspaces)
        except Failure as failure:
            self.writer.finish(queued, WorkSaved(self.tools.result_of("unsaved", failure)))
        else:
            self.writer.finish(queued, WorkSaved(Result("saved" if is_owed else "unchanged"), strays))

    def advance(self, queued: Queued, job: PublishingStep) -> None:
        """On each of the item's branches. One's trouble keeps no other back."""
        record, snags, has_pushed = self.tools.record_of(queued), list[Snag](), False
        for subject in record.with_workspaces:
            try:
                with file_errors_as_failures():
                    has_pushed |= self._perform(job, record.own, subject)
            except Failure as failure:
                snags.append(Snag(subject, failure))
        self.writer.finish(queued, self._outcome(job, snags, has_pushed))

    def _outcome(self, job: PublishingStep, snags: list[Snag], has_pushed: bool) -> Happening:
        if not snags:
            return PublishingStepEnded(Result(_SUCCESS[type(job)]))
        snag = min(snags, key=lambda snag: _URGENCY.index(snag.outcome))
        if has_pushed and snag.outcome != "barred":
            return PublishingStepEnded(Result("partlyPushed"))
        result = self.tools.result_of(snag.outcome, snag.failure)
        if isinstance(snag.failure, Setback):
            return WorkBlocked(snag.subject.ref.number, snag.failure.kind, result)
        return PublishingStepEnded(result)

    def _perform(self, job: PublishingStep, own: Entry, subject: Entry) -> bool:
        """True if it pushed something."""
        workspace, workspaces = workspace_of(subject), self.tools.workspaces(subject.ref.repo)
        if isinstance(job, Compare):
            workspaces.compare(workspace)
            return False
        if isinstance(job, OpenPull):
            workspaces.open_pull(workspace, partial(self._open_pull, own))
            return False
        has_pushed = workspaces.push(workspace)
        if has_pushed and subject.item.pull:
            self._log_published(own, subject.item.url)
        return has_pushed

    def _open_pull(self, issue: Entry, origin: Origin) -> None:
        pull = self.tools.forge.open_pull(issue.as_pinned, origin)
        with self.tools.ledger.transaction():
            self.tools.adopt(pull, issue)
            self._log_published(issue, pull.url)

    def _log_published(self, entry: Entry, url: str) -> None:
        self.tools.ledger.history.log(self.writer.clock.now(), "work.published", entry.id, entry.ref, detail=url)
