"""Watches one history from outside, as a story plays it, and says which promises break."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field

from loop_machines.check.judging import Followed, Judge, View
from loop_machines.check.promises import (
    GIVEN_UP,
    LATE,
    PROMPTING,
    READING,
    RECORDING,
    RESOLVED,
    Invariant,
    Memory,
    Promises,
    Traits,
    doing,
    raising,
)
from loop_machines.core.interpreter import TIMEOUT, Effect, Fired, Input, Member
from loop_machines.core.model import Given, Program, Rank, State
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.events import Stepped

YES, NO = -1, 0  # so that `~` negates


@dataclass
class Counts:
    limits: Mapping[str, int]
    counts: dict[str, int]

    def holds(self, memory: Memory) -> int:
        needed = self.limits[memory.times] if memory.times else 1
        return YES if 0 < needed <= self.counts.get(memory.name, 0) else NO

    def update(self, memory: Memory, ends: int, counts: int) -> None:
        if ends:
            self.counts[memory.name] = 0
        if counts:
            self.counts[memory.name] = self.counts.get(memory.name, 0) + 1


@dataclass
class Tracked:
    facts: frozenset[str]
    counts: dict[str, int] = field(default_factory=dict)  # by memory
    listing: tuple[str, ...] = ()

    def has(self, traits: Traits) -> int:
        return YES if all((name in self.facts) == wanted for name, wanted in traits) else NO


@dataclass
class Recollection:
    """Of one item."""

    counts: dict[str, int] = field(default_factory=dict)  # by memory
    comments: dict[str, Tracked] = field(default_factory=dict)
    newest: Rank = None  # of the last recorded command
    is_watched: bool = False


def listing_in(state: State) -> tuple[str, ...]:
    """How the record lists a comment in that state."""
    if names.GIVEN_UP in state.tags:
        return RESOLVED, GIVEN_UP
    return (RESOLVED,) if state.final else ()


class Observer:
    def __init__(self, program: Program, promises: Promises, limits: Mapping[str, int]) -> None:
        self.program, self.limits, self.judge = program, limits, Judge(promises, NO)
        self.at_steps = [each for each in promises.invariants if not each.at_rest]
        self.at_rest = [each for each in promises.invariants if each.at_rest]

    def observe(self, known: Recollection, step: Stepped) -> list[Invariant]:
        """Each input is one moment. A comment sees its own effects; the item sees them all."""
        effects: list[list[Effect]] = [[] for _ in step.inputs]
        fired: list[list[Fired]] = [[] for _ in step.inputs]
        for effect in step.outcome.effects:
            effects[effect.cause].append(effect)
        for each in step.outcome.fired:
            fired[each.cause].append(each)
        broken = []
        for cause, said in enumerate(step.inputs):
            is_question = self._is_question(said)
            changed = deepcopy(known) if is_question else known
            views = self._moment(changed, said, step.given, effects[cause], fired[cause])
            broken += _broken(self.at_steps, views)
        return broken

    def _is_question(self, said: Input) -> bool:
        signal = self.program.vocabulary.events.get(said.send.name)
        return bool(signal and signal.is_question)

    def _moment(
        self, known: Recollection, said: Input, given: Given, effects: list[Effect], fired: list[Fired]
    ) -> list[View[int]]:
        brought = self._bring(known, said)
        self._follow(known, fired)
        done: dict[str | None, set[str]] = {}
        for effect in effects:
            done.setdefault(effect.member.key if effect.member else None, set()).update(self._observed_in(effect))
            if effect.action.name in RECORDING and effect.member:
                known.newest = effect.member.rank
        comments = []
        for key, tracked in known.comments.items():
            raised = raising(said.send) if _is_for(said, key) else ()
            seen = _holding([*tracked.listing, *raised, *done.get(key, ())])
            comments.append(Followed(YES, seen, tracked.has, Counts(self.limits, tracked.counts)))
        happened = _holding(brought.union(raising(said.send), *done.values()))
        views = self.judge.views(_facts(known, given), happened, Counts(self.limits, known.counts), comments)
        known.comments = {key: each for key, each in known.comments.items() if each.listing != (RESOLVED,)}
        return views

    def _bring(self, known: Recollection, said: Input) -> frozenset[str]:
        """The facts of the comment or the command that comes with it."""
        member = said.member
        if not isinstance(member, Member):
            return frozenset()
        is_late = inputs.STALE in member.facts or (known.newest is not None and member.rank < known.newest)
        facts = member.facts | {LATE} if is_late else member.facts
        if said.send.machine == names.COMMENT:
            known.comments[member.key] = Tracked(facts)
        return facts

    def _follow(self, known: Recollection, fired: list[Fired]) -> None:
        for each in fired:
            if not each.rule:
                continue
            if each.machine == names.COMMENT and each.rule.to and each.key in known.comments:
                known.comments[each.key].listing = listing_in(self.program.machines[names.COMMENT].states[each.rule.to])
            for action in each.rule.do:
                if not action.outward and action.argument == names.WATCHED:
                    known.is_watched = action.name == "set"

    def _observed_in(self, effect: Effect) -> list[str]:
        flags = self.program.flags.items() if effect.action.name in PROMPTING else ()
        shown = [name for name, flag in flags if not flag.cell.per_member and effect.cells[flag.cell.slot]]
        return [*doing(effect.action), *(f"told {name}" for name in shown)]

    def unmet(self, known: Recollection, given: Given) -> list[Invariant]:
        """The promises `at: rest` that would be broken if nothing more happened."""
        comments = [
            Followed(YES, _holding(each.listing), each.has, Counts(self.limits, each.counts))
            for each in known.comments.values()
        ]
        return _broken(
            self.at_rest, self.judge.views(_facts(known, given), None, Counts(self.limits, known.counts), comments)
        )


def _holding(observations: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(observations, YES)


def _facts(known: Recollection, given: Given) -> dict[str, int]:
    return _holding(given.facts) | {READING: YES if known.is_watched else NO}


def _broken(invariants: list[Invariant], views: list[View[int]]) -> list[Invariant]:
    return [invariant for view in views for invariant in invariants if view.breaks(invariant)]


def _is_for(said: Input, key: str) -> bool:
    if isinstance(said.member, Member):
        return said.member.key == key
    return said.member in (None, key) or said.send.event == TIMEOUT
