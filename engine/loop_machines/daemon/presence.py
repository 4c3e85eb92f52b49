"""How other processes learn of the daemon on a state root."""

from pathlib import Path

from loop_machines.adapters.locks import is_locked

DAEMON_LOCK = "daemon.lock"
HEARTBEAT, REFUSED_EDIT = "heartbeat", "refusedEdit"  # in the ledger's meta


def running_pid(root: Path) -> int | None:
    return int((root / DAEMON_LOCK).read_text() or -1) if is_locked(root / DAEMON_LOCK) else None
