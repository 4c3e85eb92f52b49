"""What the daemon needs of the places where agents work."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.record import LOCAL, Place
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.ports.forge import Origin


class Workspace(NamedTuple):
    """An item's, or that of a person's pull request which is linked to it."""

    item: Item
    home: str
    worker: Place = LOCAL


class Saved(NamedTuple):
    has_changed: bool = False
    strays: Sequence[str] = ()  # each new place where the turn left work that is not published, such as another branch
    is_verified: bool = False  # it was new or failing, and has passed or needs no verification


class Workspaces(Protocol):
    """Each method is harmless to repeat. Those from `push` to `compare` may run during a turn."""

    def owns(self, issue: Workspace, branch: str) -> bool: ...

    def is_separate(self, issue: Workspace, pull: Item) -> bool:
        """Whether the pull request's work needs another workspace than the issue's."""

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        """With `merge_base`, begins to merge the base if that conflicts."""

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None: ...

    def has_unsaved(self, workspace: Workspace) -> bool:
        """`save` would find something new."""

    def save(self, workspace: Workspace, message: str) -> Saved:
        """`message` is for the commit, and may be empty. Raises Setback if the work fails its verification."""

    def save_unverified(self, workspace: Workspace) -> Saved:
        """The work of that Setback."""

    def is_failing(self, workspace: Workspace) -> bool:
        """Its last verification did not pass."""

    def with_moved_bases(self, workspaces: Sequence[Workspace]) -> list[Workspace]:
        """Of one repository, those for which `compare` might now find otherwise. It fetches their bases."""

    def is_owed(self, workspace: Workspace) -> bool:
        """A push, a pull request, or the end of a conflict."""

    def push(self, workspace: Workspace) -> bool:
        """True if the remote changed. Raises Setback or Barred."""

    def write_off(self, workspace: Workspace) -> None:
        """Saved work that was Barred is owed no more."""

    def open_pull(self, workspace: Workspace, open_for: Callable[[Origin], None]) -> None:
        """Calls `open_for` if pushed work may lack a pull request."""

    def compare(self, workspace: Workspace) -> None:
        """Raises Setback if what was pushed conflicts with its base."""

    def release(self, workspace: Workspace) -> None: ...

    def empty_trash(self, now: float) -> None: ...
