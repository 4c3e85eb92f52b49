"""Compiles `definitions`: facts about a comment that follow from others."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from loop_machines.core.compiler import literal
from loop_machines.core.document import listed
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.rules import Definition


def definition(spec: Mapping[str, Any]) -> Definition:
    when = listed(spec["when"])
    cases = when if all(isinstance(case, list) for case in when) else [when]
    return Definition(spec.get("means", ""), tuple(tuple(literal(str(text)) for text in case) for case in cases))


def in_order(
    definitions: Mapping[str, Definition], places: Mapping[str, str], comment_facts: Collection[str]
) -> dict[str, Definition]:
    """Each after those that it uses."""
    known = {*comment_facts, *definitions}
    uses = {name: [used for case in each.cases for used, _ in case] for name, each in definitions.items()}
    problems = [
        f"{places[name]}: {unknown('fact about a comment', used, known)}"
        for name in uses
        for used in uses[name]
        if used not in known
    ]
    if problems:
        raise Invalid(*problems)
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise Invalid(f"{places[cycle[0]]}: these definitions go round in a cycle: {' -> '.join(cycle)}") from None
    return {name: definitions[name] for name in order if name in definitions}
