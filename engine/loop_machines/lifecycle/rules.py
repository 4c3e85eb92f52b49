"""The machine files as one thing: the program, with its commands, facts and texts."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from loop_machines.core.document import Document
from loop_machines.core.model import Literal, Program, Send
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.comments import ACTIVITIES
from loop_machines.lifecycle.names import ITEM
from loop_machines.lifecycle.record import Concern
from loop_machines.lifecycle.userfacts import UserFact

TOP = ""  # in place of a repository's name: the top level of the config


class Definition(NamedTuple):
    """A fact that follows from others."""

    means: str
    cases: tuple[tuple[Literal, ...], ...]  # any one will do
    per_comment: bool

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
    concerns: Mapping[Concern, tuple[Literal, ...]]  # each with when it holds
    prompts: Mapping[str, str]
    notices: Mapping[str, str]
    verdicts: Mapping[str, str]
    agents: Mapping[str, str]
    renamed: dict[str, str]  # for stored records: a machine, flag or counter's old name, and its new one
    forgotten: frozenset[str]  # and those that they may lose

    @property
    def policies(self) -> list[str]:
        """Those that are on."""
        return [name.partition("/")[2].removesuffix(".yaml") for name in self.documents if "/" in name]

    @cached_property
    def tested(self) -> frozenset[str]:
        """The facts that a rule or a definition looks at."""
        cases = [case for definition in self.definitions.values() for case in definition.cases]
        cases += [rule.when for rule in self.program.rules()]
        return frozenset(each.fact for case in cases for each in case)

    @cached_property
    def activities(self) -> frozenset[str]:
        """The kinds that a rule cares about, beside the one that passes each on. No other is read."""
        rules = [rule for rule in self.program.rules() if not rule.ignores]

        def is_heard(kind: str, event: str) -> bool:
            fact, passing = Literal(f"activity.{kind}", True), Send(ITEM, event)
            is_handled = any(Send(rule.machine, rule.event) == passing for rule in rules)
            return is_handled or any(fact in rule.when and (rule.do or rule.send != (passing,)) for rule in rules)

        return frozenset(kind for kind, event in ACTIVITIES.items() if is_heard(kind, event))
