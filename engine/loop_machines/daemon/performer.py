"""Performs one job from the outbox. Any job may run twice."""

from collections.abc import Callable
from contextlib import suppress

from loop_machines.adapters import processes
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.sqlite.items import Entry, comment_from
from loop_machines.adapters.sqlite.outbox import PUBLISHING, REACTION, THREAD, WORK, Job
from loop_machines.daemon.effects import Circumstances
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.poster import Poster
from loop_machines.daemon.preparing import Preparer
from loop_machines.daemon.publisher import Publisher
from loop_machines.daemon.tools import Tools, file_errors_as_failures
from loop_machines.daemon.turns import Turns
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.failures import Failure, Limited, Unavailable
from loop_machines.lifecycle.items import Ref

RUN_SECONDS = 60
_OCCUPIED_SECONDS = 5


def run_command(intake: Intake, secrets: Secrets) -> Callable[[list[str], Ref], None]:
    def run(argv: list[str], ref: Ref) -> None:
        config = intake.writer.policy.config
        environment = secrets.environment(config.agent.env) | {"LOOP_WORK_ITEM": str(ref)}
        processes.run(argv, config.folder, environment, RUN_SECONDS, "a local command failed")

    return run


class Performer:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.writer, self.ledger = tools, tools.writer, tools.ledger
        self.preparer, self.turns = Preparer(tools), Turns(tools)
        self.publisher, self.poster = Publisher(tools), Poster(tools)

    def perform(self, job: Job) -> None:
        """Any job but a turn."""
        entry = self.ledger.items.get(job.item)
        if job.action == "prepare":
            self.preparer.advance(job)
        elif job.lane == WORK and self.tools.agent.is_occupied(entry.home):
            until = self.writer.clock.now() + _OCCUPIED_SECONDS
            self.ledger.outbox.postpone(job, until, "the operator is attached to the workspace")
        elif job.action == "publish":
            self.publisher.save(job)
        elif job.lane == PUBLISHING:
            self.publisher.advance(job)
        elif job.lane == THREAD:
            self.poster.perform(job)
        elif job.lane == REACTION:
            self._mark(job)
        elif job.action == "findPulls":
            self._find_pulls(job, entry)
        else:
            self._act(job, entry)

    def _find_pulls(self, job: Job, entry: Entry) -> None:
        try:
            pulls = [] if entry.item.pull else self.tools.forge.find_pulls(entry.item)
        except Unavailable as failure:
            self.ledger.outbox.postpone(job, self.writer.clock.now() + RUN_SECONDS, str(failure))
            return
        except Failure:
            pulls = []
        with self.ledger.transaction():
            self.ledger.outbox.remove(job)
            for pull in pulls:
                self.tools.intake.adopt(pull, entry.id)
                self.tools.forge.follow(pull)

    def _mark(self, job: Job) -> None:
        """Nothing is lost with a reaction or a retraction that fails."""
        forge, comment = self.tools.forge, comment_from(job.data["comment"])
        with suppress(Failure):
            try:
                if job.action == "retract":
                    forge.retract(job.repo, comment)
                else:
                    forge.react(job.repo, comment, job.data["reaction"])
            except Limited as limited:
                self.ledger.outbox.postpone(job, limited.until, "")
                return
        self.ledger.outbox.remove(job)

    def _act(self, job: Job, entry: Entry) -> None:
        try:
            with file_errors_as_failures():
                if job.action == "run":
                    self.tools.run(job.data["argv"], entry.ref)
                else:
                    self._release(entry)
        except Failure as failure:
            result = self.tools.result_of("", failure)
            with self.ledger.transaction():
                self.ledger.outbox.remove(job)
                detail = f"{job.action}: {result.detail}"
                self.ledger.history.log(self.writer.clock.now(), "action.failed", entry.id, entry.ref, detail=detail)
                self.writer.tell(entry.id, [inputs.ACTION_FAILED], Circumstances(result=result))
        else:
            self.ledger.outbox.remove(job)

    def _release(self, entry: Entry) -> None:
        for each in self.ledger.items.family(entry):
            if each.id == entry.id or each.notes.get("separate"):
                self.tools.workspaces.release(each.workspace)
