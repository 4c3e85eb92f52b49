"""Why an item or a comment is where it is. Past decisions are quoted as they were recorded, never worked out again."""

from typing import Any

from loop_machines.adapters.sqlite.history import Decision
from loop_machines.adapters.sqlite.items import Entry, Stored
from loop_machines.adapters.sqlite.outbox import KEPT
from loop_machines.core.interpreter import step
from loop_machines.daemon.decisions import decision_of
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.times import iso
from loop_machines.views.status import described

Json = dict[str, Any]
_ALWAYS_SHOWN = ("item", "session")


def decision_json(decision: Decision) -> Json:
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
    ledger, program = writer.ledger, writer.policy.rulebook.program
    owner, snapshot = ledger.items.owner(entry), writer.snapshot(entry)
    speaking = writer.snapshot(owner)
    states = [
        _state(writer, machine.name, speaking.cells[machine.slot], speaking.cells[machine.slot + 1])
        for machine in sorted(program.machines.values(), key=lambda machine: machine.name not in _ALWAYS_SHOWN)
        if not machine.per_member and (machine.name in _ALWAYS_SHOWN or speaking.cells[machine.slot] != machine.initial)
    ]
    # What a read would decide now, without recording it: this is what explains that nothing happens.
    trial = step(
        program, snapshot, [*inputs.OBSERVED, inputs.CAUGHT_UP], writer.policy.given(entry.item, writer.clock.now())
    )
    watched = inputs.is_watched(program, trial.snapshot)
    wanted = ("observed", "caughtUp", "wanted") if watched else ("observed",)
    standing = [decision_of(f, writer.clock.now()) for f in trial.fired if f.event in wanted and f.machine != "link"]
    advice = [state["next"] for state in states if state["next"]]
    if not watched:
        label = writer.policy.config.routing.auto_execute_label
        advice = [state["next"] for state in states if state["next"] and state["machine"] not in _ALWAYS_SHOWN]
        advice += ["Reopen it." if entry.item.closed else f"Add the label {label!r}, or see the rule above."]
    return {
        "ref": str(entry.ref),
        "title": entry.item.title,
        "url": entry.item.url,
        "watched": watched,
        "linkedTo": str(owner.ref) if owner is not entry else None,
        "states": [state for state in states if state["machine"] != "link"] if entry.state else [],
        "troubles": _troubles(writer, owner),
        "standing": [decision_json(each) for each in standing if each and each.why],
        "decisions": [decision_json(decision) for decision in ledger.history.decisions(owner.id)],
        "next": list(dict.fromkeys(advice)),
    }


def _troubles(writer: Writer, owner: Entry) -> list[str]:
    """The causes behind the states of the publishing and posting machines."""
    jobs = [job for job in writer.ledger.outbox.troubled() if job.item == owner.id]
    troubles = [f"{described(job)} {'is kept' if job.hold == KEPT else 'waits'}: {job.trouble}" for job in jobs]
    if owner.notes.get("workTrouble") and owner.state["cells"].get("publishing") != "idle":
        troubles.append(f"the work is not published: {owner.notes['workTrouble']}")
    return troubles


def about_comment(writer: Writer, entry: Entry, stored: Stored) -> Json:
    ledger, comment = writer.ledger, stored.comment
    owner = ledger.items.owner(entry)
    decisions = [decision_json(d) for d in ledger.history.decisions(owner.id) if d.comment == stored.key]
    place, why = ledger.history.reason(stored.reason)
    state = _state(writer, "comment", stored.state, None)
    return state | {
        "key": stored.key,
        "id": stored.public_id,
        "author": comment and comment.author,
        "url": comment and comment.url,
        "attempts": stored.attempts,
        "waiting": stored.listing == "open",
        "rule": place,
        "why": why,
        "decisions": decisions,
    }


def _state(writer: Writer, machine: str, name: str, deadline: float | None) -> Json:
    state = writer.policy.rulebook.program.machines[machine].states.get(name)
    texts = {"means": state.means, "next": state.next} if state else {"means": "", "next": ""}
    return {"machine": machine, "state": name, **texts, "until": deadline and iso(deadline)}
