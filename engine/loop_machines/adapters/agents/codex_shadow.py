"""Codex is given the system folders whole. What must stay hidden in them is taken away before it starts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from loop_machines.adapters.agents.codex_reading import SYSTEM_FOLDERS
from loop_machines.adapters.agents.places import Obstacle, folders_of_secrets, is_common
from loop_machines.adapters.agents.sandbox import rebuilt
from loop_machines.lifecycle.config import Config

_BUBBLEWRAP = ("bwrap", "--unshare-user", "--dev-bind", "/", "/")


class Shadow:
    def __init__(self, config: Config, hidden: list[Path]) -> None:
        self.hidden = hidden
        self.root = config.root if _is_in_system(config.root) else None
        folders = filter(_is_in_system, folders_of_secrets(config, hidden))
        self.folders = sorted(folder for folder in folders if not is_common(folder))

    def leaves_out(self, path: Path) -> bool:
        """A hidden folder stays, since Codex may keep its own login there. Its profile denies that."""
        return path == self.root or (path in self.hidden and path.parent in self.folders and not os.path.isdir(path))

    def argv(self, read_only: list[Path], writable: list[Path]) -> list[str]:
        """To start Codex with. Of the state root, only the item's own places are there."""
        mounts = [word for folder in self.folders for word in rebuilt(folder, self.leaves_out, "--bind-try")]
        if self.root:
            mounts += ["--tmpfs", str(self.root)]
            mounts += [word for path in read_only for word in ("--ro-bind-try", str(path), str(path))]
            mounts += [word for path in writable for word in ("--bind", str(path), str(path))]
        return [*_BUBBLEWRAP, *mounts, "--"] if mounts else []

    def obstacle(self) -> Obstacle | None:
        shadowed = self.root or next(iter(self.folders), None)
        if not shadowed or _bubblewrap_nests():
            return None
        cause = f"Codex needs bubblewrap around its own sandbox to hide what {shadowed} holds, and that cannot run"
        return Obstacle(cause, "install bubblewrap, or move that folder out of /etc and /usr")


def _is_in_system(path: Path) -> bool:
    return sys.platform == "linux" and any(path.is_relative_to(folder) for folder in SYSTEM_FOLDERS)


def _bubblewrap_nests() -> bool:
    """AppArmor may allow one sandbox, and not another inside it."""
    if not shutil.which("bwrap"):
        return False
    argv = [*_BUBBLEWRAP, *_BUBBLEWRAP, "true"]
    return subprocess.run(argv, env={"PATH": os.pathsep.join(os.get_exec_path())}, capture_output=True).returncode == 0
