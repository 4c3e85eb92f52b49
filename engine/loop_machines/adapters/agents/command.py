"""`agent.kind: command`: the prompt on standard input, the reply on standard output, and no history."""

from collections.abc import Iterable

from loop_machines.adapters.agents.confinement import Confinement, cause_in
from loop_machines.adapters.agents.dialect import FAILED, MAX_REPLY_BYTES, Dialect, Ending
from loop_machines.adapters.agents.homes import secrets_among
from loop_machines.adapters.agents.places import Places
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Turn


class Command(Dialect):
    def __init__(self, config: Config) -> None:
        self.config = config

    def prepare(self, places: Places) -> None:
        Confinement(self.config, places, "command").prepare()

    def secrets(self) -> Iterable[str]:
        return secrets_among(self.config.agent.files)

    def argv(self, turn: Turn, places: Places) -> list[str]:
        return Confinement(self.config, places, "command").around(list(self.config.agent.command))

    def stdin(self, turn: Turn, places: Places, prompt: str) -> str:
        return prompt + "\n"

    def interpret(self, turn: Turn, ending: Ending) -> Result:
        if ending.code != 0:
            return Result("failed", cause=cause_in(ending.errors) or FAILED)
        with ending.stdout.open(encoding="utf-8", errors="replace") as output:
            return Result("answered", reply=output.read(MAX_REPLY_BYTES), conversation=turn.conversation or turn.id)

    def readable(self, line: str) -> Iterable[str]:
        return [line.rstrip("\n")]
