"""What loop remembers of one item's branch. It lies in the clone, which no agent can reach."""

import json
import os
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from loop_machines.adapters.workspaces.git import Git

_CHANGING = threading.Lock()  # a push and the next turn's preparation run side by side


@dataclass(frozen=True)
class Standing:
    branch: str = ""  # its name on the remote
    stem: str = ""  # what an issue's first branch was to be called; later ones add a number
    bot: str = ""  # as in Origin
    local: str = ""  # its name in the checkout
    base: str = ""  # the branch that it is to merge into
    default: str = ""  # the repository's default branch
    saved: str = ""  # the commit that is to be published
    settled: str = ""  # the last such commit that needs no more pushing
    pushed: str = ""  # the remote's branch, as loop last saw or left it
    shared: str = ""  # this and the next three are as in combining.Lines
    landed: str = ""
    squashed: str = ""
    tainted: str = ""
    sending: str = ""  # a commit whose push may or may not have arrived
    sending_work: str = ""  # the saved commit that it was made from
    merged_pull: int = 0  # the last pull request that was seen merged
    owes_pull: bool = False
    unfinished: str = ""  # what keeps the checkout from being committed
    merging: str = ""  # the remote's commit in a merge that loop began
    merging_from: str = ""  # the branch before that merge
    merging_drops: str = ""  # becomes `tainted` when that merge is concluded
    barred: bool = False  # it can never be pushed
    unsaved: str = ""  # why the last turn's work could not be committed
    compared: str = ""  # the base's commit when the two were last compared
    is_verifying: bool = False  # so what the checkout has beyond HEAD is the verification's
    is_failing: bool = False  # the last one has not passed
    strays: list[str] = field(default_factory=list)  # like `left_out`, of work that is committed and not yet saved
    vouched: str = ""  # a person's pull request as it first came, whose submodules may be fetched
    left_out: list[str] = field(default_factory=list)  # work that the last turn left where none is published
    warnings: list[str] = field(default_factory=list)  # that the thread has had

    @property
    def is_comparable(self) -> bool:
        return bool(self.pushed and self.base and not self.barred)


class StandingFile:
    def __init__(self, clone: Git, number: int) -> None:
        self.clone, self.number = clone, number
        self.path = clone.folder / "items" / f"{number}.json"

    def read(self) -> Standing:
        if self.path.exists():
            return Standing(**json.loads(self.path.read_bytes()))
        return self._from_refs() if self.clone.folder.exists() else Standing()

    def change(self, unless: Callable[[Standing], bool] = lambda standing: False, /, **fields: Any) -> Standing:
        with _CHANGING:
            before = self.read()
            after = before if unless(before) else replace(before, **fields)
            if after != before or not self.path.exists():
                _write(self.path, json.dumps(asdict(after), indent=1))
            return after

    def _from_refs(self) -> Standing:
        """Where 0.1.0 kept it."""
        shared, published = (self.clone.commit_of(f"refs/items/{self.number}/{n}") for n in ("shared", "published"))
        return Standing(saved=published, settled=published, pushed=shared, shared=shared)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".new").open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".new").rename(path)
