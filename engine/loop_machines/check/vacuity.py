"""Rules that can never fire, and promises that hold only because their condition never arises."""

from collections.abc import Iterator, Sequence
from functools import cache

from oxidd.util import DDMemoryError

from loop_machines.check import facts
from loop_machines.check.diagrams import TooLarge, Truth
from loop_machines.check.layout import Layout
from loop_machines.check.move import Kind
from loop_machines.check.promises import Case, Invariant
from loop_machines.check.search import Search
from loop_machines.core.model import Literal, Rule
from loop_machines.rulebook.loading import load_rulebook, read_sources

_WORK_FOR_CLOSER_LOOKS = 20_000_000  # in nodes made; some ten seconds


def unfired(search: Search) -> list[Rule]:
    """A rule that is not one of the bundled ones gets a closer look, with all that its guards name kept."""
    model, outline = search.model, search.outline
    bundled = set(map(_outset, load_rulebook(read_sources(None)).program.rules()))
    closer = cache(lambda aspects: Search(outline.keeping(*aspects)))
    everyday = cache(lambda aspects: closer(aspects).everyday())

    def firing(rule: Rule) -> list[Truth]:
        return [move.guard & move.walk.fired[rule] for move in model.moves if rule in move.walk.fired]

    def may_fire_on_a_closer_look(rule: Rule) -> bool:
        named = set(_aspects_of(rule, model.layout))
        if _outset(rule) in bundled or any(named <= each.kept for each in (outline, *outline.parts)):
            return True
        aspects, anywhere = frozenset(named - outline.kept), model.space.any_of(firing(rule))
        try:
            return everyday(aspects).may_hold(anywhere) or closer(aspects).may_hold(anywhere)
        except (TooLarge, DDMemoryError):  # a warning is no reason to refuse a proof
            return True

    rules = [rule for rule in model.layout.program.rules() if not rule.ignores]
    possible = {rule for rule in rules if any(map(search.may_hold, firing(rule)))}
    model.space.allow_only(_WORK_FOR_CLOSER_LOOKS)
    return [rule for rule in rules if not (rule in possible and may_fire_on_a_closer_look(rule))]


def _outset(rule: Rule) -> tuple[str, str, tuple[Literal, ...]]:
    return rule.machine, rule.event, rule.when


def _aspects_of(rule: Rule, layout: Layout) -> Iterator[str]:
    cells = layout.cells | layout.arriving.cells
    named = [rule.machine, *(each.fact.removeprefix("some ").partition(".")[0] for each in rule.when)]
    variables = {cells[name] for name in named if name in cells}
    return (aspect for aspect, own in layout.aspects.items() if variables.intersection(own))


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
