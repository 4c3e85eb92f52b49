"""One run of the machines within a decision."""

from collections.abc import Sequence

from loop_machines.core.interpreter import Input, Outcome, step
from loop_machines.lifecycle import names
from loop_machines.lifecycle.actions import perform
from loop_machines.lifecycle.draft import Draft, Occasion, listing_of
from loop_machines.lifecycle.events import RuleFired, Stepped, worth_keeping
from loop_machines.lifecycle.record import Reason, Tracked

_PLAIN = Occasion()


def tell(draft: Draft, said: Sequence[Input], occasion: Occasion = _PLAIN) -> None:
    before = draft.snapshot
    given = draft.policy.given(draft.own.item, draft.now, occasion.facts, draft.assumed)
    outcome = step(draft.program, before, said, given)
    has_changed = outcome.snapshot != before
    fired = worth_keeping(outcome, has_changed, draft.now)
    if fired or has_changed or not draft.own.machines:
        draft.own.touched = draft.now
        draft.settle_on(outcome.snapshot)
        _track_comments(draft, outcome, fired)
        draft.events += fired
        perform(draft, outcome.effects, occasion)
    for each in outcome.fired:
        if not each.rule:
            draft.log("machine.unhandled", detail=f"{each.machine}.{each.state} has no rule for {each.event!r}")
    draft.events.append(Stepped(said, given, outcome))


def _track_comments(draft: Draft, outcome: Outcome, fired: list[RuleFired]) -> None:
    comments, program = draft.record.comments, draft.program
    state_slot, attempts_slot = program.machines[names.COMMENT].slot, program.counters[names.ATTEMPTS].cell.slot
    reasons = {each.comment: Reason(each.place, each.why) for each in fired if each.machine == names.COMMENT}
    for member in (*outcome.retired, *outcome.snapshot.members):
        known, state = comments[member.key], member.cells[state_slot]
        reason = reasons.get(member.key, known.reason)
        listing = listing_of(draft.policy.rulebook, state)
        comments[member.key] = Tracked(known.comment, state, listing, member.cells[attempts_slot], reason)
