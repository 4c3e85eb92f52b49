"""Where a released workspace's files go: `kept/` for good, and `trash/` for 30 days."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

TRASH_SECONDS = 30 * 86400


class Shelves:
    def __init__(self, root: Path) -> None:
        self.root = root

    def keep(self, folder: Path, names: Iterable[str], home: str) -> None:
        """Work that no branch holds."""
        shelf = self._new("kept", home)
        for name in names:
            if os.path.lexists(folder / name):
                (shelf / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).rename(shelf / name)

    def keep_whole(self, folder: Path, home: str) -> None:
        if folder.is_dir():
            self.keep(folder, os.listdir(folder), home)
            folder.rmdir()

    def discard(self, folders: dict[str, Path], home: str) -> None:
        """Each under its key."""
        shelf = self._new("trash", home)
        for name, folder in folders.items():
            if os.path.lexists(folder):
                (shelf / name).parent.mkdir(parents=True, exist_ok=True)
                folder.rename(shelf / name)

    def empty_trash(self, now: float) -> None:
        for shelf in self.root.glob("trash/*/*/*/*"):
            if shelf.stat().st_mtime < now - TRASH_SECONDS:
                _delete(shelf)

    def _new(self, kind: str, home: str) -> Path:
        return self.root / kind / home / f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9}"


def _delete(folder: Path) -> None:
    """Some tools, such as Go's, leave folders that cannot be written to."""
    for parent, _, _ in os.walk(folder):
        with suppress(OSError):
            os.chmod(parent, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
