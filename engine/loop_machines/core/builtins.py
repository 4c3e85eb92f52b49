"""The facts and actions that come with the language: states, flags, counters and logins."""

from typing import NamedTuple

from loop_machines.core.model import Cell, Change, Fact, LiveMember, LiveStep, Machine, Program, Term


class Builtin(NamedTuple):
    takes: str
    means: str


ACTIONS = {
    "set": Builtin("flag", "Turns a flag on."),
    "clear": Builtin("flag", "Turns a flag off."),
    "count": Builtin("counter", "Adds one to a counter, up to its limit."),
    "reset": Builtin("counter", "Puts a counter back to zero."),
    "remember": Builtin("login", "Keeps the author of the comment in hand."),
    "forget": Builtin("login", "Keeps nobody."),
}
NAMELESS = "?"  # kept for an author who has no login, and so is the same as nobody
LOGIN = ".login"  # after a login's name, the cell that holds it


def facts_of(program: Program) -> dict[str, Term]:
    """Every fact that a guard may name, each with its test."""
    facts = {name: term if term.test else _listed(name, term) for name, term in program.vocabulary.facts.items()}
    for machine in program.machines.values():
        for state in machine.states:
            facts |= _state_facts(machine, state)
    for name, flag in program.flags.items():
        facts[name] = Term(flag.means, flag.cell.per_member, _equals(flag.cell, 1))
    for name, counter in program.counters.items():
        cell = counter.cell
        facts[f"{name}.spent"] = Term(f"`{name}` is at its limit.", cell.per_member, _within(name, cell, 0))
        facts[f"{name}.last"] = Term(f"One more brings `{name}` to its limit.", cell.per_member, _within(name, cell, 1))
    for name, login in program.logins.items():
        facts[f"{name}.known"] = Term(f"`{name}` holds a login.", test=_is_known(login.cell))
        facts[f"{name}.same"] = Term(f"The comment is by `{name}`.", True, _is_same(f"{name}.same", login.cell))
    return facts


def changing(action: str, name: str, cell: Cell) -> Change:
    def apply(run: LiveStep, member: LiveMember | None) -> None:
        owner = member if cell.per_member else run
        if owner is None:
            return
        cells = owner.cells
        if action == "count":
            cells[cell.slot] = min(cells[cell.slot] + 1, run.given.limits[name])
        elif action == "set":
            cells[cell.slot] = 1
        elif action == "remember":
            cells[cell.slot] = (member.author or NAMELESS) if member else ""
        else:
            cells[cell.slot] = 0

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


def _is_known(cell: Cell) -> Fact:
    return lambda run, member: bool(run.cells[cell.slot])


def _is_same(fact: str, cell: Cell) -> Fact:
    def test(run: LiveStep, member: LiveMember | None) -> bool:
        if member is None or not run.cells[cell.slot] or f"not {fact}" in member.facts:
            return False
        return fact in member.facts or run.cells[cell.slot] == member.author  # a story may assume either

    return test


def _within(name: str, cell: Cell, margin: int) -> Fact:
    def test(run: LiveStep, member: LiveMember | None) -> bool:
        owner = member if cell.per_member else run
        if owner is None:
            return False
        count: int = owner.cells[cell.slot]
        return 0 < run.given.limits[name] <= count + margin

    return test


def _state_facts(machine: Machine, state: str) -> dict[str, Term]:
    name = f"{machine.name}.{state}"
    is_in_state = _equals(Cell(machine.per_member, machine.slot), state)
    facts = {name: Term(machine.states[state].means, machine.per_member, is_in_state)}

    def some_is_in_state(run: LiveStep, _member: LiveMember | None) -> bool:
        return state in [each.cells[machine.slot] for each in run.members.values()]

    if machine.per_member:
        facts[f"some {name}"] = Term(f"At least one is `{name}`.", test=some_is_in_state)
    return facts
