"""Why an item waits, and why its turns failed: what the machines' states alone do not tell."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loop_machines.daemon.slots import holds_slot
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import names
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.jobs import KEPT, Prepare, SendPost, is_verification
from loop_machines.lifecycle.prose import without_colours
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import epoch, iso
from loop_machines.ports.store import PastTurn, Queued, Store
from loop_machines.views import turns
from loop_machines.views.status import described

_MOST_NAMED = 4
_LONGEST_DETAIL = 600
_SAME_STEP_SECONDS = 0.002  # the log's times are in milliseconds


class TurnFault(NamedTuple):
    """Of a turn, or of its workspace."""

    at: float
    cause: str
    detail: str

    def told(self, config: Config, past: Sequence[PastTurn]) -> str:
        """With the last line that the agent wrote, which is where a program says what is wrong."""
        ended = [turn for turn in past if self.is_at(turn.ended)]
        lines = [line.text for turn in ended for line in turns.tail(config, turn, 5).lines if line.text.strip()]
        said = " ".join(without_colours(lines[-1] if lines else self.detail).split())[-_LONGEST_DETAIL:]
        return f"{self.cause or 'of a fault'}: {said}" if said else self.cause

    def is_at(self, moment: float | None) -> bool:
        return moment is not None and abs(self.at - moment) < _SAME_STEP_SECONDS


def faults_of(ledger: Store, owner: Entry) -> list[TurnFault]:
    events = [event for _, event in ledger.history.events(item=owner.id, names=["dispatch.failed"])]
    return [TurnFault(epoch(each["ts"]), each.get("reason") or "", each.get("detail") or "") for each in events]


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
    faults, past = faults_of(writer.ledger, owner), writer.ledger.history.turns(owner.id)
    if faults and not any(turn.outcome == "answered" and turn.began > faults[-1].at for turn in past):
        yield f"a turn failed at {iso(faults[-1].at)}, because {faults[-1].told(writer.policy.config, past)}"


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
    holders = ", ".join(writer.ledger.items.get(each.item).ref.short for each in in_line[:_MOST_NAMED])
    ahead = f" and {len(in_line) - _MOST_NAMED} more" if len(in_line) > _MOST_NAMED else ""
    yield f"it waits for a slot{whose} (the limit is {limit}), behind {holders}{ahead}"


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
