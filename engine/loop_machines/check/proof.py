"""Proves a rulebook's promises, or finds a history that breaks one."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

from oxidd.util import DDMemoryError

from loop_machines.check.counterexamples import as_story
from loop_machines.check.diagrams import MAX_NODES, Budget, TooLarge
from loop_machines.check.layout import CORE, counters_of, highest_counts
from loop_machines.check.model import Model
from loop_machines.check.promises import ITEM, Case, Invariant, Promises, doing, narrowed, promises_of
from loop_machines.check.search import Found, Search, first_outline
from loop_machines.check.vacuity import Vacuity
from loop_machines.check.walk import Unhandled
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle import names
from loop_machines.lifecycle.rules import Rulebook

MOST_WORK = {1: 100_000_000, 2: 1_000_000_000, 3: 10_000_000_000}  # by depth, in nodes made

HANDLED = "every event is handled"


class Violation(NamedTuple):
    promise: str
    where: str
    story: dict[str, Any] | None  # None for a `sometimes`, which no history shows


class Proof(NamedTuple):
    promises: int
    waiting: int  # comments at once
    highest: dict[str, int]  # where each counter stops
    lowered: set[str]  # the counters that may really go higher
    vacuity: Vacuity


def prove(
    rulebook: Rulebook, depth: int = 1, promises: Promises | None = None, warns: bool = False
) -> Proof | Violation:
    """Raises Invalid when the machines are too large to prove. Only with `warns` does it look for vacuity."""
    promises = promises or promises_of(rulebook)
    progress = [each for each in promises.invariants if each.at_rest and each.never]
    aside = [each for each in promises.invariants if each not in progress and _is_aside(rulebook, each)]
    safety = [each for each in promises.invariants if each not in (*progress, *aside)]
    waiting, budget, vacuity = depth + 1, Budget(MOST_WORK[depth], Event()), Vacuity()

    def search_for(invariants: list[Invariant]) -> Search:
        return Search(first_outline(Model(rulebook, narrowed(promises, invariants), waiting, budget)))

    def settle(invariants: list[Invariant], find: Callable[[Search], Violation | None]) -> Violation | None:
        search = search_for(invariants)
        violation = find(search)
        if warns and not violation:
            vacuity.note_promises(search, invariants)
        return violation

    def settle_progress_and_rules() -> Violation | None:
        violation = settle(progress, _find_stuck)
        if warns and not violation:
            vacuity.note_rules(search_for([]))  # with no memories, the diagrams are smaller
        return violation

    with ThreadPoolExecutor(1) as beside:  # the solver lets go of Python's lock, so this takes a second core
        try:
            later = beside.submit(settle_progress_and_rules)
            violation = settle(safety, _find_unsafe)
            violation = violation or (settle(aside, _find_unsafe) if aside else None) or later.result()
        except (TooLarge, DDMemoryError) as limit:
            why = limit if isinstance(limit, TooLarge) else f"the search needs more than {MAX_NODES:,} nodes at once"
            where = rulebook.program.machines[names.ITEM].where
            raise Invalid(f"{where}: not proved: {why}; use fewer machines, flags, counters or facts") from None
        finally:
            budget.is_withdrawn.set()
    vacuity.idle.sort(key=promises.invariants.index)
    highest = highest_counts(rulebook, promises)
    lowered = {name for name, counter in rulebook.program.counters.items() if counter.limit != highest[name]}
    return violation or Proof(len(promises.invariants), waiting, highest, lowered, vacuity)


def _is_aside(rulebook: Rulebook, invariant: Invariant) -> bool:
    """It forbids only what no core machine does. Proved apart, it keeps its machines out of the others' search."""
    machines = rulebook.program.machines.values()
    core = [rule for machine in machines if machine.name in CORE or machine.per_member for rule in machine.rules()]
    theirs = {observation for rule in core for action in rule.do for observation in doing(action)} | {"did something"}

    def needs_another(case: Case) -> bool:
        return any(each.wanted and each.fact.startswith("did ") and each.fact not in theirs for each in case.changing)

    return bool(invariant.never) and all(map(needs_another, invariant.never))


def _find_unsafe(search: Search) -> Violation | None:
    model = search.model
    found = search.everyday().find(model.hazards) or search.find(model.hazards)
    if found:
        return _violation(model, found)
    for invariant, witnesses in model.witnesses.items():
        if not (search.everyday().find(witnesses) or search.find(witnesses)):
            return Violation(invariant.name, invariant.where, None)
    return None


def _find_stuck(coarse: Search) -> Violation | None:
    model, first, searches = coarse.model, coarse.outline, dict[frozenset[str], Search]()
    needs = {each: frozenset(_likely_needed(model, each)) for each in model.promises.invariants}
    for invariant in sorted(needs, key=lambda each: len(needs[each])):
        if any(Search(part).suspects(invariant) is None for part in first.parts):
            continue
        search = searches.setdefault(needs[invariant], Search(first.keeping(*needs[invariant])))
        found = search.find_stuck(invariant)
        if found:
            return _violation(model, search.everyday().find_stuck(invariant) or found)
    return None


def _likely_needed(model: Model, invariant: Invariant) -> Iterator[str]:
    """The machines that its memories follow or, if the first outline has those, the budgets that end a wait."""
    program = model.layout.program
    homes = {model.layout.homes[each.name] for each in narrowed(model.promises, [invariant]).memories[ITEM]}
    if homes.difference(CORE):
        yield from homes
        return
    core = [machine for machine in program.machines.values() if machine.name in CORE or machine.per_member]
    tested = {each.fact.partition(".")[0] for machine in core for rule in machine.rules() for each in rule.when}
    for name in tested & program.counters.keys():
        yield from (program.counters[name].machine, counters_of(program.counters[name].machine))


def _violation(model: Model, found: Found) -> Violation:
    broken = found.target.about
    if isinstance(broken, Unhandled):
        promise = f"{HANDLED} ({broken.machine}.{broken.state} has no rule for {broken.event!r})"
        where = model.layout.program.machines[broken.machine].states[broken.state].where
    else:
        promise, where = broken.name, broken.where
    stuck = None if found.target.move else found.last
    return Violation(
        promise, where, as_story(f"Counterexample: {promise}", model.layout, found.history, found.first, stuck)
    )
