"""Why an item or a comment is where it is. Past decisions are quoted as they were recorded, never worked out again."""

from typing import Any

from loop_machines.core.interpreter import step
from loop_machines.core.model import Program
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import inputs, names, snapshots
from loop_machines.lifecycle.events import RuleFired, explained
from loop_machines.lifecycle.record import OPEN, Entry
from loop_machines.lifecycle.times import iso
from loop_machines.ports.store import StoredComment
from loop_machines.views import causes

Json = dict[str, Any]
_ALWAYS_SHOWN = (names.ITEM, names.SESSION)


def decision_json(decision: RuleFired) -> Json:
    return {
        "at": iso(decision.at),
        "comment": decision.comment,
        "machine": decision.machine,
        "event": decision.event,
        "from": decision.source,
        "to": decision.target,
        "rule": decision.place,
        "why": decision.why,
        "facts": decision.facts,
    }


def about_item(writer: Writer, entry: Entry) -> Json:
    """`entry` may be one that the ledger does not hold."""
    ledger, policy = writer.ledger, writer.policy.of(entry.ref.repo)
    program = policy.rulebook.program
    owner, snapshot = ledger.items.owner(entry), snapshots.load(program, entry.machines)
    speaking = snapshots.load(program, owner.machines)
    states = [
        _state(program, machine.name, speaking.cells[machine.slot], speaking.cells[machine.timer_slot])
        for machine in sorted(program.machines.values(), key=lambda machine: machine.name not in _ALWAYS_SHOWN)
        if not machine.per_member and (machine.name in _ALWAYS_SHOWN or speaking.cells[machine.slot] != machine.initial)
    ]
    # What a read would decide now, without recording it: this is what explains that nothing happens.
    trial = step(program, snapshot, [*inputs.OBSERVED, inputs.CAUGHT_UP], policy.given(entry.item, writer.clock.now()))
    watched = inputs.is_watched(program, trial.snapshot)
    wanted = ("observed", "caughtUp", "wanted") if watched else ("observed",)
    standing = [explained(f, writer.clock.now()) for f in trial.fired if f.event in wanted and f.machine != names.LINK]
    concerned = {causes.machine_of(policy.rulebook, concern) for concern in owner.concerns if concern.next}
    advice = [state["next"] for state in states if state["next"] and state["machine"] not in concerned]
    if not watched:
        label = policy.config.routing.auto_execute_label
        advice = [state["next"] for state in states if state["next"] and state["machine"] not in _ALWAYS_SHOWN]
        advice += ["Reopen it." if entry.item.closed else f"Add the label {label!r}, or see the rule above."]
    return {
        "ref": str(entry.ref),
        "title": entry.item.title,
        "url": entry.item.url,
        "watched": watched,
        "linkedTo": str(owner.ref) if owner is not entry else None,
        "worker": owner.worker or None,
        "states": [state for state in states if state["machine"] != names.LINK] if entry.machines else [],
        "troubles": causes.need_of(writer, owner).lines if owner.id else [],
        "standing": [decision_json(each) for each in standing if each and each.why],
        "decisions": [decision_json(decision) for decision in ledger.history.decisions(owner.id)],
        "needsYou": [concern.name for concern in owner.concerns],
        "next": list(dict.fromkeys([*(concern.next for concern in owner.concerns if concern.next), *advice])),
    }


def about_comment(writer: Writer, entry: Entry, stored: StoredComment) -> Json:
    ledger, comment = writer.ledger, stored.comment
    owner = ledger.items.owner(entry)
    decisions = [decision_json(d) for d in ledger.history.decisions(owner.id) if d.comment == stored.key]
    reason = ledger.history.reason(stored.reason)
    state = _state(writer.policy.of(entry.ref.repo).rulebook.program, names.COMMENT, stored.state, None)
    return state | {
        "key": stored.key,
        "id": stored.public_id,
        "author": comment and comment.author,
        "url": comment and comment.url,
        "attempts": stored.attempts,
        "waiting": stored.listing == OPEN,
        "rule": reason.place,
        "why": reason.why,
        "decisions": decisions,
    }


def _state(program: Program, machine: str, name: str, deadline: float | None) -> Json:
    state = program.machines[machine].states.get(name)
    texts = {"means": state.means, "next": state.next} if state else {"means": "", "next": ""}
    return {"machine": machine, "state": name, **texts, "until": deadline and iso(deadline)}
