"""The job `turn`: begins the agent, and tells the machines how it ended."""

from loop_machines.adapters.sqlite.items import Entry
from loop_machines.adapters.sqlite.outbox import Job
from loop_machines.daemon import briefing
from loop_machines.daemon.effects import Circumstances, reply_key
from loop_machines.daemon.tools import Tools
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Turn


class Turns:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger, self.writer = tools, tools.ledger, tools.writer

    def advance(self, job: Job) -> bool:
        """Never blocks. True once the turn is over."""
        entry, agent = self.ledger.items.get(job.item), self.tools.agent
        checkout = job.data.get("checkout", entry.home)
        turn = Turn(job.data["id"], entry.ref, entry.home, job.data["conversation"], checkout)
        result = None
        if job.cancelled:
            agent.end(turn)
        elif not agent.has_begun(turn):
            result = self._answered_before(job, entry, turn) or self._begin(job, entry, turn)
        result = result or agent.result(turn)
        if result and result.outcome == "interrupted":
            result = self._answered_before(job, entry, turn) or result
        if result:
            self._finish(job, result)
        return result is not None

    def _begin(self, job: Job, entry: Entry, turn: Turn) -> Result | None:
        agent = self.tools.agent
        try:
            prompt = briefing.prompt(self.ledger, entry, job.data, agent.thread_file(turn.home))
        except Failure as failure:
            return self.tools.result_of("failed", failure)
        thread = briefing.thread(self.ledger, self.writer.policy, entry)
        agent.begin(turn, self.tools.workspaces.path(turn.checkout), prompt, thread)
        return None

    def _answered_before(self, job: Job, entry: Entry, turn: Turn) -> Result | None:
        """The ledger is a backup from before the turn ended, and its reply is on the thread."""
        thread = next(iter(job.data["threads"]), entry.ref.number)
        if self.ledger.comments.has_post(entry.id, reply_key(turn.id, thread)):
            return Result("answered", conversation=turn.conversation or turn.id)
        return None

    def _finish(self, job: Job, result: Result) -> None:
        """The job goes and its outcome is told in one transaction, so that neither happens without the other."""
        ledger, turn = self.ledger, job.data["id"]
        with ledger.transaction():
            entry, cancelled = ledger.items.get(job.item), ledger.outbox.is_cancelled(job)
            ledger.outbox.remove(job)
            ledger.history.end_turn(turn, self.writer.clock.now(), "stopped" if cancelled else result.outcome)
            self._note(entry, job, result)
            if not cancelled:
                circumstances = Circumstances(result=result, turn=turn, threads=job.data["threads"])
                self.writer.apply(entry, inputs.outcome(result.outcome, result.received), circumstances)

    def _note(self, entry: Entry, job: Job, result: Result) -> None:
        notes = entry.notes
        before = notes.get("conversationCost", 0) if job.data["conversation"] else 0
        notes |= {"turns": notes.get("turns", 0) + 1, "conversationCost": result.total_cost or before}
        notes["cost"] = notes.get("cost", 0) + max(0, notes["conversationCost"] - before)
        if result.received or result.outcome == "answered":
            notes["conversation"] = result.conversation
        self.ledger.items.save(entry)
