"""The dialect for each `agent.kind`."""

from loop_machines.adapters.agents.dialect import Dialect
from loop_machines.lifecycle.config import Config


def dialect_for(kind: str, config: Config) -> Dialect:
    """Each is imported only when needed, so that an idle run pays for none."""
    if kind == "claude":
        from loop_machines.adapters.agents.claude import Claude

        return Claude(config)
    if kind == "codex":
        from loop_machines.adapters.agents.codex import Codex

        return Codex(config)
    if kind == "acp":
        from loop_machines.adapters.agents.acp import Acp

        return Acp(config)
    from loop_machines.adapters.agents.command import Command

    return Command(config)
