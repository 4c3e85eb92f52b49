"""One writer at a time in a repository that only loop writes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from loop_machines.adapters.locks import wait_for_lock
from loop_machines.adapters.workspaces.git import TIMEOUT_SECONDS, Git
from loop_machines.lifecycle.failures import Unavailable


@contextmanager
def writing(git: Git) -> Iterator[Git]:
    """Every git that writes here holds this lock, so any lock file of git's own was left by one that died."""
    lock = wait_for_lock(git.folder / "loop.writer", TIMEOUT_SECONDS, git.cancelled)
    if not lock:
        raise Unavailable(f"another git is still at work in {git.folder}", "git is busy on the operator's machine")
    with lock:
        for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock"):
            for stale in git.folder.glob(pattern):
                stale.unlink()
        locked = replace(git, lock=lock)
        if not (git.folder / "objects").exists():
            locked.create()
        yield locked
