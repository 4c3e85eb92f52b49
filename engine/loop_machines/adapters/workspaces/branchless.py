"""What workspaces do about branches and publishing, when they have no git."""

from collections.abc import Callable, Sequence

from loop_machines.lifecycle.branches import own_name, round_of
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.ports.forge import Origin
from loop_machines.ports.workspace import Saved, Workspace


class Branchless:
    def owns(self, issue: Workspace, branch: str) -> bool:
        return round_of(branch, own_name(issue.item)) > 0

    def is_separate(self, issue: Workspace, pull: Item) -> bool:
        return False

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        return CheckedOut()

    def has_unsaved(self, workspace: Workspace) -> bool:
        return False

    def save(self, workspace: Workspace, message: str) -> Saved:
        return Saved()

    def save_unverified(self, workspace: Workspace) -> Saved:
        return self.save(workspace, "")

    def is_failing(self, workspace: Workspace) -> bool:
        return False

    def with_moved_bases(self, workspaces: Sequence[Workspace]) -> list[Workspace]:
        return []

    def is_owed(self, workspace: Workspace) -> bool:
        return False

    def push(self, workspace: Workspace) -> bool:
        return False

    def write_off(self, workspace: Workspace) -> None:
        """Nothing is ever owed."""

    def open_pull(self, workspace: Workspace, open_for: Callable[[Origin], None]) -> None:
        """Nothing is ever pushed."""

    def compare(self, workspace: Workspace) -> None:
        """There is no base."""
