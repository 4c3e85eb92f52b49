"""The facts and actions that come with the language: states, flags and counters."""

from collections.abc import Callable
from typing import Any

from loop_machines.core.model import Cell, Fact, Machine, Program, Term

ACTIONS = {
    "set": ("flag", "Turns a flag on."),
    "clear": ("flag", "Turns a flag off."),
    "count": ("counter", "Adds one to a counter, up to its limit."),
    "reset": ("counter", "Puts a counter back to zero."),
}


def facts_of(program: Program) -> dict[str, Term]:
    """Every fact that a guard may name, each with its test."""
    facts = {name: term if term.test else _listed(name, term) for name, term in program.vocabulary.facts.items()}
    for machine in program.machines.values():
        for state in machine.states:
            facts |= _state_facts(machine, state)
    for name, flag in program.flags.items():
        facts[name] = Term(flag.means, flag.cell.per_member, _equals(flag.cell, 1))
    for name, (_, cell, _, _) in program.counters.items():
        facts[f"{name}.spent"] = Term(f"`{name}` is at its limit.", cell.per_member, _within(name, cell, 0))
        facts[f"{name}.last"] = Term(f"One more brings `{name}` to its limit.", cell.per_member, _within(name, cell, 1))
    return facts


def changing(action: str, name: str, cell: Cell) -> Callable[[Any, Any], None]:
    def apply(run: Any, member: Any) -> None:
        if cell.per_member and not member:
            return
        cells = member.cells if cell.per_member else run.cells
        if action == "count":
            cells[cell.slot] = min(cells[cell.slot] + 1, run.given.limits[name])
        else:
            cells[cell.slot] = int(action == "set")

    return apply


def _listed(name: str, term: Term) -> Term:
    if term.per_member:
        return term._replace(test=lambda run, member: member is not None and name in member.facts)
    return term._replace(test=lambda run, member: name in run.given.facts)


def _equals(cell: Cell, value: object) -> Fact:
    slot = cell.slot
    if cell.per_member:
        return lambda run, member: member is not None and member.cells[slot] == value
    return lambda run, member: run.cells[slot] == value


def _within(name: str, cell: Cell, margin: int) -> Fact:
    def test(run: Any, member: Any) -> bool:
        if cell.per_member and not member:
            return False
        return bool(0 < run.given.limits[name] <= (member.cells if cell.per_member else run.cells)[cell.slot] + margin)

    return test


def _state_facts(machine: Machine, state: str) -> dict[str, Term]:
    name, slot = f"{machine.name}.{state}", machine.slot
    facts = {
        name: Term(machine.states[state].means, machine.per_member, _equals(Cell(machine.per_member, slot), state))
    }
    if machine.per_member:
        facts[f"some {name}"] = Term(
            f"At least one is `{name}`.", test=lambda run, _: state in [m.cells[slot] for m in run.members.values()]
        )
    return facts
