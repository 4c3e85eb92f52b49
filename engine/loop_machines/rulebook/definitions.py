"""Compiles `definitions`: facts about an item or a comment that follow from others."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from loop_machines.core.compiler import literal
from loop_machines.core.document import cases_in
from loop_machines.core.model import Term
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.rules import Definition
from loop_machines.rulebook.vocabulary import EVENTS

_OF_ONE_EVENT = frozenset(fact for signal in EVENTS.values() for fact in signal.facts)


def in_order(specs: Mapping[str, Any], places: Mapping[str, str], facts: Mapping[str, Term]) -> dict[str, Definition]:
    """Each after those that it uses."""
    per_comment = {name: term.per_member for name, term in facts.items() if not term.test and name not in _OF_ONE_EVENT}
    cases = {
        name: tuple(tuple(literal(str(text)) for text in case) for case in cases_in(spec["when"], places[name]))
        for name, spec in specs.items()
    }
    uses = {name: [used for case in own for used, _ in case] for name, own in cases.items()}
    known = {*per_comment, *specs}
    problems = [
        f"{places[name]}: {unknown('fact about a comment or an item', used, known)}"
        for name in uses
        for used in uses[name]
        if used not in known
    ]
    if problems:
        raise Invalid(*problems)
    defined = {}
    for name in filter(specs.__contains__, _sorted(uses, places)):
        subjects = {per_comment[used] for used in uses[name]}
        if len(subjects) > 1:
            raise Invalid(f"{places[name]}: this mixes facts about a comment and about the item; only a rule can")
        per_comment[name] = subjects != {False}
        defined[name] = Definition(specs[name].get("means", ""), cases[name], per_comment[name])
    return defined


def _sorted(uses: Mapping[str, list[str]], places: Mapping[str, str]) -> list[str]:
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise Invalid(f"{places[cycle[0]]}: these definitions go round in a cycle: {' -> '.join(cycle)}") from None
