"""Performs one job from the outbox, and tells the writer what came of it. Any job may run twice."""

from typing import assert_never

from loop_machines.daemon.runners.chores import Chores
from loop_machines.daemon.runners.poster import Poster
from loop_machines.daemon.runners.preparing import Preparer
from loop_machines.daemon.runners.publisher import Publisher
from loop_machines.daemon.runners.status import StatusEditor
from loop_machines.daemon.runners.tools import Tools
from loop_machines.daemon.runners.turns import Turns
from loop_machines.lifecycle import jobs
from loop_machines.ports.store import Queued
from loop_machines.ports.workers import OutOfReach

_ATTACHED_SECONDS = 5
_OUT_OF_REACH_SECONDS = 1


class Runners:
    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self.preparer, self.turns = Preparer(tools), Turns(tools)
        self.publisher, self.poster, self.chores = Publisher(tools), Poster(tools), Chores(tools)
        self.status = StatusEditor(tools)

    def run(self, queued: Queued) -> bool:
        """False if it only looked at a turn that goes on."""
        try:
            return self._perform(queued)
        except OutOfReach as trouble:
            self._postpone(queued, _OUT_OF_REACH_SECONDS, self.tools.secrets.redact(str(trouble)))
            return True

    def _postpone(self, queued: Queued, seconds: float, trouble: str) -> None:
        self.tools.ledger.outbox.postpone(queued, self.tools.writer.clock.now() + seconds, trouble)

    def _perform(self, queued: Queued) -> bool:
        match job := queued.job:
            case jobs.RunTurn():
                return self.turns.advance(queued, job)
            case jobs.Prepare():
                self.preparer.advance(queued, job)
            case jobs.Publish() | jobs.Release() if self._is_attached(queued):
                self._postpone(queued, _ATTACHED_SECONDS, "the operator is attached to the workspace")
            case jobs.Publish():
                self.publisher.save(queued, job)
            case jobs.Push() | jobs.OpenPull() | jobs.Compare():
                self.publisher.advance(queued, job)
            case jobs.SendPost() | jobs.SetLabel() | jobs.Describe() | jobs.SetDraft():
                self.poster.send(queued, job)
            case jobs.React() | jobs.Retract():
                self.poster.mark(queued, job)
            case jobs.ShowStatus():
                self.status.show(queued, job)
            case jobs.AwaitChecks():
                self.chores.await_checks(queued, job)
            case jobs.Release():
                self.chores.release(queued)
            case jobs.WriteOff():
                self.chores.write_off(queued)
            case jobs.RunCommand():
                self.chores.run_command(queued, job)
            case jobs.FindPulls():
                self.chores.find_pulls(queued)
            case _:
                assert_never(job)
        return True

    def _is_attached(self, queued: Queued) -> bool:
        entry = self.tools.ledger.items.get(queued.item)
        return self.tools.agent_of(entry).is_occupied(entry.home)
