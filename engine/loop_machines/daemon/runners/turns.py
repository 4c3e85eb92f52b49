"""The job `turn`: begins the agent, and tells how it ended."""

import sqlite3

from loop_machines.daemon.runners import briefing
from loop_machines.daemon.runners.images import fetch_images
from loop_machines.daemon.runners.tools import Tools, turn_of, workspace_of
from loop_machines.daemon.spending import note_spent
from loop_machines.lifecycle.failures import Failure, file_errors_as_failures, is_full_disk
from loop_machines.lifecycle.happenings import TurnEnded
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.receipts import visible_text
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.replying import reply_key
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Turn
from loop_machines.ports.store import Queued
from loop_machines.ports.workers import OutOfReach


class Turns:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger

    def advance(self, queued: Queued, job: RunTurn) -> bool:
        """It does not wait for the agent. True once the turn is over."""
        entry = self.ledger.items.get(queued.item)
        agent, turn = self.tools.agent_of(entry), turn_of(entry, job)
        result = None
        if queued.cancelled:
            agent.end(turn)
        elif not agent.has_begun(turn):
            result = self._answered_before(job, entry) or self._begin(job, entry, turn)
        result = result or agent.result(turn)
        if not result:
            return False
        if result.outcome == "interrupted":
            result = self._answered_before(job, entry) or result
        has_changed_work = result.outcome == "answered" and self._has_changed_work(entry)
        with self.ledger.transaction():
            was_cancelled = self.ledger.outbox.is_cancelled(queued)
            decision = self.tools.writer.finish(queued, TurnEnded(job, result, was_cancelled, has_changed_work))
            note_spent(self.ledger, self.tools.writer.clock.now(), decision.record.own.cost - entry.cost)
        return True

    def _has_changed_work(self, entry: Entry) -> bool:
        """That takes a pass over the files, so only where a rule asks."""
        repo = entry.ref.repo
        if "workChanged" not in self.tools.writer.policy.of(repo).rulebook.tested:
            return False
        try:
            with file_errors_as_failures():
                return self.tools.workspaces(repo).has_unsaved(
                    workspace_of(self.ledger.items.get(entry.subject or entry.id))
                )
        except Failure:  # `publish` will report it
            return True

    def _begin(self, job: RunTurn, entry: Entry, turn: Turn) -> Result | None:
        """Whatever goes wrong fails the turn, which would otherwise hold its slot for ever."""
        tools, agent = self.tools, self.tools.agent_of(entry)
        try:
            policy = tools.writer.policy.of(entry.ref.repo)
            thread = briefing.thread(self.ledger, policy, entry)
            images = fetch_images(tools, policy, entry, job) if tools.forge(entry.ref.repo).attachments(thread) else []
            files = briefing.Files(agent.thread_file(turn.home), agent.report_file(turn.home), images)
            prompt = briefing.prompt(self.ledger, policy, entry, job, files)
            agent.begin(turn, prompt, thread)
        except Failure as failure:
            return tools.result_of("failed", failure)
        except Exception as error:
            if is_full_disk(error) or isinstance(error, sqlite3.Error | OutOfReach):
                raise
            return tools.result_of("failed", Failure(f"the turn could not begin: {error!r}"))
        return None

    def _answered_before(self, job: RunTurn, entry: Entry) -> Result | None:
        """The ledger is a backup from before the turn ended. Its reply is on a thread, and may be owed to others."""
        for thread in job.threads or [entry.ref.number]:
            posted = self.ledger.comments.post(entry.id, reply_key(job.id, thread))
            if posted:
                return Result("answered", reply=visible_text(posted.body), conversation=job.conversation or job.id)
        return None
