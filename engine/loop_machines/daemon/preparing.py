"""The job `prepare`: chooses the workspace that the next turn is about, and makes it ready."""

from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from loop_machines.adapters.sqlite.items import OPEN, Entry
from loop_machines.adapters.sqlite.outbox import Job
from loop_machines.daemon.effects import Circumstances
from loop_machines.daemon.tools import Tools, file_errors_as_failures
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import CONFLICT, Comment
from loop_machines.lifecycle.failures import Failure, Limited
from loop_machines.lifecycle.results import CheckedOut, Result


class Prepared(NamedTuple):
    subject: Entry  # whose workspace it is
    checked_out: CheckedOut


class Preparer:
    """It takes two steps, since only the second needs a slot for as long as it lasts."""

    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger
        self.halfway: dict[int, Prepared] = {}  # by job

    def advance(self, job: Job) -> None:
        entry = self.ledger.items.get(job.item)
        try:
            with file_errors_as_failures():
                if job.cancelled or self.tools.agent.is_occupied(entry.home):
                    self.finish(job, Result("occupied"))
                elif job.id not in self.halfway:
                    self.halfway[job.id] = self._check_out(job, entry)
                else:
                    workspace = self.halfway[job.id].subject.workspace
                    self.tools.workspaces.set_up(workspace, partial(self.ledger.outbox.is_cancelled, job))
                    self.finish(job, Result("ready"))
        except Limited as limited:
            self.ledger.outbox.postpone(job, limited.until, str(limited))
        except Failure as failure:
            self.finish(job, self.tools.result_of("unready", failure))

    def _check_out(self, job: Job, entry: Entry) -> Prepared:
        waiting = self._waiting(entry)
        for pull in self.ledger.items.family(entry)[1:]:
            if "separate" not in pull.notes and any(comment.thread == pull.ref.number for comment in waiting):
                is_separate = self.tools.workspaces.is_separate(entry.item, pull.item)
                self.ledger.items.note(pull.id, separate=is_separate, home=pull.home)
        subjects = self._subjects(entry)
        subject = subjects.get(waiting[0].thread, entry) if waiting else entry
        merge_base = any(comment.kind == CONFLICT and comment.thread == subject.ref.number for comment in waiting)
        cancelled = partial(self.ledger.outbox.is_cancelled, job)
        return Prepared(subject, self.tools.workspaces.check_out(subject.workspace, merge_base, cancelled))

    def _waiting(self, entry: Entry) -> list[Comment]:
        """The comments that the turn could take. An opening turn takes none."""
        snapshot = self.tools.writer.snapshot(entry)
        if inputs.is_opening(self.tools.writer.policy.rulebook.program, snapshot):
            return []
        keys = [member.key for member in snapshot.members]
        stored = self.ledger.comments.among(entry.id, keys)
        return [comment for key in keys if stored[key].listing == OPEN and (comment := stored[key].comment)]

    def _subjects(self, entry: Entry) -> dict[int, Entry]:
        """For each thread, whose workspace its comments are about."""
        subjects = {entry.ref.number: entry}
        for pull in self.ledger.items.family(entry)[1:]:
            is_separate = pull.notes.get("separate", True) and not pull.item.closed
            subjects[pull.ref.number] = pull if is_separate else entry
        return subjects

    def finish(self, job: Job, result: Result) -> None:
        """The job goes and its outcome is told in one transaction, so that neither happens without the other."""
        ledger = self.ledger
        with ledger.transaction():
            entry = ledger.items.get(job.item)
            subject, checked_out = self.halfway.pop(job.id, Prepared(entry, CheckedOut()))
            if ledger.outbox.is_cancelled(job):
                ledger.outbox.remove(job)
                return
            said = inputs.outcome(result.outcome)
            if result.outcome == "ready":
                waiting, subjects = self._waiting(entry), self._subjects(entry)
                later = list(dropwhile(lambda each: subjects.get(each.thread, entry).id == subject.id, waiting))
                if later and later == waiting:  # the queue changed meanwhile, so the job begins again
                    return
                said = [*(inputs.elsewhere(comment.key) for comment in later), *said]
                if checked_out.news:
                    said.insert(0, inputs.HAMPERED)
                    result = result._replace(cause=", and ".join(checked_out.news))
            ledger.outbox.remove(job)
            self.tools.writer.apply(entry, said, Circumstances(result=result, subject=subject, checked_out=checked_out))
