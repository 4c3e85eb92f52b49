"""`workspace.kind: directory`: a plain folder for each item, with no branch to publish to."""

from collections.abc import Callable
from pathlib import Path

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import setting_up
from loop_machines.adapters.workspaces.branchless import Branchless
from loop_machines.adapters.workspaces.shelves import Shelves
from loop_machines.lifecycle.config import Config
from loop_machines.ports.workspace import Workspace


def ready_mark(layout: Layout) -> Path:
    """Exists once a workspace is whole. It lies beside the workspace, where the agent cannot write."""
    return layout.workspace.with_name(f"{layout.workspace.name}.ready")


class Directories(Branchless):
    def __init__(self, config: Config, secrets: Secrets) -> None:
        self.config, self.secrets, self.root = config, secrets, config.root
        self.shelves = Shelves(self.root)

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None:
        layout = Layout(self.root, workspace.home)
        if not (ready_mark(layout).exists() and layout.workspace.is_dir()):
            with setting_up.alone(self.config, layout, cancelled) as lock:
                layout.workspace.mkdir(parents=True, exist_ok=True)
                setting_up.run(self.config, self.secrets, workspace.item.ref, layout, lock, cancelled)
            ready_mark(layout).touch()

    def release(self, workspace: Workspace) -> None:
        layout = Layout(self.root, workspace.home)
        ready_mark(layout).unlink(missing_ok=True)
        self.shelves.keep_whole(layout.workspace, workspace.home)
        self.shelves.discard({"cache": layout.cache}, workspace.home)

    def empty_trash(self, now: float) -> None:
        self.shelves.empty_trash(now)
