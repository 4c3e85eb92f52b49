"""The jobs of the publishing machine. Each tries once, and says what came of it."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from loop_machines.daemon.runners.tools import Tools, workspace_of
from loop_machines.lifecycle.describing import commit_message
from loop_machines.lifecycle.failures import Barred, Failure, Setback, Unavailable, file_errors_as_failures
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


@dataclass
class _Done:
    snags: list[Snag] = field(default_factory=list)
    has_pushed: bool = False
    pull: int = 0


class Publisher:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.writer = tools, tools.writer

    def save(self, queued: Queued, job: Publish) -> None:
        record, workspaces = self.tools.record_of(queued), self.tools.workspaces(queued.repo)
        subject = record.with_id(job.subject)
        try:
            with file_errors_as_failures(), self.tools.agent_of(record.own).occupying(record.own.home):
                if job.verifies:
                    message = job.message and commit_message(record.own.item, job.message)
                    saved = workspaces.save(workspace_of(subject), message)
                else:
                    saved = workspaces.save_unverified(workspace_of(subject))
                is_owed = any(workspaces.is_owed(workspace_of(entry)) for entry in record.with_workspaces)
                failing = [each for each in record.with_workspaces if workspaces.is_failing(workspace_of(each))]
        except Setback as setback:
            self.writer.finish(queued, WorkBlocked(subject.ref.number, setback.kind, self.tools.result_of("", setback)))
        except Failure as failure:
            self.writer.finish(queued, WorkSaved(self.tools.result_of("unsaved", failure)))
        else:
            ended = WorkSaved(
                Result("saved" if is_owed else "unchanged"),
                saved.strays,
                saved.has_changed,
                saved.is_verified,
                thread=subject.ref.number,
                is_own_failing=any(entry is record.own for entry in failing),
                is_linked_failing=any(entry is not record.own for entry in failing),
            )
            self.writer.finish(queued, ended)

    def advance(self, queued: Queued, job: PublishingStep) -> None:
        """On each of the item's branches. One's trouble keeps no other back."""
        record, done = self.tools.record_of(queued), _Done()
        for subject in record.with_workspaces:
            try:
                with file_errors_as_failures():
                    self._perform(job, record.own, subject, done)
            except Failure as failure:
                done.snags.append(Snag(subject, failure))
        self.writer.finish(queued, self._outcome(job, done))

    def _outcome(self, job: PublishingStep, done: _Done) -> Happening:
        if not done.snags:
            return PublishingStepEnded(Result(_SUCCESS[type(job)]), done.pull)
        snag = min(done.snags, key=lambda snag: _URGENCY.index(snag.outcome))
        if done.has_pushed and snag.outcome != "barred":
            return PublishingStepEnded(Result("partlyPushed"))
        result = self.tools.result_of(snag.outcome, snag.failure)
        if isinstance(snag.failure, Setback):
            return WorkBlocked(snag.subject.ref.number, snag.failure.kind, result)
        return PublishingStepEnded(result)

    def _perform(self, job: PublishingStep, own: Entry, subject: Entry, done: _Done) -> None:
        workspace, workspaces = workspace_of(subject), self.tools.workspaces(subject.ref.repo)
        if isinstance(job, Compare):
            if job.fetches:
                workspaces.with_moved_bases([workspace])
            workspaces.compare(workspace)
        elif isinstance(job, OpenPull):
            workspaces.open_pull(workspace, partial(self._open_pull, own, job, done))
        elif workspaces.push(workspace):
            done.has_pushed = True
            if subject.item.pull:
                self._log_published(own, subject.item.url)

    def _open_pull(self, issue: Entry, job: OpenPull, done: _Done, origin: Origin) -> None:
        pull = self.tools.forge(issue.ref.repo).open_pull(issue.item, origin, job.text)
        done.pull = pull.ref.number
        with self.tools.ledger.transaction():
            self.tools.adopt(pull, issue)
            self._log_published(issue, pull.url)

    def _log_published(self, entry: Entry, url: str) -> None:
        self.tools.ledger.history.log(self.writer.clock.now(), "work.published", entry.id, entry.ref, detail=url)
