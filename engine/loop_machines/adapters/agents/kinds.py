"""The dialect for each `agent.kind`."""

from collections.abc import Callable

from loop_machines.adapters.agents.claude import Claude
from loop_machines.adapters.agents.codex import Codex
from loop_machines.adapters.agents.command import Command
from loop_machines.adapters.agents.dialect import Dialect
from loop_machines.lifecycle.config import Config

_DIALECTS: dict[str, Callable[[Config], Dialect]] = {"claude": Claude, "codex": Codex, "command": Command}


def dialect_for(kind: str, config: Config) -> Dialect:
    return _DIALECTS[kind](config)
