"""Machines once compiled, and the vocabulary that a host lends them.

A program runs one *root* and any number of *members*. A machine has one instance in the root, or one in each member.
All that an instance remembers lives in numbered *cells*, so that a whole state is a hashable tuple.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Fact = Callable[[Any, Any], bool]  # (the running step, the member in hand or None)
Literal = tuple[str, bool]  # a fact's name, and the value that it must have


class Cell(NamedTuple):
    per_member: bool
    slot: int


class Action(NamedTuple):
    name: str
    argument: Any
    apply: Callable[[Any, Any], None] | None  # changes cells at once
    outward: bool  # leaves the step as an effect


class Send(NamedTuple):
    machine: str
    event: str
    every: bool = False  # to each member that handles it, in order


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    machine: str
    event: str
    where: str
    when: tuple[Literal, ...] = ()
    to: str | None = None
    do: tuple[Action, ...] = ()
    send: tuple[Send, ...] = ()
    why: str = ""
    ignores: bool = False  # written as `event: ignore`


class Delay(NamedTuple):
    text: str
    seconds: float | str  # a number, or the name of a setting
    doubling: Cell | None


@dataclass(frozen=True, eq=False, slots=True)
class State:
    name: str
    where: str
    means: str
    next: str
    final: bool
    tags: frozenset[str]
    after: Delay | None
    on: dict[str, tuple[Rule, ...]]


@dataclass(eq=False, slots=True)
class Table:
    """The rules for one event in one state, and the choices made so far, by the values of their facts."""

    rules: tuple[Rule, ...]
    names: tuple[str, ...]
    facts: tuple[Fact, ...]
    chosen: dict[tuple[bool, ...], Rule | None] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Machine:
    name: str
    where: str
    means: str
    per_member: bool
    initial: str
    slot: int  # of its state; its timer's deadline is in the next
    moved: dict[str, str]
    states: dict[str, State] = field(default_factory=dict)
    on: dict[str, tuple[Rule, ...]] = field(default_factory=dict)  # tried after a state's own
    tables: dict[tuple[str, str], Table] = field(default_factory=dict)
    chooser: Any = None

    def rules(self) -> list[Rule]:
        handlers = [*(state.on for state in self.states.values()), self.on]
        return [rule for on in handlers for rules in on.values() for rule in rules]


class Counter(NamedTuple):
    machine: str
    cell: Cell
    limit: int | str  # a number, or the name of a setting
    means: str


class Term(NamedTuple):
    """A fact that the host supplies. Without `test`, it is true when listed among the facts given."""

    means: str
    per_member: bool = False
    test: Fact | None = None


class Verb(NamedTuple):
    """An action that the host performs."""

    means: str
    takes: str = ""  # a kind of argument: a key of Vocabulary.arguments, "text" or "argv"
    per_member: bool = False
    answers: tuple[str, ...] = ()  # the events that may come of it, as `machine.event`
    apply: Callable[[Any, Any], None] | None = None


class Signal(NamedTuple):
    """An event that the host raises."""

    means: str
    per_member: bool = False
    anytime: bool = False  # every state must say what it does with it


@dataclass(frozen=True)
class Vocabulary:
    member: str  # the machine whose final states retire a member
    facts: Mapping[str, Term]
    actions: Mapping[str, Verb]
    events: Mapping[str, Signal]
    arguments: Mapping[str, frozenset[str]]
    settings: frozenset[str]
    cells: tuple[str, ...] = ()  # the host's own, first in the root


@dataclass(eq=False)
class Program:
    vocabulary: Vocabulary
    machines: dict[str, Machine] = field(default_factory=dict)
    counters: dict[str, Counter] = field(default_factory=dict)
    flags: dict[str, Counter] = field(default_factory=dict)
    facts: dict[str, Term] = field(default_factory=dict)
    root: dict[str, Any] = field(default_factory=dict)  # each cell's name and first value, in order
    member: dict[str, Any] = field(default_factory=dict)

    def rules(self) -> list[Rule]:
        return [rule for machine in self.machines.values() for rule in machine.rules()]
