"""The machine files as one thing: the program, with its commands, facts and texts."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from loop_machines.core.document import Document
from loop_machines.core.model import Literal, Program
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.userfacts import UserFact


class Definition(NamedTuple):
    """A fact about a comment that follows from others."""

    means: str
    cases: tuple[tuple[Literal, ...], ...]  # any one will do

    def holds(self, facts: Set[str]) -> bool:
        return any(all((name in facts) == wanted for name, wanted in case) for case in self.cases)


@dataclass(frozen=True)
class Rulebook:
    digest: str
    documents: Mapping[str, Document]
    program: Program
    commands: Mapping[str, Command]
    facts: Mapping[str, UserFact]
    definitions: Mapping[str, Definition]  # each after those that it uses
    prompts: Mapping[str, str]
    notices: Mapping[str, str]
    renamed: dict[str, str]  # for stored records: a machine, flag or counter's old name, and its new one
    forgotten: frozenset[str]  # and those that they may lose
