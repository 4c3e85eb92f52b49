"""Between the interpreter's snapshots and a record's, which go by name."""

from collections.abc import Mapping, Sequence
from typing import Any

from loop_machines.core.interpreter import Member, Snapshot, begin
from loop_machines.core.model import Program
from loop_machines.lifecycle.record import Cells, Machines, StoredMember


def load(program: Program, stored: Machines | None) -> Snapshot:
    if not stored:
        return begin(program)
    members = [
        Member(each.key, frozenset(each.facts), each.rank, _in_order(program, program.member, each.cells), each.author)
        for each in stored.members
    ]
    return Snapshot(_in_order(program, program.root, stored.cells), tuple(members))


def dump(program: Program, snapshot: Snapshot) -> Machines:
    members = [
        StoredMember(each.key, tuple(sorted(each.facts)), each.rank, _by_name(program.member, each.cells), each.author)
        for each in snapshot.members
    ]
    return Machines(_by_name(program.root, snapshot.cells), tuple(members))


def _by_name(layout: Mapping[str, Any], cells: Sequence[Any]) -> Cells:
    return {name: value for name, value in zip(layout, cells, strict=True) if value}


def _in_order(program: Program, layout: Mapping[str, Any], stored: Cells) -> tuple[Any, ...]:
    values = []
    for name, first in layout.items():
        value = stored.get(name, first)
        if name in program.machines:
            value = program.machines[name].moved.get(str(value), value)
        values.append(value)
    return tuple(values)
