"""What must be so for an event to move anything, so that a host need load only the records where it is."""

from typing import NamedTuple

from loop_machines.core.model import Literal, Machine, Program


class Listening(NamedTuple):
    machine: Machine
    states: list[str]  # it is in one of these
    flags: list[str]  # and all of these are on


def listeners(program: Program, event: str) -> list[Listening]:
    """One for each rule of the event."""
    found = []
    for machine in program.machines.values():
        for rule in [rule for rule in machine.rules() if rule.event == event]:
            tried_in = [state for (state, _), table in machine.tables.items() if rule in table.rules]
            states = [state for state in tried_in if Literal(f"{machine.name}.{state}", False) not in rule.when]
            flags = [each.fact for each in rule.when if each.wanted and each.fact in program.flags]
            found.append(Listening(machine, states, flags))
    return found
