"""Snapshots as the ledger stores them: by name, so that they outlive an edit of the machines."""

from collections.abc import Mapping
from typing import Any

from loop_machines.core.interpreter import Member, Snapshot
from loop_machines.core.model import Program


def load(program: Program, stored: Mapping[str, Any]) -> Snapshot:
    members = [
        Member(key, frozenset(facts), tuple(rank), _cells(program, program.member, cells))
        for key, facts, rank, cells in stored.get("members", ())
    ]
    return Snapshot(_cells(program, program.root, stored.get("cells", {})), tuple(members))


def dump(program: Program, snapshot: Snapshot) -> dict[str, Any]:
    members = [[m.key, sorted(m.facts), list(m.rank), named(program.member, m.cells)] for m in snapshot.members]
    return {"cells": named(program.root, snapshot.cells), "members": members}


def named(layout: Mapping[str, Any], cells: tuple[Any, ...]) -> dict[str, Any]:
    return {name: list(v) if isinstance(v, tuple) else v for name, v in zip(layout, cells, strict=True) if v}


def _cells(program: Program, layout: Mapping[str, Any], stored: Mapping[str, Any]) -> tuple[Any, ...]:
    values = []
    for name, first in layout.items():
        value = stored.get(name, first)
        if name in program.machines:
            value = program.machines[name].moved.get(value, value)
        values.append(tuple(value) if isinstance(value, list) else value)
    return tuple(values)
