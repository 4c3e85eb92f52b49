"""A turn's output, for a person to read."""

import os
import time
from collections.abc import Callable, Iterator

from loop_machines.adapters.agents.detached import fingerprints_file, turn_folder
from loop_machines.adapters.agents.kinds import dialect_for
from loop_machines.adapters.fingerprints import Fingerprints
from loop_machines.adapters.secrets import Secrets
from loop_machines.lifecycle.config import Config
from loop_machines.ports.store import PastTurn


def output(config: Config, turn: PastTurn, goes_on: Callable[[], bool] = lambda: False) -> Iterator[str]:
    """Its readable lines, then its errors, without secrets. Waits for more for as long as `goes_on`."""
    known_here = Secrets(*(os.environ.get(name, "") for name in (config.github.token_env, config.webhook.secret_env)))
    known_to_daemon = None
    for line in _lines(config, turn, goes_on):
        # They are written before the agent starts, which a follower may not have waited for until now.
        known_to_daemon = known_to_daemon or Fingerprints(fingerprints_file(config.root, turn.uuid))
        yield known_here.redact(known_to_daemon.redact(line))


def _lines(config: Config, turn: PastTurn, goes_on: Callable[[], bool]) -> Iterator[str]:
    folder, dialect = turn_folder(config.root, turn.uuid), dialect_for(turn.kind, config)
    while not (folder / "stdout").exists() and goes_on():
        time.sleep(0.1)
    for name in [name for name in ("stdout", "stderr") if (folder / name).exists()]:
        with (folder / name).open("rb") as file:
            line, running = b"", name == "stdout"
            while (more := file.readline()) or running or line:
                line += more
                if line.endswith(b"\n") or not (more or running):
                    text, line = line.decode(errors="replace"), b""
                    yield from dialect.readable(text) if name == "stdout" else [f"[stderr] {text.rstrip()}"]
                elif not more and (running := goes_on()):
                    time.sleep(0.1)
