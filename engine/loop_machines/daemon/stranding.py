"""Stored records that a rulebook has no place for, or would treat as something else."""

from collections.abc import Iterator

from loop_machines.core.model import Machine
from loop_machines.daemon.presence import IN_FORCE
from loop_machines.lifecycle import names
from loop_machines.lifecycle.record import GIVEN_UP, Listing
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.ports.store import Store


def stranded(ledger: Store, rulebook: Rulebook) -> Iterator[str]:
    program, listings = rulebook.program, ledger.comments.resolved_states()
    for (name, state), count in ledger.items.tally().items():
        machine = program.machines.get(rulebook.renamed.get(name, name))
        records = f"{_records(count)} {'is' if count == 1 else 'are'} in {name}.{state}"
        if machine:
            yield from _misplaced(machine, state, records, listings)
        elif name not in rulebook.forgotten and state != _initial_state(ledger, name):
            yield _gone(rulebook, records, "machine", name)
    for name, count in ledger.items.cells_in_use().items():
        now = rulebook.renamed.get(name, name)
        if now not in program.flags and now not in program.counters and name not in rulebook.forgotten:
            yield _gone(
                rulebook, f"{_records(count)} {'has' if count == 1 else 'have'} {name}", "flag or counter", name
            )


def _misplaced(machine: Machine, state: str, records: str, listings: dict[str, Listing]) -> Iterator[str]:
    place = machine.states.get(machine.moved.get(state, state))
    if not place:
        yield f"{machine.where}: {records}, which is gone; say where they go with 'moved: {{{state}: NEW-STATE}}'"
    elif machine.name != names.COMMENT:
        return
    elif listings.get(state) == GIVEN_UP:
        if not (place.final or names.GIVEN_UP in place.tags):
            remedy = f"{place.name!r} must be final or tagged {names.GIVEN_UP}, or they would be re-armed"
            yield f"{place.where}: {records}, given up; {remedy}"
    elif place.final != (state in listings):
        was = "was" if state in listings else "was not"
        yield f"{place.where}: {records}, which {was} final; {place.name!r} must be the same"


def _gone(rulebook: Rulebook, records: str, kind: str, name: str) -> str:
    where = rulebook.program.machines[names.ITEM].where.rpartition("/")[0] or "machines"
    remedy = f"in any machine file, write 'renamed: {{{name}: NEW-NAME}}', or 'forget: [{name}]' to drop it"
    return f"{where}: {records}, and that {kind} is gone; {remedy}"


def _records(count: int) -> str:
    return "1 stored record" if count == 1 else f"{count:,} stored records"


def _initial_state(ledger: Store, machine: str) -> str | None:
    """Under the rulebook that is in force. A record that is still there has nothing to lose."""
    for _, data, _ in ledger.get(IN_FORCE, {}).get("documents", {}).values():
        if data.get("machine") == machine:
            return str(data["initial"])
    return None
