"""What loop remembers of one item's branch. It lies in the clone, which no agent can reach."""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any

from msgspec import Meta

from loop_machines.adapters.workspaces.files import replace_durably
from loop_machines.adapters.workspaces.git import Git
from loop_machines.ports.workspace import Saved

Commit = Annotated[str, Meta(pattern=r"^([0-9a-f]{40})?\Z")]  # or empty; checked where it comes in a message
_CHANGING = threading.Lock()  # a push and the next turn's preparation run side by side


@dataclass(frozen=True)
class Standing:
    branch: str = ""  # its name on the remote
    stem: str = ""  # what an issue's first branch was to be called; later ones add a number
    bot: str = ""  # as in Origin
    local: str = ""  # its name in the checkout
    base: str = ""  # the branch that it is to merge into
    default: str = ""  # the repository's default branch
    saved: Commit = ""  # the commit that is to be published
    settled: Commit = ""  # the last such commit that needs no more pushing
    pushed: Commit = ""  # the remote's branch, as loop last saw or left it
    shared: Commit = ""  # this and the next three are as in combining.Lines
    landed: Commit = ""
    squashed: Commit = ""
    tainted: Commit = ""
    sending: Commit = ""  # a commit whose push may or may not have arrived
    sending_work: Commit = ""  # the saved commit that it was made from
    merged_pull: int = 0  # the last pull request that was seen merged
    owes_pull: bool = False
    unfinished: str = ""  # what keeps the checkout from being committed
    merging: Commit = ""  # the remote's commit in a merge that loop began
    merging_from: Commit = ""  # the branch before that merge
    merging_drops: Commit = ""  # becomes `tainted` when that merge is concluded
    barred: bool = False  # it can never be pushed
    unsaved: str = ""  # why the last turn's work could not be committed
    compared: Commit = ""  # the base's commit when the two were last compared
    is_verifying: bool = False  # so what the checkout has beyond HEAD is the verification's
    is_failing: bool = False  # the last one has not passed
    strays: list[str] = field(default_factory=list)  # like `left_out`, of work that is committed and not yet saved
    vouched: Commit = ""  # a person's pull request as it first came, whose submodules may be fetched
    left_out: list[str] = field(default_factory=list)  # work that the last turn left where none is published
    warnings: list[str] = field(default_factory=list)  # that the thread has had
    holder: str = ""  # the worker that has its worktree
    tenancy: str = (
        ""  # its state root's id and a new one for each arrival, so that no worker goes on from an older worktree
    )
    heard: int = 0  # the number of that worker's last change
    is_set_up: bool = False  # there
    is_withheld: bool = False  # its work holds a secret, and so has not left there

    @property
    def is_comparable(self) -> bool:
        return bool(self.pushed and self.base and not self.barred)

    def changed(self, if_still: Mapping[str, str], fields: Mapping[str, Any]) -> "Standing":
        is_as_expected = all(getattr(self, name) == value for name, value in if_still.items())
        return replace(self, **fields) if is_as_expected else self


def saved_between(before: Standing, after: Standing) -> Saved:
    has_changed = after.saved != before.saved
    strays = [place for place in after.left_out if place not in before.left_out]
    return Saved(has_changed, strays, is_verified=(has_changed or before.is_failing) and not after.is_failing)


class StandingFile:
    def __init__(self, clone: Git, number: int) -> None:
        self.clone, self.number = clone, number
        self.path = clone.folder / "items" / f"{number}.json"

    def read(self) -> Standing:
        if self.path.exists():
            return Standing(**json.loads(self.path.read_bytes()))
        return self._from_refs() if self.clone.folder.exists() else Standing()

    def change(self, if_still: Mapping[str, str] | None = None, /, **fields: Any) -> Standing:
        """Nothing changes unless the fields of `if_still` have those values."""
        return self.rewrite(lambda before: before.changed(if_still or {}, fields))

    def rewrite(self, changing: Callable[[Standing], Standing]) -> Standing:
        with _CHANGING:
            before = self.read()
            after = changing(before)
            if after != before or not self.path.exists():
                replace_durably(self.path, json.dumps(asdict(after), indent=1))
            return after

    def _from_refs(self) -> Standing:
        """Where 0.1.0 kept it."""
        shared, published = (self.clone.commit_of(f"refs/items/{self.number}/{n}") for n in ("shared", "published"))
        return Standing(saved=published, settled=published, pushed=shared, shared=shared)
