"""Why an item waits, and why its turns failed: what the machines' states alone do not tell."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loop_machines.daemon.slots import holds_slot
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import names
from loop_machines.lifecycle.jobs import KEPT, Prepare, SendPost, is_verification
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch, iso
from loop_machines.ports.store import Queued, Store
from loop_machines.views.status import described

_MOST_NAMED = 4
_LONGEST_DETAIL = 600
_SAME_STEP_SECONDS = 0.002  # the log's times are in milliseconds


class TurnFault(NamedTuple):
    at: float
    cause: str
    detail: str


def faults_of(ledger: Store, owner: Entry) -> list[TurnFault]:
    events = ledger.history.events(item=owner.id, names=["dispatch.failed"])
    return [
        TurnFault(epoch(event["ts"]), event.get("reason") or "", (event.get("detail") or "")[-_LONGEST_DETAIL:].strip())
        for _, event in events
    ]


def fault_at(faults: Sequence[TurnFault], moment: float | None) -> TurnFault | None:
    """The one that the step at that moment was about."""
    return next((fault for fault in faults if moment and abs(fault.at - moment) < _SAME_STEP_SECONDS), None)


def troubles(writer: Writer, owner: Entry) -> list[str]:
    heads = writer.ledger.outbox.heads()
    return [
        *_concerns(writer, owner),
        *_last_fault(writer, owner),
        *_waits_for_slot(writer, owner, heads),
        *_writes(writer, owner, heads),
        *_publishing(writer, owner, heads),
    ]


def _concerns(writer: Writer, owner: Entry) -> Iterator[str]:
    """Each with the timer of the machine that its first fact is about, if that has one."""
    rulebook = writer.policy.of(owner.ref.repo).rulebook
    for concern in owner.concerns:
        fact = next((each.fact for each in rulebook.concerns.get(concern, ())), "")
        flag = rulebook.program.flags.get(fact)
        end = owner.cells.get(f"{flag.machine if flag else fact.partition('.')[0]}.timer")
        yield f"{concern.means} That ends at {iso(end)}." if isinstance(end, int | float) else concern.means


def _last_fault(writer: Writer, owner: Entry) -> Iterator[str]:
    """Unless a turn has gone well since."""
    faults, turns = faults_of(writer.ledger, owner), writer.ledger.history.turns(owner.id)
    if faults and not any(turn.outcome == "answered" and turn.began > faults[-1].at for turn in turns):
        fault = faults[-1]
        detail = f" ({' '.join(fault.detail.split())})" if fault.detail else ""
        yield f"the last failed turn, at {iso(fault.at)}, failed because {fault.cause or 'of a fault'}{detail}"


def _waits_for_slot(writer: Writer, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    config = writer.policy.config
    preparing = [each for each in heads if isinstance(each.job, Prepare)]
    own = next((each for each in preparing if each.item == owner.id), None)
    if not own or own.trouble:
        return
    in_line = [*(each for each in heads if holds_slot(each, config)), *preparing[: preparing.index(own)]]
    limit, whose = config.routing.max_concurrent_dispatches, ""
    if len(in_line) < limit and own.repo in config.overrides:
        in_line = [each for each in in_line if each.repo == own.repo]
        limit, whose = config.of(own.repo).routing.max_concurrent_dispatches, f" of {own.repo}"
    if len(in_line) < limit:
        yield "it has a slot, and its workspace is being fetched or set up"
        return
    holders = ", ".join(writer.ledger.items.get(each.item).ref.short for each in in_line[: min(limit, _MOST_NAMED)])
    ahead = f", and {len(in_line) - limit} more wait ahead of it" if len(in_line) > limit else ""
    yield f"it waits for a slot: each of the {limit}{whose} is taken, as by {holders}{ahead}"


def _writes(writer: Writer, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    now = writer.clock.now()
    for queued in writer.ledger.outbox.troubled():
        if queued.item == owner.id:
            until = f" until {iso(queued.not_before)}" if queued.not_before > now else ""
            yield f"{described(queued.job)} {'is kept' if queued.hold == KEPT else 'waits'}{until}: {queued.trouble}"
    posts = [each for each in heads if isinstance(each.job, SendPost) and not each.trouble]
    for queued in posts:
        if queued.item == owner.id and len(posts) > 1:
            yield f"{described(queued.job)} waits among {len(posts)} posts, since GitHub takes one a second"


def _publishing(writer: Writer, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    if any(each.item == owner.id and is_verification(each.job) for each in heads):
        yield "the work is being verified, and the next turn waits for that"
    at_rest = writer.policy.of(owner.ref.repo).rulebook.program.machines[names.PUBLISHING].initial
    if owner.work_trouble and owner.cells.get(names.PUBLISHING) != at_rest:
        yield f"the work is not published: {owner.work_trouble}"
