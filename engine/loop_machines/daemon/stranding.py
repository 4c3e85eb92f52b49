"""Stored records that a rulebook has no place for, or would treat as something else."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from loop_machines.core.document import Document
from loop_machines.core.model import Machine
from loop_machines.daemon.in_force import InForce
from loop_machines.lifecycle import names
from loop_machines.lifecycle.record import GIVEN_UP, Listing
from loop_machines.lifecycle.rules import TOP, Rulebook
from loop_machines.ports.store import Census, Store
from loop_machines.rulebook.bundled import POLICIES


class Changeover(NamedTuple):
    """Repositories that all go from one rulebook to another."""

    repositories: list[str]
    former: Mapping[str, Document]
    rulebook: Rulebook


def changeovers(ledger: Store, rulebooks: Mapping[str, Rulebook]) -> list[Changeover]:
    in_force, found = InForce(ledger), dict[tuple[str, str], Changeover]()
    for repo in ledger.items.repositories():
        former, rulebook = in_force.digest_of(repo), rulebooks.get(repo, rulebooks[TOP])
        if former != rulebook.digest:
            changeover = Changeover([], in_force.documents(former), rulebook)
            found.setdefault((former, rulebook.digest), changeover).repositories.append(repo)
    return list(found.values())


def stranded(ledger: Store, rulebooks: Mapping[str, Rulebook]) -> Iterator[str]:
    for changeover in changeovers(ledger, rulebooks):
        census = ledger.items.census(changeover.repositories)
        yield from _repurposed(census, changeover)
        yield from _placeless(census, changeover)


def _placeless(census: Census, changeover: Changeover) -> Iterator[str]:
    rulebook, program = changeover.rulebook, changeover.rulebook.program
    forgotten = rulebook.forgotten.union(_of_policies_turned_off(changeover))
    initial = {
        each.data["machine"]: each.data["initial"] for each in changeover.former.values() if "machine" in each.data
    }
    for (name, state), count in census.states.items():
        machine = program.machines.get(rulebook.renamed.get(name, name))
        records = f"{_records(count)} {'is' if count == 1 else 'are'} in {name}.{state}"
        if machine:
            yield from _misplaced(machine, state, records, census.listings)
        elif name not in forgotten and state != initial.get(name):  # one that is still there has nothing to lose
            yield _gone(rulebook, records, "machine", name)
    for name, count in census.cells.items():
        now = rulebook.renamed.get(name, name)
        if now not in program.flags and now not in program.counters and name not in forgotten:
            yield _gone(
                rulebook, f"{_records(count)} {'has' if count == 1 else 'have'} {name}", "flag or counter", name
            )


def _of_policies_turned_off(changeover: Changeover) -> Iterator[str]:
    """Their machines, flags and counters go with them."""
    for name, document in changeover.former.items():
        if name.startswith(f"{POLICIES}/") and name not in changeover.rulebook.documents:
            yield from _declarations([document.data])
            for machine, added in document.data.get("extend", {}).items():
                yield from () if "." in machine else _declarations([added | {"machine": machine}])


def _repurposed(census: Census, changeover: Changeover) -> Iterator[str]:
    """A stored value must not land on another one, or be read as another kind of thing."""
    rulebook = changeover.rulebook
    before = _declarations(document.data for document in changeover.former.values())
    after = _declarations(document.data for document in rulebook.documents.values())
    stored = {*census.cells, *(machine for machine, _ in census.states)}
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
