"""Runs `workspace.setup`, never twice at once in one workspace."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from loop_machines.adapters import processes
from loop_machines.adapters.caches import cache_variables, make_cache
from loop_machines.adapters.layout import Layout
from loop_machines.adapters.locks import wait_for_lock
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.files import remove
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref

_CAUSE = "the workspace's set-up command failed"
# The shell holds the lock as its standard input, so that a server which the command leaves behind does not.
_HOLDING = ("/bin/sh", "-c", 'echo $$ >&0; "$@" </dev/null; exit $?', "set-up")


@contextmanager
def alone(config: Config, layout: Layout, cancelled: Callable[[], bool]) -> Iterator[IO[str]]:
    """Waits for a set-up that outlived a killed daemon, and ends it if it runs out of time."""
    path = layout.root / "locks" / f"{layout.home}.set-up"
    lock = wait_for_lock(path, config.agent.timeout_seconds, cancelled)
    if not lock:
        with suppress(ProcessLookupError, ValueError):
            os.killpg(int(path.read_text()), signal.SIGKILL)
        raise Failure("an earlier set-up command did not finish in time", _CAUSE)
    with lock:
        lock.truncate(0)
        yield lock


def run(
    config: Config, secrets: Secrets, ref: Ref, layout: Layout, lock: IO[str], cancelled: Callable[[], bool]
) -> None:
    argv = config.workspace.setup
    if argv:
        environment = secrets.environment(config.agent.env) | {"LOOP_WORK_ITEM": str(ref)}
        if config.agent.kind != "command" or config.workspace.verify:  # a sandbox has only the item's own cache
            remove(layout.cache)  # an agent may have had it, and this runs outside the sandbox
            make_cache(layout.cache)
            environment |= cache_variables(layout.cache, config.agent.env)
        timeout = config.agent.timeout_seconds
        processes.run([*_HOLDING, *argv], layout.workspace, environment, timeout, _CAUSE, cancelled, lock)
