"""Why an item waits, and why its turns failed: what the machines' states alone do not tell."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from loop_machines.adapters.layout import Layout
from loop_machines.daemon.slots import holds_slot
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import CHECKS
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import parse_ref
from loop_machines.lifecycle.jobs import KEPT, Prepare, SendPost, is_verification
from loop_machines.lifecycle.prose import without_colours
from loop_machines.lifecycle.record import GIVEN_UP, Concern, Entry
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.times import epoch, iso
from loop_machines.ports.store import PastTurn, Queued, Store
from loop_machines.views import turns
from loop_machines.views.status import described

_OF_THE_WORK = frozenset({names.PUBLISHING, names.VERIFICATION})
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
        last, detail = _one_line(lines[-1] if lines else ""), _one_line(self.detail)
        cause = self.cause or "of a fault"
        if not last:
            return f"{cause}: {detail}" if detail else cause
        is_own_detail = detail and last not in detail
        return f"{cause}{f' ({detail})' if is_own_detail else ''}. Its last line was: {last}"

    def is_at(self, moment: float | None) -> bool:
        return moment is not None and abs(self.at - moment) < _SAME_STEP_SECONDS


def faults_of(ledger: Store, owner: Entry) -> list[TurnFault]:
    events = [event for _, event in ledger.history.events(item=owner.id, names=["dispatch.failed"])]
    return [TurnFault(epoch(each["ts"]), each.get("reason") or "", each.get("detail") or "") for each in events]


def _one_line(text: str) -> str:
    return " ".join(without_colours(text).split())[-_LONGEST_DETAIL:]


class Need(NamedTuple):
    """What an item wants of a person, and what lies behind that."""

    concerns: list[Concern]
    causes: list[str]

    @property
    def lines(self) -> list[str]:
        return [*(concern.means for concern in self.concerns), *self.causes]


def need_of(writer: Writer, owner: Entry) -> Need:
    heads, rulebook = writer.ledger.outbox.heads(), writer.policy.of(owner.ref.repo).rulebook
    machines = {concern: machine_of(rulebook, concern) for concern in owner.concerns}
    causes = [
        *_faults(writer, owner),
        *(_failed_checks(writer.ledger, owner) if names.CHECKS in machines.values() else ()),
        *_waits_for_slot(writer, owner, heads),
        *_writes(writer, owner, heads),
        *_publishing(writer, owner, heads),
    ]
    if owner.work_trouble and not _is_publishing(writer, owner) and _OF_THE_WORK.intersection(machines.values()):
        causes.append(f"the work's last setback: {_one_line(owner.work_trouble)}")
    return Need([_with_end(concern, machine, owner) for concern, machine in machines.items()], causes)


def needs_among(writer: Writer, lines: Sequence[Mapping[str, Any]]) -> dict[str, Need]:
    """By ref, of those of `status.items` that have one."""
    needy = [parse_ref(line["ref"], writer.policy.config.forge) for line in lines if line["needsYou"]]
    entries = [writer.ledger.items.find(address.ref) for address in needy if address]
    return {str(entry.ref): need_of(writer, entry) for entry in entries if entry}


def machine_of(rulebook: Rulebook, concern: Concern) -> str:
    """That its first fact is about."""
    fact = next((each.fact for each in rulebook.concerns.get(concern, ())), "")
    flag = rulebook.program.flags.get(fact)
    return flag.machine if flag else fact.partition(".")[0]


def _with_end(concern: Concern, machine: str, owner: Entry) -> Concern:
    end = owner.cells.get(f"{machine}.timer")
    if isinstance(end, int | float):
        return Concern(concern.name, f"{concern.means} That ends at {iso(end)}.", concern.next)
    return concern


def _faults(writer: Writer, owner: Entry) -> Iterator[str]:
    """Of each comment that waits for a retry, and of the last turn unless one has gone well since."""
    ledger, config = writer.ledger, writer.policy.config
    faults, past = faults_of(ledger, owner), ledger.history.turns(owner.id)
    if not faults:
        return
    is_last_told = any(turn.outcome == "answered" and turn.began > faults[-1].at for turn in past)
    for url, moment in list(_given_up(ledger, owner).items())[:_MOST_NAMED]:
        if fault := next((each for each in faults if each.is_at(moment)), None):
            is_last_told = is_last_told or fault is faults[-1]
            yield f"the comment {url} was given up at {iso(fault.at)}, because {fault.told(config, past)}"
    if not is_last_told:
        yield f"a turn failed at {iso(faults[-1].at)}, because {faults[-1].told(config, past)}"


def _given_up(ledger: Store, owner: Entry) -> dict[str, float]:
    """By address, when each was."""
    unresolved = ledger.comments.among(owner.id, [member.key for member in owner.members])
    urls = {key: each.comment.url for key, each in unresolved.items() if each.listing == GIVEN_UP and each.comment}
    decisions = ledger.history.decisions(owner.id) if urls else []
    return {urls[each.comment] or each.comment: each.at for each in decisions if each.comment in urls}


def _failed_checks(ledger: Store, owner: Entry) -> Iterator[str]:
    comments = [stored.comment for entry in ledger.items.family(owner) for stored in ledger.comments.of(entry.id)]
    verdicts = [comment for comment in comments if comment and comment.kind == CHECKS and comment.body]
    if verdicts:
        yield f"its checks said: {_one_line(verdicts[-1].body.strip().splitlines()[0])}"


def _waits_for_slot(writer: Writer, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    config = writer.policy.config
    preparing = [each for each in heads if isinstance(each.job, Prepare)]
    own = next((each for each in preparing if each.item == owner.id), None)
    if config.workers.temporal:
        from loop_machines.views import workers

        yield from workers.waits(writer.ledger, config, owner, heads)
    if not own or own.trouble:
        return
    in_line = [*(each for each in heads if holds_slot(each)), *preparing[: preparing.index(own)]]
    limit, whose = config.most_turns, ""
    if len(in_line) < limit and own.repo in config.overrides:
        in_line = [each for each in in_line if each.repo == own.repo]
        limit, whose = config.of(own.repo).most_turns, f" of {own.repo}"
    if len(in_line) < limit:
        if not config.workers.temporal:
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
            yield f"{described(queued.job)} waits among {len(posts)} posts, which go out one by one"


def _publishing(writer: Writer, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    if any(each.item == owner.id and is_verification(each.job) for each in heads):
        yield "the work is being verified, and the next turn waits for that"
    if owner.work_trouble and _is_publishing(writer, owner):
        yield f"the work is not published: {owner.work_trouble}"
        worked_on = writer.ledger.items.get(owner.subject or owner.id)
        here = Layout(writer.policy.config.root, worked_on.home).workspace
        yield f"its workspace is on the worker {worked_on.worker}" if worked_on.worker else f"its workspace is {here}"


def _is_publishing(writer: Writer, owner: Entry) -> bool:
    at_rest = writer.policy.of(owner.ref.repo).rulebook.program.machines[names.PUBLISHING].initial
    return owner.cells.get(names.PUBLISHING) != at_rest
