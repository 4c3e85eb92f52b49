"""`workspace.kind: directory`: a plain folder for each item."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from engine.adapters import processes
from engine.adapters.secrets import Secrets
from engine.lifecycle.config import Config
from engine.lifecycle.ports import Origin
from engine.lifecycle.things import Item


class Directories:
    def __init__(self, config: Config, secrets: Secrets) -> None:
        self.config, self.secrets, self.root = config, secrets, config.root

    def path(self, home: str) -> Path:
        return self.root / "workspaces" / home

    def ready_mark(self, home: str) -> Path:
        """Exists once a workspace is whole. It lies beside the workspace, where the agent cannot write."""
        return self.root / "workspaces" / f"{home}.ready"

    def prepare(self, item: Item, home: str, cancelled: Callable[[], bool]) -> None:
        if not (self.ready_mark(home).exists() and self.path(home).is_dir()):
            self.path(home).mkdir(parents=True, exist_ok=True)
            self.set_up(home, cancelled)
            self.ready_mark(home).touch()

    def set_up(self, home: str, cancelled: Callable[[], bool]) -> None:
        config, cause = self.config, "the workspace's set-up command failed"
        if argv := config["workspace.setup"]:
            environment = self.secrets.environment(config["agent.env"])
            processes.run(argv, self.path(home), environment, config["agent.timeoutSeconds"], cause, cancelled)

    def publish(self, item: Item, home: str, pushed: Callable[[Origin], None]) -> None:
        """There is no branch to publish to."""

    def release(self, item: Item, home: str) -> None:
        self.ready_mark(home).unlink(missing_ok=True)
        self.set_aside(self.path(home), home)

    def set_aside(self, folder: Path, home: str) -> None:
        if folder.is_dir():
            self.keep(folder, os.listdir(folder), home)
            folder.rmdir()

    def keep(self, folder: Path, names: list[str], home: str) -> None:
        """Work that no branch holds moves to `kept/`."""
        kept = self.root / "kept" / home / f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9}"
        for name in [name for name in names if os.path.lexists(folder / name)]:
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(kept / name)
