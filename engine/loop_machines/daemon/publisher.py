"""The jobs of the publishing machine. Each tries once, and says what came of it."""

import uuid
from functools import partial
from typing import NamedTuple

from loop_machines.adapters.sqlite.items import Entry
from loop_machines.adapters.sqlite.outbox import Job
from loop_machines.core.interpreter import newcomer
from loop_machines.daemon.effects import Circumstances
from loop_machines.daemon.tools import Tools, file_errors_as_failures
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.failures import Barred, Failure, Setback, Unavailable
from loop_machines.lifecycle.results import Result
from loop_machines.ports.forge import Origin

_SUCCESS = {"push": "pushed", "openPull": "opened", "compare": "mergeable"}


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
        self.tools, self.ledger, self.writer, self.workspaces = tools, tools.ledger, tools.writer, tools.workspaces

    def save(self, job: Job) -> None:
        entry = self.ledger.items.get(job.item)
        subject = self.ledger.items.get(job.data.get("subject", entry.id))
        try:
            with file_errors_as_failures():
                stray = "\n".join(self.workspaces.save(subject.workspace))
                is_owed = any(self.workspaces.is_owed(each.workspace) for each in self._subjects(entry))
        except Failure as failure:
            self.finish(job, self.tools.result_of("unsaved", failure))
        else:
            self.finish(job, Result("saved" if is_owed else "unchanged"), stray)

    def advance(self, job: Job) -> None:
        """On each of the item's branches. One's trouble keeps no other back."""
        entry, snags = self.ledger.items.get(job.item), []
        has_pushed = False
        for subject in self._subjects(entry):
            try:
                with file_errors_as_failures():
                    has_pushed |= self._perform(job.action, entry, subject)
            except Failure as failure:
                snags.append(Snag(subject, failure))
        if not snags:
            self.finish(job, Result(_SUCCESS[job.action]))
            return
        if has_pushed and not all(isinstance(snag.failure, Barred) for snag in snags):
            with self.ledger.transaction():  # what was pushed goes on, and the other branch is tried again after it
                self.writer.tell(job.item, [inputs.publishing("saved")])
                self.finish(job, Result("pushed"))
            return
        snag = min(snags, key=lambda snag: ("delayed", "declined", "barred").index(snag.outcome))
        if isinstance(snag.failure, Setback):
            self.finish_with_setback(job, snag.subject, snag.failure)
        else:
            self.finish(job, self.tools.result_of(snag.outcome, snag.failure))

    def _subjects(self, entry: Entry) -> list[Entry]:
        own, *pulls = self.ledger.items.family(entry)
        return [own, *(pull for pull in pulls if pull.notes.get("separate"))]

    def _perform(self, action: str, entry: Entry, subject: Entry) -> bool:
        """True if it pushed something."""
        if action == "compare":
            self.workspaces.compare(subject.workspace)
        elif action == "openPull":
            self.workspaces.open_pull(subject.workspace, partial(self._open_pull, entry))
        elif self.workspaces.push(subject.workspace):
            if subject.item.pull:
                self._log_published(entry, subject.item.url)
            return True
        return False

    def _open_pull(self, entry: Entry, origin: Origin) -> None:
        pull = self.tools.forge.open_pull(entry.vouched_for(self.writer.policy.is_authorized(entry.item)), origin)
        with self.ledger.transaction():
            self.tools.intake.adopt(pull, entry.id)
            self.tools.forge.follow(pull)
            self._log_published(entry, pull.url)

    def _log_published(self, entry: Entry, url: str) -> None:
        self.ledger.history.log(self.writer.clock.now(), "work.published", entry.id, entry.ref, detail=url)

    def finish(self, job: Job, result: Result, stray: str = "") -> None:
        said = (
            inputs.saving(result.outcome, bool(stray))
            if job.action == "publish"
            else [inputs.publishing(result.outcome)]
        )
        with self.ledger.transaction():
            entry = self._end(job, result.detail)
            if result.outcome == "unsaved":
                now = self.writer.clock.now()
                self.ledger.history.log(now, "action.failed", entry.id, entry.ref, detail=f"publish: {result.detail}")
            self.writer.apply(entry, said, Circumstances(result=result, shown=stray))

    def finish_with_setback(self, job: Job, subject: Entry, setback: Setback) -> None:
        result, key, now = self.tools.result_of("", setback), uuid.uuid4().hex[:12], self.writer.clock.now()
        body = f"{result.cause[:1].upper()}{result.cause[1:]}:\n{result.detail}"
        public_id = f"{setback.kind}:{key}"
        comment = Comment(subject.ref.number, setback.kind, key, public_id, subject.item.url, "loop", None, body, now)
        with self.ledger.transaction():
            entry, policy = self._end(job, body), self.writer.policy
            member = newcomer(
                policy.rulebook.program, comment.key, policy.of_comment(entry.item, comment), comment.rank
            )
            arrived = {comment.key: (subject.id, comment)}
            circumstances = Circumstances(arrived=arrived, result=result, shown=result.detail)
            self.writer.apply(entry, [inputs.seen(member), inputs.CAUGHT_UP], circumstances)

    def _end(self, job: Job, trouble: str) -> Entry:
        """`trouble` is for `loop why` and `loop status`."""
        self.ledger.outbox.remove(job)
        entry = self.ledger.items.get(job.item)
        if entry.notes.get("workTrouble", "") != trouble:
            entry.notes["workTrouble"] = trouble
            self.ledger.items.save(entry)
        return entry
