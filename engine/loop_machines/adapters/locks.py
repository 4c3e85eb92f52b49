"""Advisory locks. These are bare `flock`s because an agent must inherit the descriptor, and a probe must not wait."""

import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from loop_machines.lifecycle.failures import Failure

DAEMON_LOCK = "daemon.lock"  # in the state root; it holds the daemon's pid
WORKER_ID = "worker.id"  # in a worker's state root


def is_workers_root(root: Path) -> bool:
    return (root / WORKER_ID).exists()


def make_root(root: Path) -> None:
    """A new state root is private, and keeps itself out of git."""
    if not root.exists():
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / ".gitignore").write_text("*\n")


def claim(root: Path) -> IO[str]:
    """One daemon or worker for each state root, for as long as the file stays open."""
    make_root(root)
    for _ in range(10):  # `loop status` holds the lock for an instant to see if it is free
        if lock := try_lock(root / DAEMON_LOCK):
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            return lock
        time.sleep(0.02)
    raise Failure(f"loop is already running on {root}, as pid {running_pid(root)}")


def running_pid(root: Path) -> int | None:
    return int((root / DAEMON_LOCK).read_text() or -1) if is_locked(root / DAEMON_LOCK) else None


def try_lock(path: Path) -> IO[str] | None:
    """The lock lasts until the file that is returned closes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return _locked(path.open("a+"), fcntl.LOCK_EX)


def wait_for_lock(path: Path, seconds: float, cancelled: Callable[[], bool]) -> IO[str] | None:
    deadline = time.monotonic() + seconds
    while not (lock := try_lock(path)) and time.monotonic() < deadline and not cancelled():
        time.sleep(0.02)
    return lock


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    if probe := _locked(path.open(), fcntl.LOCK_SH):
        probe.close()
    return probe is None


def _locked(file: IO[str], mode: int) -> IO[str] | None:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
