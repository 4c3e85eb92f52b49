"""Ends the jobs that a story has kept waiting."""

from collections.abc import Callable, Iterator
from typing import Any

from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.happenings import (
    CommandRan,
    Happening,
    Prepared,
    PublishingStepEnded,
    TimersDue,
    WorkBlocked,
    WorkSaved,
)
from loop_machines.lifecycle.jobs import Prepare, Publish, PublishingStep, RunCommand, RunTurn
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.ports.store import Queued
from loop_machines.story.embedded import result_of
from loop_machines.story.harness import Harness

NO_CAUSE = "the story says so"
_STEPS_LEFT_ALONE = 60


def finish_turn(harness: Harness, outcome: str, received: bool = False, reply: str | None = None) -> Iterator[str]:
    queued, agent = _first(harness, Prepare | RunTurn), harness.agent
    job = queued.job if queued else None
    if isinstance(job, RunTurn) and outcome in inputs.TURN_OUTCOMES:
        result = result_of(agent.heard[job.id].turn, outcome, received)
        agent.results[job.id] = result if reply is None else result._replace(reply=reply)
    elif queued and isinstance(job, Prepare) and outcome in ("ready", "unready", "occupied", "outdated", "overspent"):
        prepared = Prepared(Result(outcome, cause="its workspace could not be made"), merges_base=True)
        harness.scheduler.runners.preparer.finish(queued, prepared)
    else:
        yield f"nothing is waiting that could be {outcome}"


def finish_publishing(harness: Harness, outcome: str, is_saving: bool) -> Iterator[str]:
    queued, result = _first(harness, Publish if is_saving else PublishingStep), Result(outcome, cause=NO_CAUSE)
    action = _action_of(queued) if queued else ""
    happening: Happening | None = None
    if queued and outcome in inputs.SETBACKS.get(action, ()):
        thread = harness.ledger.items.get(queued.item).ref.number
        happening = WorkBlocked(thread, outcome, result._replace(detail="a.txt"))
    elif outcome in inputs.PUBLISHING_OUTCOMES.get(action, ()):
        happening = WorkSaved(result) if is_saving else PublishingStepEnded(result)
    if queued and happening:
        harness.writer.finish(queued, happening)
    else:
        yield f"nothing is waiting that could be {outcome}"


def finish_command(harness: Harness, outcome: str) -> Iterator[str]:
    queued = _first(harness, RunCommand)
    if queued and isinstance(queued.job, RunCommand):
        harness.ran.append(queued.job.argv)
        harness.writer.finish(queued, CommandRan(queued.job.machine, Result(outcome, cause=NO_CAUSE)))
    else:
        yield "no command is waiting"


def leave_alone(harness: Harness, entry: Entry, assume: Callable[[], None]) -> None:
    """Each job succeeds and each timer runs out. A promise `at: rest` that is unmet throughout is broken."""
    unmet = harness.unmet(entry.id)
    for _ in range(_STEPS_LEFT_ALONE):
        if not unmet:
            return
        assume()
        if not _succeed(harness):
            harness.writer.tell(entry.id, TimersDue(float("inf")))
        harness.cycle()
        unmet = [each for each in harness.unmet(entry.id) if each in unmet]
    harness.broken |= dict.fromkeys(unmet)


def _succeed(harness: Harness) -> bool:
    """False if no job waits."""
    queued = _first(harness, Prepare | RunTurn | Publish | PublishingStep | RunCommand)
    if not queued:
        return False
    if isinstance(queued.job, Prepare | RunTurn):
        problems = finish_turn(harness, "ready" if isinstance(queued.job, Prepare) else "answered")
    elif isinstance(queued.job, RunCommand):
        problems = finish_command(harness, inputs.RUN_OUTCOMES[0])
    else:
        success = inputs.PUBLISHING_OUTCOMES[_action_of(queued)][0]
        problems = finish_publishing(harness, success, isinstance(queued.job, Publish))
    return not list(problems)


def _action_of(queued: Queued) -> str:
    return str(queued.job.__struct_config__.tag)


def _first(harness: Harness, kind: Any) -> Queued | None:
    return next((each for each in harness.ledger.outbox.heads() if isinstance(each.job, kind)), None)
