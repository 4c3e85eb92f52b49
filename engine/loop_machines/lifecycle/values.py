"""The variables that prompts and notices share."""

from collections.abc import Mapping, Sequence
from typing import Any

from loop_machines.core.builtins import NAMELESS
from loop_machines.core.model import CellValue, Counter
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import iso


def shared_values(policy: Policy, entry: Entry, cells: Sequence[CellValue]) -> dict[str, Any]:
    program = policy.rulebook.program
    machines = [machine for machine in program.machines.values() if not machine.per_member]

    def values_of(counters: Mapping[str, Counter]) -> dict[str, int | str]:
        return {name: cells[each.cell.slot] for name, each in counters.items() if not each.cell.per_member}

    return {
        "ref": str(entry.ref),
        "url": entry.item.url,
        "keywords": policy.keywords,
        "states": {machine.name: cells[machine.slot] for machine in machines},
        "until": {machine.name: _minute(cells[machine.timer_slot]) for machine in machines},
        "flags": values_of(program.flags),
        "counters": values_of(program.counters),
        "logins": {name: "" if login in (0, NAMELESS) else login for name, login in values_of(program.logins).items()},
    }


def _minute(deadline: float | None) -> str:
    """Rounded up, so that the wait is over by then."""
    return f"{iso(deadline + 59)[:16].replace('T', ' ')} UTC" if deadline else ""
