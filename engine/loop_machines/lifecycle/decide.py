"""The one way in which a record changes. It reads no clock, disk or network, and leaves its arguments as they are."""

from typing import NamedTuple, assert_never

from loop_machines.lifecycle import finishing, happenings, inputs, reading, status, upkeep
from loop_machines.lifecycle.comments import TERMINAL, Comment
from loop_machines.lifecycle.draft import Draft, Occasion
from loop_machines.lifecycle.events import Event, RuleFired
from loop_machines.lifecycle.happenings import Happening
from loop_machines.lifecycle.jobs import Amendment, Job
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Record
from loop_machines.lifecycle.stepping import tell


class Decision(NamedTuple):
    record: Record
    jobs: list[Job | Amendment]
    events: list[Event]

    @property
    def rules_fired(self) -> list[RuleFired]:
        return [event for event in self.events if isinstance(event, RuleFired)]


def decide(policy: Policy, record: Record, happening: Happening) -> Decision:
    draft = Draft(policy, record, happening)
    match happening:
        case happenings.ItemRead():
            reading.item_read(draft, happening)
        case happenings.ThreadsRead():
            reading.threads_read(draft, happening)
        case happenings.TerminalCommand():
            _terminal_command(draft, happening)
        case happenings.PullAdopted():
            tell(draft, [inputs.ADOPTED, *inputs.OBSERVED, inputs.CAUGHT_UP], Occasion(issue=happening.issue))
        case happenings.Imported():
            _imported(draft, happening)
        case happenings.Broadcast():
            tell(draft, inputs.broadcast(draft.program, happening.event))
        case happenings.RepositoryRemoved():
            tell(draft, [inputs.REMOVED])
        case happenings.BranchFound():
            pull = draft.record.on_thread(happening.pull)
            pull.separate, pull.first_home = happening.is_separate, pull.home
            pull.worker = draft.own.worker
        case happenings.Placed():
            _placed(draft, happening)
        case happenings.WorkerGone():
            tell(draft, [inputs.WORKER_LOST if happening.is_lost else inputs.WORKER_DRAINED])
        case happenings.Prepared():
            finishing.prepared(draft, happening)
        case happenings.TurnEnded():
            finishing.turn_ended(draft, happening)
        case happenings.WorkSaved():
            finishing.work_saved(draft, happening)
        case happenings.PublishingStepEnded():
            finishing.publishing_step_ended(draft, happening)
        case happenings.WorkBlocked():
            finishing.work_blocked(draft, happening)
        case happenings.BaseMoved():
            tell(draft, [inputs.BASE_MOVED])
        case happenings.StatusShown():
            status.note_shown(draft, happening)
        case happenings.PostTried():
            finishing.post_tried(draft, happening)
        case happenings.ActionFailed():
            finishing.action_failed(draft, happening)
        case happenings.CommandRan():
            finishing.command_ran(draft, happening)
        case happenings.TimersDue():
            upkeep.timers_due(draft, happening)
        case happenings.ClockSetBack():
            upkeep.clock_set_back(draft, happening.seconds)
        case happenings.RulesChanged():
            upkeep.rules_changed(draft)
        case happenings.PeopleChanged():
            upkeep.people_changed(draft)
        case happenings.TextPruned():
            upkeep.text_pruned(draft)
        case happenings.Staged():
            tell(draft, happening.inputs, Occasion(result=happening.result))
        case _:
            assert_never(happening)
    status.follow(draft, record.own, happening)
    return Decision(draft.record, draft.jobs, draft.events)


def _terminal_command(draft: Draft, command: happenings.TerminalCommand) -> None:
    key, thread = draft.new_id().hex[:12], draft.own.ref.number
    comment = Comment(
        thread, TERMINAL, key, f"{TERMINAL}:{key}", "", command.actor, None, command.name, command.written
    )
    # Never older than what is recorded, and in whole seconds, so that a comment just after it is newer.
    rank = max((int(command.written), 0), inputs.recorded_rank(draft.snapshot) or (0, 0))
    tell(draft, [draft.arrival(comment, rank=rank), inputs.CAUGHT_UP])


def _placed(draft: Draft, placed: happenings.Placed) -> None:
    if placed.worker and placed.worker != draft.own.worker:
        draft.log("worker.chosen", worker=placed.worker)
        draft.own.tried_workers = tuple(dict.fromkeys([*draft.own.tried_workers, placed.worker]))
    draft.record.place(placed.worker)
    draft.own.worker_verifies = placed.verifies


def _imported(draft: Draft, imported: happenings.Imported) -> None:
    """Only noted: the machines hear of it at the item's first read."""
    own = draft.own
    own.url, own.control, own.imported = imported.url, imported.control, imported.progress
    own.imported_link, own.touched = imported.issue, draft.now
