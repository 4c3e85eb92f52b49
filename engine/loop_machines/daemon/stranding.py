"""Stored records that a rulebook has no place for, or would treat as something else."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from loop_machines.core.document import Document
from loop_machines.core.model import Machine
from loop_machines.daemon.presence import IN_FORCE
from loop_machines.lifecycle import names
from loop_machines.lifecycle.record import GIVEN_UP, Listing
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.ports.store import Store


def stranded(ledger: Store, rulebook: Rulebook) -> Iterator[str]:
    program, listings = rulebook.program, ledger.comments.resolved_states()
    yield from _repurposed(ledger, rulebook)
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


def _repurposed(ledger: Store, rulebook: Rulebook) -> Iterator[str]:
    """A stored value must not land on another one, or be read as another kind of thing."""
    before = _declarations(_documents_in_force(ledger))
    after = _declarations(document.data for document in rulebook.documents.values())
    stored = {*ledger.items.cells_in_use(), *(machine for machine, _ in ledger.items.tally())}
    taken = {name for name in before if name in after}
    for old in sorted(stored & before.keys()):
        new = rulebook.renamed.get(old, old)
        if new not in after:
            continue
        remedy = f"use a new name, or drop the stored values with 'forget: [{old}]'"
        if new != old and new in taken:
            yield f"{_folder(rulebook)}: {old} cannot be renamed to {new}, which is in use; {remedy}"
        elif after[new] != before[old]:
            change = f"stored records have {old} as a {before[old]}, but {new} is a {after[new]}"
            yield f"{_folder(rulebook)}: {change}; give that another name, and write 'forget: [{old}]'"
        taken.add(new)


def _declarations(documents: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """What each name is, as in "flag per item"."""
    kinds = {}
    for data in documents:
        if "machine" in data:
            per = data.get("per", "item")
            kinds[data["machine"]] = f"machine per {per}"
            kinds |= dict.fromkeys(data.get("flags", ()), f"flag per {per}")
            kinds |= dict.fromkeys(data.get("counters", ()), f"counter per {per}")
    return kinds


def _documents_in_force(ledger: Store) -> list[Mapping[str, Any]]:
    return [Document(*parts).data for parts in ledger.get(IN_FORCE, {}).get("documents", {}).values()]


def _folder(rulebook: Rulebook) -> str:
    return rulebook.program.machines[names.ITEM].where.rpartition("/")[0] or "machines"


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
    remedy = f"in any machine file, write 'renamed: {{{name}: NEW-NAME}}', or 'forget: [{name}]' to drop it"
    return f"{_folder(rulebook)}: {records}, and that {kind} is gone; {remedy}"


def _records(count: int) -> str:
    return "1 stored record" if count == 1 else f"{count:,} stored records"


def _initial_state(ledger: Store, machine: str) -> str | None:
    """Under the rulebook that is in force. A record that is still there has nothing to lose."""
    for data in _documents_in_force(ledger):
        if data.get("machine") == machine:
            return str(data["initial"])
    return None
