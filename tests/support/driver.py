"""What both drivers share: running a daemon as a black box and metering it. Linux only."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tests.support.standin import GitHub
from tests.support.standin.model import Item

REPO = "octo/repo"
LABEL = "the-loop: auto-execute"
MARKER = "<!-- the-loop:agent-comment -->"

# A child inherits its parent's peak RSS across exec, so a small process does the measuring.
_METER = """
import os, sys, time
began = time.monotonic()
_, status, use = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as out:
    print(os.waitstatus_to_exitcode(status), use.ru_utime + use.ru_stime,
          time.monotonic() - began, use.ru_maxrss / 1024, file=out)
"""


@dataclass(frozen=True)
class Run:
    returncode: int
    cpu: float  # seconds, user and system, including the children it waited for
    wall: float  # seconds
    rss: float  # peak, in MiB
    output: str


def wait(done: Callable[[], object], what: str, timeout: float = 20) -> None:
    deadline = time.monotonic() + timeout
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout}s for {what}")
        time.sleep(0.02)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Driver(ABC):
    command: list[str]  # starts the daemon; with "--once" added, runs one cycle

    def __init__(self, github: GitHub, workdir: str | Path) -> None:
        self.workdir = Path(workdir).resolve()
        self._logs, self._broken = self.workdir / "agents", self.workdir / "broken"
        self._daemon: subprocess.Popen[bytes] | None = None
        for name in ("bin", "home", "tmp", "agents"):
            (self.workdir / name).mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{self.workdir / 'bin'}{os.pathsep}{os.defpath}",
            "HOME": str(self.workdir / "home"),
            "TMPDIR": str(self.workdir / "tmp"),
            "LANG": "C.UTF-8",
            # A request for any other host ends at the stand-in, which lists it in `unknown`.
            "http_proxy": github.url,
            "https_proxy": github.url,
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    def once(self, timeout: float = 600) -> Run:
        """One cycle in a fresh process, so every call is also a restart."""
        return self.measure([*self.command, "--once"], timeout)

    def measure(self, argv: Sequence[str], timeout: float = 600) -> Run:
        """Run a command, given by absolute path, in the daemon's environment."""
        usage = self.workdir / "usage"
        with subprocess.Popen(
            [sys.executable, "-ISc", _METER, str(usage), *argv],
            env=self.env,
            cwd=self.workdir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=timeout)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        code, cpu, wall, rss = usage.read_text().split()
        return Run(int(code), float(cpu), float(wall), float(rss), output)

    def start(self) -> None:
        """Launch the daemon and return at once. Its output goes to `daemon.log` in the workdir."""
        if self._daemon:
            raise RuntimeError("already started")
        with (self.workdir / "daemon.log").open("ab") as log:
            self._daemon = subprocess.Popen(
                self.command, env=self.env, cwd=self.workdir, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def stop(self, timeout: float = 120) -> None:
        """SIGTERM, and wait for the exit."""
        if self._daemon:
            self._daemon.terminate()
            self._daemon.wait(timeout)
            self.kill()

    def kill(self) -> None:
        """SIGKILL the daemon alone; its agents live on, as after a real crash."""
        if self._daemon:
            self._daemon.kill()
            self._daemon.wait()
            self._daemon = None

    def close(self) -> None:
        self.kill()

    def break_agent(self) -> None:
        """Make every spawn and delivery fail."""
        self._broken.touch()

    def mend_agent(self) -> None:
        self._broken.unlink(missing_ok=True)

    def usage(self) -> tuple[float, float]:
        """The running daemon's CPU seconds so far, with finished children, and its peak RSS in MiB."""
        if not self._daemon:
            raise RuntimeError("not started")
        proc = Path("/proc", str(self._daemon.pid))
        ticks = sum(map(int, (proc / "stat").read_text().rpartition(")")[2].split()[11:15]))
        peak = int((proc / "status").read_text().partition("VmHWM:")[2].split()[0])
        return ticks / os.sysconf("SC_CLK_TCK"), peak / 1024

    def heard(self, item: Item) -> str:
        """Everything that the item's agent was given, as one text."""
        return "\n".join(self.prompts(item))

    def named(self, event: str) -> list[dict[str, Any]]:
        return [entry for entry in self.events() if entry["event"] == event]

    @abstractmethod
    def prompts(self, item: Item) -> list[str]: ...

    @abstractmethod
    def spawns(self, item: Item) -> int: ...

    @abstractmethod
    def events(self) -> list[dict[str, Any]]: ...

    @abstractmethod
    def record(self, item: Item) -> dict[str, Any]:
        """The item's portable record."""

    def _transcript(self, item: Item) -> str:
        path = self._logs / f"{item.repo.partition('/')[2]}#{item.number}"
        return path.read_bytes().decode(errors="replace") if path.exists() else ""
