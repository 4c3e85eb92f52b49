"""Runs a short-lived program to its end."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from loop_machines.lifecycle.failures import Failure

_LONGEST_OUTPUT = 12_000
_LONGEST_COMPLAINT = 500


class Ended(NamedTuple):
    fault: str  # empty if it exited 0
    output: str  # its end


def run(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    cause: str,
    cancelled: Callable[[], bool] = lambda: False,
    stdin: IO[str] | None = None,
) -> None:
    """Raises Failure, with `cause`, unless it exits 0."""
    try:
        ended = attempt(argv, folder, environment, timeout, cancelled, stdin)
    except OSError as error:
        raise Failure(f"cannot run {argv[0]}: {error.strerror}", cause) from None
    if ended.fault:
        raise Failure(f"the command {ended.fault}: {ended.output[-_LONGEST_COMPLAINT:].strip()}", cause)


def attempt(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    cancelled: Callable[[], bool] = lambda: False,
    stdin: IO[str] | None = None,
) -> Ended:
    """Nothing in its process group outlives it."""
    deadline = time.monotonic() + timeout
    with TemporaryFile() as output:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=environment,
            stdin=stdin or subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        while process.returncode is None and time.monotonic() < deadline and not cancelled():
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        fault = "did not finish in time" if process.returncode is None else f"exited {process.returncode}"
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        code = process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - _LONGEST_OUTPUT))
        return Ended(fault if code else "", output.read().decode(errors="replace").strip())
