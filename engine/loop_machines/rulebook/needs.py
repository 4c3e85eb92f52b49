"""Checks that a rulebook has each name that Python relies on."""

from collections.abc import Iterator

from loop_machines.lifecycle.names import NEEDED, Needed
from loop_machines.lifecycle.rules import Rulebook


def unmet(rulebook: Rulebook) -> Iterator[str]:
    for needed in NEEDED:
        if not _is_met(rulebook, needed):
            yield f"{rulebook.documents[needed.file].where()}: loop needs {_described(needed)}, to {needed.purpose}"


def _is_met(rulebook: Rulebook, needed: Needed) -> bool:
    program = rulebook.program
    match needed.kind:
        case "machine":
            machine = program.machines.get(needed.name)
            return machine is not None and machine.per_member == needed.per_comment
        case "flag" | "counter":
            counter = (program.flags if needed.kind == "flag" else program.counters).get(needed.name)
            return counter is not None and counter.cell.per_member == needed.per_comment
        case "tag":
            machine = program.machines.get(needed.machine)
            return machine is None or any(needed.name in state.tags for state in machine.states.values())
        case "definition":
            return needed.name in rulebook.definitions
        case "prompt":
            return needed.name in rulebook.prompts
        case "notice":
            return needed.name in rulebook.notices


def _described(needed: Needed) -> str:
    if needed.kind == "tag":
        return f"a state of {needed.machine!r} with the tag {needed.name!r}"
    if needed.kind in ("machine", "flag", "counter"):
        return f"a {needed.kind} named {needed.name!r}, per {'comment' if needed.per_comment else 'item'}"
    return f"the {needed.kind} {needed.name!r}"
