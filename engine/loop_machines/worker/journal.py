"""A worker's copy of a branch's standing: the daemon's, with the changes that the daemon has not yet heard of.

The daemon changes its own meanwhile, by pushing. So the changes travel, and never the whole.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from loop_machines.adapters.remote.messages import Change
from loop_machines.adapters.remote.parcels import as_json, from_json
from loop_machines.adapters.workspaces.files import replace_durably
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.standing import Standing, StandingFile


class _Kept(msgspec.Struct, frozen=True):
    tenancy: str = ""
    count: int = 0  # of all its changes, heard or not
    changes: list[Change] = []


class Journal(StandingFile):
    """One errand at a time has it."""

    def __init__(self, clone: Git, number: int, told: Standing) -> None:
        super().__init__(clone, number)
        self.told, self.file = told, self.path.with_suffix(".journal")
        kept: _Kept = from_json(self.file.read_bytes(), _Kept) if self.file.exists() else _Kept()
        self.is_stranger = kept.tenancy != told.tenancy or kept.count < told.heard  # as on a restored disk
        self.unheard = [] if self.is_stranger else [each for each in kept.changes if each.number > told.heard]

    def adopt(self) -> None:
        self.is_stranger = False
        self._write()

    def upon(self, standing: Standing) -> Standing:
        for change in self.unheard:
            standing = standing.changed(change.if_still, change.fields)
        return standing

    def read(self) -> Standing:
        return self.upon(self.told)

    def change(self, if_still: Mapping[str, str] | None = None, /, **fields: Any) -> Standing:
        before = self.read()
        new = {name: value for name, value in fields.items() if value != getattr(before, name)}
        if new:
            number = self.told.heard + len(self.unheard) + 1
            self.unheard.append(Change(number, new, dict(if_still or {})))
            self._write()
        return self.read()

    def _write(self) -> None:
        replace_durably(self.file, as_json(_Kept(self.told.tenancy, self.told.heard + len(self.unheard), self.unheard)))
