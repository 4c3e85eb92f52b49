"""The machine files as one thing: the program, with its commands, facts and texts."""

from collections.abc import Mapping
from dataclasses import dataclass

from loop_machines.core.document import Document
from loop_machines.core.model import Program
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.userfacts import UserFact


@dataclass(frozen=True)
class Rulebook:
    digest: str
    documents: Mapping[str, Document]
    program: Program
    commands: Mapping[str, Command]
    facts: Mapping[str, UserFact]
    prompts: Mapping[str, str]
    notices: Mapping[str, str]
