"""Rules that can never fire, and promises that hold only because their condition never arises."""

from collections.abc import Sequence

from loop_machines.check import facts
from loop_machines.check.move import Kind
from loop_machines.check.promises import Case, Invariant
from loop_machines.check.search import Search
from loop_machines.core.model import Literal, Rule


def unfired(search: Search) -> list[Rule]:
    def may_fire(rule: Rule) -> bool:
        moves = [move for move in search.model.moves if rule in move.walk.fired]
        return any(search.may_hold(move.guard & move.walk.fired[rule]) for move in moves)

    return [rule for rule in search.model.layout.program.rules() if not rule.ignores and not may_fire(rule)]


def is_idle(search: Search, invariant: Invariant) -> bool:
    return not any(_may_arise(search, invariant, case) for case in invariant.never)


def _may_arise(search: Search, invariant: Invariant, case: Case) -> bool:
    """A case reads "when these, never the last". Its condition is the others, and that the last means something."""
    if any({*excuse.changing, *excuse.traits} <= {*case.changing, *case.traits} for excuse in invariant.unless):
        return False
    condition = [each for each in case.changing if each != case.last]
    if case.traits and not _some_comment_has(search, case.traits):
        return False
    is_alone = not condition and not case.traits
    must_hold = [condition] if is_alone or case.last in case.traits else [condition, [case.last]]
    return all(_may_hold(search, invariant, literals) for literals in must_hold)


def _may_hold(search: Search, invariant: Invariant, literals: Sequence[Literal]) -> bool:
    model = search.model
    for move in [model.resting] if invariant.at_rest else model.moves:
        for when, view in move.views:
            if view.about != invariant.about:
                continue
            truth = move.guard & when & view.all_of(literals) & ~view.any_of(invariant.unless)
            if truth.satisfiable() and search.may_hold(truth):
                return True
    return False


def _some_comment_has(search: Search, traits: Sequence[Literal]) -> bool:
    layout = search.model.layout
    arrivals = [move for move in search.model.moves if move.kind in (Kind.COMMENT, Kind.TERMINAL, Kind.SETBACK)]
    return any(search.may_hold(move.guard & facts.all_hold(layout, move.brought, traits)) for move in arrivals)
