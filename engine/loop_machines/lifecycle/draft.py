"""A decision in the making: a copy of the record, and the jobs and events that have come of it so far."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from loop_machines.core.interpreter import Input, Member, Run, Snapshot, newcomer, timers
from loop_machines.core.model import Given, Literal
from loop_machines.lifecycle import inputs, names, snapshots
from loop_machines.lifecycle.comments import ACTIVITIES, TERMINAL, WRITTEN, Comment, Rank
from loop_machines.lifecycle.events import Event, Logged
from loop_machines.lifecycle.happenings import Happening
from loop_machines.lifecycle.jobs import Amendment, Job, RunTurn
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import GIVEN_UP, OPEN, SEEN, Concern, ControlRecord, Entry, Listing, Record, Tracked
from loop_machines.lifecycle.results import CheckedOut, Result
from loop_machines.lifecycle.rules import Rulebook

_SHOWN_WHILE_BUSY = (names.VERIFICATION, names.PUBLISHING, names.POSTING)
_NO_RESULT = Result("")


@dataclass(frozen=True)
class Occasion:
    """What a step's actions may need to know of its happening."""

    facts: Iterable[str] = ()  # of the item, beside those that it has anyway
    result: Result = _NO_RESULT
    quoted: str = ""  # text that a notice may show
    thread: int = 0  # where a notice goes that is about no comment, if not on the item
    issue: int | None = None  # that `link` would link to
    ended_turn: RunTurn | None = None
    subject: Entry | None = None  # whose workspace is ready
    checked_out: CheckedOut = field(default_factory=CheckedOut)
    restored: dict[Rank, ControlRecord] = field(default_factory=dict)  # the commands of `item.imported`


class Draft:
    def __init__(self, policy: Policy, record: Record, happening: Happening) -> None:
        self.policy, self.program, self.now = policy, policy.rulebook.program, happening.at
        self.record = record.copy()
        self.own = self.record.own
        self.jobs: list[Job | Amendment] = []
        self.events: list[Event] = []
        self.snapshot = snapshots.load(self.program, self.own.machines)
        self.assumed = happening.assumed
        self._nonce, self._ids = happening.nonce, 0

    def new_id(self) -> uuid.UUID:
        self._ids += 1
        digest = uuid.uuid5(uuid.NAMESPACE_OID, f"{self._nonce} {self._ids}")
        return uuid.UUID(bytes=digest.bytes, version=4)

    def log(self, name: str, /, **fields: Any) -> None:
        self.events.append(Logged(name, fields))

    def arrival(self, comment: Comment, context: Iterable[str] = (), rank: Rank | None = None) -> Input:
        """The comment joins the record, and this input brings it to the machines."""
        self.record.comments[comment.key] = Tracked(comment, "", OPEN)
        facts = self.policy.of_comment(self.own.item, comment, context, self.assumed)
        author = "" if comment.kind == TERMINAL else (comment.author or "").lower()
        return inputs.seen(newcomer(self.program, comment.key, facts, rank or comment.rank, author))

    def comment_of(self, member: Member | None) -> Comment | None:
        tracked = self.record.comments.get(member.key) if member else None
        return tracked.comment if tracked else None

    def waiting(self) -> list[Comment]:
        """In their order. A given-up comment does not wait."""
        tracked = [self.record.comments[member.key] for member in self.snapshot.members]
        return [each.comment for each in tracked if each.listing == OPEN]

    def settle_on(self, snapshot: Snapshot) -> None:
        """Makes it the record's, with all that follows from it."""
        own, program = self.own, self.program
        self.snapshot, own.machines = snapshot, snapshots.dump(program, snapshot)
        own.wake = min((due for due, _ in timers(program, snapshot)), default=None)
        own.watched = inputs.is_watched(program, snapshot)
        own.active = inputs.has_tag(program, snapshot, names.SESSION, names.ACTIVE)
        own.needs_operator = inputs.has_tag(program, snapshot, names.PUBLISHING, names.NEEDS_OPERATOR)
        own.concerns = self._concerns()
        busy = [name for name in _SHOWN_WHILE_BUSY if own.cells[name] != program.machines[name].initial]
        own.under_way = tuple(f"{name} {own.cells[name]}" for name in busy)

    def _concerns(self) -> tuple[Concern, ...]:
        run, facts = Run(self.program, self.snapshot, Given(frozenset(), {}, self.policy.limits)), self.program.facts

        def holds(each: Literal) -> bool:
            test = facts[each.fact].test
            return bool(test and test(run, None)) == each.wanted

        return tuple(concern for concern, when in self.policy.rulebook.concerns.items() if all(map(holds, when)))


def listing_of(rulebook: Rulebook, state: str) -> Listing:
    found = rulebook.program.machines[names.COMMENT].states[state]
    if names.GIVEN_UP in found.tags:
        return GIVEN_UP
    return SEEN if found.final else OPEN


def ranks_of(comments: Sequence[Comment]) -> list[Rank]:
    """Of what people wrote or did on a thread."""
    return [comment.rank for comment in comments if comment.kind in WRITTEN or comment.kind in ACTIVITIES]
