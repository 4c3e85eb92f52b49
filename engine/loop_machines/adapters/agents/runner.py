"""Runs one turn, detached from the daemon: `python runner.py FOLDER`. Standard library only, for a fast start.

FOLDER holds `spec` and `stdin`. The runner adds `started`, `stdout`, `stderr` and at last `exit`.
It and the agent hold the lock on `alive`, so a turn is running exactly while that is locked.
"""

import fcntl
import json
import os
import signal
import sys
import time

GRACE_SECONDS = 0.8
_SET_CHILD_SUBREAPER = 36
_SIGNALS = {signal.SIGTERM, signal.SIGCHLD}


def write_durably(name: str, text: str) -> None:
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _lock(path: str) -> None:
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.set_inheritable(descriptor, True)


def _spawn(argv: list[str], workspace: str) -> int:
    folder = os.getcwd()
    writing = os.O_CREAT | os.O_WRONLY
    streams = [("stdin", os.O_RDONLY), ("stdout", writing), ("stderr", writing)]
    actions = [(os.POSIX_SPAWN_OPEN, n, f"{folder}/{name}", mode, 0o600) for n, (name, mode) in enumerate(streams)]
    os.chdir(workspace)
    try:
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and children would inherit that
        return os.posix_spawnp(
            argv[0], argv, os.environ, file_actions=actions, setpgroup=0, setsigmask=(), setsigdef=defaults
        )
    finally:
        os.chdir(folder)


def _wait(agent: int, seconds: float) -> int | str:
    """Its exit code, or why the wait ended without one."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == agent:
            return os.waitstatus_to_exitcode(status)
        if pid:  # an orphan; more may have ended
            continue
        received = signal.sigwait(_SIGNALS | {signal.SIGALRM})
        if received != signal.SIGCHLD:
            return "timeout" if received == signal.SIGALRM else "stopped"


def _signal(pid: int, number: int) -> None:
    try:  # noqa: SIM105 - contextlib would add to every turn's start
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        pass


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                after_name = stat.read().rpartition(b")")[2]
        except OSError:
            continue
        parent = int(after_name.split()[1])
        if parent == os.getpid():
            found.append(int(pid))
    return found


def _end_tree(agent: int) -> None:
    """Orphans become this process's children, so killing children until none is left ends the whole tree."""
    _signal(-agent, signal.SIGKILL)
    deadline = time.monotonic() + 5
    try:
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    _signal(child, signal.SIGKILL)
                time.sleep(0.005)
    except ChildProcessError:
        return


def main() -> None:
    with open("spec") as file:
        spec = json.load(file)
    _lock("alive")
    if os.path.exists("started"):
        return
    _lock(spec["lock"])
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS | {signal.SIGALRM})
    write_durably("claim", str(os.getpid()))
    try:
        os.link("claim", "started")
    except FileExistsError:  # the daemon withdrew the turn first
        return
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ending: int | str
    try:
        agent = _spawn(spec["argv"], spec["workspace"])
    except OSError as error:
        ending = f"cannot run {spec['argv'][0]}: {error.strerror}"
    else:
        try:  # noqa: SIM105
            os.symlink(str(agent), "agent")  # one atomic call; lets the daemon end an agent whose runner was killed
        except OSError:
            pass
        ending = _wait(agent, spec["timeout"])
        if isinstance(ending, str):
            _signal(-agent, signal.SIGTERM)
            _wait(agent, GRACE_SECONDS)
        _end_tree(agent)
    while os.path.exists("spec"):
        try:
            write_durably("exit.new", json.dumps(ending))
            os.rename("exit.new", "exit")
            return
        except OSError:  # a full disk: without this receipt the turn would run again
            time.sleep(1)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    main()
