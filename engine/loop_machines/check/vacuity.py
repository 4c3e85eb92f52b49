"""Rules that can never fire, and promises that hold only because their condition never arises."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from oxidd.util import DDMemoryError

from loop_machines.check import facts
from loop_machines.check.diagrams import Space, TooLarge, Truth
from loop_machines.check.model import Model
from loop_machines.check.move import Kind
from loop_machines.check.outline import Outline
from loop_machines.check.promises import Case, Invariant
from loop_machines.check.search import Search
from loop_machines.core.model import Literal, Program, Rule

WORK_FOR_EACH = 20_000_000  # in nodes made; some ten seconds
_MOST_UNDECIDED = 3  # after these, only what is cheap is tried
_MOST_NODES = 30_000  # of a sample; found by measuring
_Ways = list[list[Truth]]  # it happens if each truth of any one way holds in some history
_Subject = TypeVar("_Subject", Rule, Invariant)


@dataclass
class Vacuity:
    unfired: list[Rule] = field(default_factory=list)
    idle: list[Invariant] = field(default_factory=list)
    undecided: list[Rule | Invariant] = field(default_factory=list)  # may be either, as the search passed its limit

    def note_rules(self, search: Search) -> None:
        program = search.model.layout.program
        rules = [rule for rule in program.rules() if not (rule.ignores or _is_in_case(rule, program))]
        self.unfired += self._never(search, {rule: [[_firing(search.model, rule)]] for rule in rules})

    def note_promises(self, search: Search, invariants: Iterable[Invariant]) -> None:
        self.idle += self._never(search, {each: _arising(search.model, each) for each in invariants if each.never})

    def _never(self, search: Search, subjects: dict[_Subject, _Ways]) -> list[_Subject]:
        """Most things happen early, which is cheap to show. Each of the rest gets a search of its own."""
        space, first, never = search.space, search.outline, []
        space.allow_only(WORK_FOR_EACH)
        with suppress(TooLarge, DDMemoryError):
            for sample in _samples(search.whole):
                subjects = _beyond(space, sample, subjects)
                if not any(subjects.values()):
                    break
        for subject, ways in subjects.items():
            search.outline = first  # what one search had to keep would only slow the next
            space.allow_only(WORK_FOR_EACH)
            try:
                ways = [way for way in ways if all(map(search.may_hold, way))]
                if ways and len(self.undecided) >= _MOST_UNDECIDED:
                    self.undecided.append(subject)
                elif not any(all(search.path_to([truth]) is not None for truth in way) for way in ways):
                    never.append(subject)
            except (TooLarge, DDMemoryError):  # a warning is no reason to refuse a proof
                self.undecided.append(subject)
        return never


def _is_in_case(rule: Rule, program: Program) -> bool:
    return any(each.wanted and program.facts[each.fact].is_for_edits for each in rule.when)


def _samples(whole: Outline) -> Iterator[Truth]:
    """More and more situations of the whole model: all that plain histories lead to, then a few moves of any kind."""
    plain = whole.stages[: 1 + next(at for at, stage in enumerate(whole.stages) if stage.has_loops_own)]
    sample = whole.beginnings
    for stage in [*plain, whole.stages[-1]]:
        before = whole.space.no
        while sample != before and sample.node_count() < _MOST_NODES:
            before = sample
            for move in stage.moves:
                if sample.node_count() < _MOST_NODES:
                    sample |= whole.forward(move, sample) & stage.within
            yield sample


def _beyond(space: Space, sample: Truth, subjects: dict[_Subject, _Ways]) -> dict[_Subject, _Ways]:
    """Those that do not happen in the sample."""

    def is_met(way: list[Truth]) -> bool:
        return all(space.meet(sample, truth) for truth in way)

    return {subject: ways for subject, ways in subjects.items() if not any(map(is_met, ways))}


def _in_any(model: Model, truths: Iterable[Truth]) -> Truth:
    return model.space.any_of(truth.exists(model.space.chosen) for truth in truths)


def _firing(model: Model, rule: Rule) -> Truth:
    return _in_any(model, (move.guard & move.walk.fired[rule] for move in model.moves if rule in move.walk.fired))


def _arising(model: Model, invariant: Invariant) -> _Ways:
    cases = [case for case in invariant.never if not _is_always_excused(case, invariant)]
    return [list(_conditions(model, invariant, case)) for case in cases]


def _is_always_excused(case: Case, invariant: Invariant) -> bool:
    return any({*excuse.changing, *excuse.traits} <= {*case.changing, *case.traits} for excuse in invariant.unless)


def _conditions(model: Model, invariant: Invariant, case: Case) -> Iterable[Truth]:
    """A case reads "when these, never the last". Its condition is the others, and that the last means something."""
    if case.traits:
        arrivals = [move for move in model.moves if move.kind in (Kind.COMMENT, Kind.TERMINAL, Kind.SETBACK)]
        yield _in_any(
            model, (move.guard & facts.all_hold(model.layout, move.brought, case.traits) for move in arrivals)
        )
    condition = [each for each in case.changing if each != case.last]
    yield _unexcused(model, invariant, condition)
    is_alone = not condition and not case.traits
    if not is_alone and case.last not in case.traits:
        yield _unexcused(model, invariant, [case.last])


def _unexcused(model: Model, invariant: Invariant, literals: Sequence[Literal]) -> Truth:
    truths = (
        move.guard & when & view.all_of(literals) & ~view.any_of(invariant.unless)
        for move in ([model.resting] if invariant.at_rest else model.moves)
        for when, view in move.views
        if view.about == invariant.about
    )
    return _in_any(model, truths)
