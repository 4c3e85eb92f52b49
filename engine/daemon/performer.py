"""Performs one job from the outbox, and tells the machines what came of it. Any job may run twice."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from engine.adapters import processes
from engine.adapters.ledger.items import Entry, comment_from
from engine.adapters.ledger.outbox import REACTION, THREAD, WORK, Job
from engine.adapters.secrets import Secrets
from engine.daemon import briefing
from engine.daemon.effects import Circumstances
from engine.daemon.intake import Intake
from engine.lifecycle import inputs
from engine.lifecycle.ports import Agent, Forge, Origin, Result, Turn, Workspaces
from engine.lifecycle.things import Failure, Limited, Ref, Unavailable

RUN_SECONDS = 60
TRIES = 3  # of a job that holds its lane; a post is tried until it works


@contextmanager
def _file_errors_as_failures() -> Iterator[None]:
    """A full disk passes, so its job is kept. Any other error would only hold the lane for ever."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Failure(str(error)) from error


def run_command(intake: Intake, secrets: Secrets) -> Callable[[list[str], Ref], None]:
    def run(argv: list[str], ref: Ref) -> None:
        config = intake.desk.facts.config
        environment = secrets.environment(config["agent.env"]) | {"LOOP_WORK_ITEM": str(ref)}
        processes.run(argv, config.folder, environment, RUN_SECONDS, "a local command failed")

    return run


class Performer:
    def __init__(
        self,
        intake: Intake,
        forge: Forge,
        agent: Agent,
        workspaces: Workspaces,
        run: Callable[[list[str], Ref], None],
        secrets: Secrets,
    ) -> None:
        self.intake, self.desk, self.ledger = intake, intake.desk, intake.ledger
        self.forge, self.agent, self.workspaces, self.run, self.secrets = forge, agent, workspaces, run, secrets

    def advance_turn(self, job: Job) -> bool:
        """Never blocks. True once the turn is over."""
        entry, agent = self.ledger.items.get(job.item), self.agent
        turn = Turn(job.data["id"], entry.ref, entry.home, job.data["conversation"], entry.home)
        if job.cancelled:
            agent.end(turn)
        elif not agent.has_begun(turn):
            try:
                prompt = briefing.prompt(self.ledger, entry, job.data, agent.thread_file(turn.home))
            except Failure as failure:
                self.finish(job, self._failed("failed", failure))
                return True
            agent.begin(
                turn, self.workspaces.path(turn.home), prompt, briefing.thread(self.ledger, self.desk.facts, entry)
            )
        if result := agent.result(turn):
            self.finish(job, result)
        return result is not None

    def prepare(self, job: Job) -> None:
        entry, result = self.ledger.items.get(job.item), Result("ready")
        try:
            if self.agent.is_occupied(entry.home):
                result = Result("occupied")
            elif not job.cancelled:
                with _file_errors_as_failures():
                    self.workspaces.prepare(entry.item, entry.home, lambda: self.ledger.outbox.is_cancelled(job))
        except Limited as limited:
            self.ledger.outbox.postpone(job, limited.until)
            return
        except Failure as failure:
            result = self._failed("unready", failure)
        self.finish(job, result)

    def finish(self, job: Job, result: Result) -> None:
        """The job goes and its outcome is told in one transaction, so that neither happens without the other."""
        ledger = self.ledger
        with ledger.transaction():
            entry, cancelled = ledger.items.get(job.item), ledger.outbox.is_cancelled(job)
            ledger.outbox.remove(job)
            if job.action == "turn":
                ledger.history.end_turn(
                    job.data["id"], self.desk.clock.now(), "stopped" if cancelled else result.outcome
                )
                self._note_turn(entry, job, result)
            if not cancelled:
                circumstances = Circumstances(result=result, threads=job.data.get("threads", ()))
                self.desk.apply(entry, inputs.outcome(result.outcome, result.received), circumstances)

    def _note_turn(self, entry: Entry, job: Job, result: Result) -> None:
        notes = entry.notes
        before = notes.get("conversationCost", 0) if job.data["conversation"] else 0
        notes |= {"turns": notes.get("turns", 0) + 1, "conversationCost": result.total_cost or before}
        notes["cost"] = notes.get("cost", 0) + max(0, notes["conversationCost"] - before)
        if result.received or result.outcome == "answered":
            notes["conversation"] = result.conversation
        self.ledger.items.save(entry)

    def perform(self, job: Job) -> None:
        entry, outbox, now = self.ledger.items.get(job.item), self.ledger.outbox, self.desk.clock.now
        if job.lane == WORK and self.agent.is_occupied(entry.home):  # the operator is at work in there
            outbox.postpone(job, now() + 5)
            return
        outbox.note_try(job)  # first, so that after a crash a post is looked for before it is repeated
        try:
            with _file_errors_as_failures():
                self._perform(job, entry)
        except Limited as limited:
            outbox.postpone(job, limited.until)
        except Failure as failure:
            if (
                isinstance(failure, Unavailable)
                and job.lane != REACTION
                and (job.lane == THREAD or job.tries + 1 < TRIES)
            ):
                outbox.postpone(job, now() + min(300, 5 * 2 ** min(job.tries, 10)))
                return
            result = self._failed("", failure)
            with self.ledger.transaction():
                outbox.remove(job)
                if job.lane != REACTION:
                    self.ledger.history.log(
                        now(), "action.failed", entry.id, entry.ref, detail=f"{job.action}: {result.detail}"
                    )
                if job.lane not in (REACTION, THREAD):
                    self.desk.tell(entry.id, [inputs.ACTION_FAILED], Circumstances(result=result))
        else:
            with self.ledger.transaction():
                outbox.remove(job)
                if job.action == "post":
                    self.ledger.history.log(now(), "thread.posted", entry.id, entry.ref, name=job.data["name"])

    def _perform(self, job: Job, entry: Entry) -> None:
        data = job.data
        match job.action:
            case "post":
                self.forge.post(Ref(entry.ref.repo, data["thread"]), data["body"], data["key"], again=job.tries > 0)
            case "react":
                self.forge.react(entry.ref.repo, comment_from(data["comment"]), data["reaction"])
            case "label":
                self.forge.label(entry.ref, data["name"], data["present"])
            case "run":
                self.run(data["argv"], entry.ref)
            case "publish":
                self.workspaces.publish(entry.item, entry.home, lambda origin: self._pushed(entry, origin))
            case "release":
                self.workspaces.release(entry.item, entry.home)

    def _pushed(self, entry: Entry, origin: Origin) -> None:
        pull = entry.item if entry.item.pull else self.forge.open_pull(entry.item, origin)
        with self.ledger.transaction():
            if pull is not entry.item:
                self.intake.adopt(pull, entry.id)
            self.ledger.history.log(self.desk.clock.now(), "work.published", entry.id, entry.ref, detail=pull.url)

    def _failed(self, outcome: str, failure: Failure) -> Result:
        return Result(outcome, cause=failure.cause, detail=self.secrets.redact(str(failure)))
