"""Machines once compiled, and the vocabulary that a host lends them.

A program runs one *root* and any number of *members*. A machine has one instance in the root, or one in each member.
All that an instance remembers lives in numbered *cells*, so that a whole state is a hashable tuple.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    import transitions

CellValue = Any  # a state's name, a deadline, a count, or what the host keeps in a cell of its own
Rank = Any  # orders members for the host; opaque here
OTHERWISE = "otherwise"  # the name of a rule that has no guard and no other name
Argument = Any  # None, text or an argv, as the action's Verb says


class Given(NamedTuple):
    """What is so for the length of a step."""

    facts: frozenset[str]
    settings: Mapping[str, float]
    limits: Mapping[str, int]  # by counter; one with a limit of 0 does not count
    now: float = 0


class LiveMember(Struct):
    """A member during a step, while its cells can change."""

    key: str
    facts: frozenset[str]
    rank: Rank
    cells: list[CellValue]
    author: str = ""


class LiveStep(Protocol):
    """What facts read and actions change."""

    given: Given
    cells: list[CellValue]  # the root's
    members: dict[str, LiveMember]


Fact = Callable[[LiveStep, LiveMember | None], bool]
Change = Callable[[LiveStep, LiveMember | None], None]


class Literal(NamedTuple):
    fact: str
    wanted: bool

    def __str__(self) -> str:
        return self.fact if self.wanted else f"not {self.fact}"


class Cell(NamedTuple):
    per_member: bool
    slot: int


class Action(NamedTuple):
    name: str
    argument: Argument
    apply: Change | None  # changes cells at once
    outward: bool  # leaves the step as an effect
    verb: str = ""  # of an outward one: its name in the vocabulary, which may be particular to its machine


class Send(NamedTuple):
    machine: str
    event: str
    every: bool = False  # to each member that handles it, in order
    optional: bool = False  # it is no fault if no rule takes it

    @property
    def name(self) -> str:
        return f"{self.machine}.{self.event}"


class Rule(Struct, frozen=True, eq=False):
    machine: str
    event: str
    where: str
    when: tuple[Literal, ...] = ()
    to: str | None = None
    do: tuple[Action, ...] = ()
    send: tuple[Send, ...] = ()
    why: str = ""
    ignores: bool = False  # written as `event: ignore`
    name: str = ""
    amended: tuple[str, ...] = ()  # the places of the edits that changed it
    edit: int = 0  # of a rule for news, counts from 1 the edit whose rules it is among; otherwise 0

    @property
    def origin(self) -> str:
        return ", amended at ".join([self.where, *self.amended])


class Delay(NamedTuple):
    text: str
    seconds: float | str  # a number, or the name of a setting
    doubling: Cell | None


class State(Struct, frozen=True, eq=False):
    name: str
    where: str
    means: str
    next: str
    final: bool
    tags: frozenset[str]
    after: Delay | None
    on: dict[str, tuple[Rule, ...]]


class Table(Struct, eq=False):
    """The rules for one event in one state, and the choices made so far, by the values of their facts."""

    rules: tuple[Rule, ...]
    names: tuple[str, ...]
    facts: tuple[Fact, ...]
    chosen: dict[tuple[bool, ...], Rule | None] = {}


class Machine(Struct, eq=False):
    name: str
    where: str
    means: str
    per_member: bool
    initial: str
    slot: int  # of its state
    timer_slot: int  # of its timer's deadline
    moved: dict[str, str] = {}  # a state's former name, and its present one
    states: dict[str, State] = {}
    on: dict[str, tuple[Rule, ...]] = {}  # tried after a state's own
    tables: dict[tuple[str, str], Table] = {}
    listeners: dict[tuple[str, str], tuple[Send, ...]] = {}  # by the state that is left, and the one that is entered
    echoes: dict[str, tuple[str, ...]] = {}  # for news, the events under which later edits' rules are tabled
    chooser: "transitions.Machine | None" = None  # built when first needed

    def rules(self) -> list[Rule]:
        handlers = [*(state.on for state in self.states.values()), self.on]
        return [rule for on in handlers for rules in on.values() for rule in rules]

    def sends_of(self, rule: Rule) -> list[Send]:
        """Its own, after those that its change of state may set off."""
        sources = [state for (state, _), table in self.tables.items() if self.listeners and rule in table.rules]
        heard = [send for source in sources for send in self.listeners.get((source, rule.to or source), ())]
        return [*dict.fromkeys(heard), *rule.send]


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
    needs: tuple[str, ...] = ()  # what is so whenever it holds, as in a guard
    lasts: bool = False  # it comes with an event, but only people change it
    is_for_edits: bool = False  # a rule that needs it is there in case an edit makes it hold


class Verb(NamedTuple):
    """An action that the host performs."""

    means: str
    takes: str = ""  # a kind of argument: a key of Vocabulary.arguments, "text", "duration" or "argv"
    per_member: bool = False
    answers: tuple[str, ...] = ()  # the events that may come of it, as `machine.event`; the first is success
    apply: Change | None = None
    lane: str = ""  # the answers of one lane's actions come in order
    goes_ahead: bool = False  # of those that wait in its lane
    cancels: tuple[str, ...] = ()  # actions whose answers then never come


class Signal(NamedTuple):
    """An event that the host raises."""

    means: str
    per_member: bool = False
    anytime: bool = False  # every state must say what it does with it
    facts: tuple[str, ...] = ()  # that may hold just then
    before: tuple[str, ...] = ()  # if any, it comes only just before one of these
    is_question: bool = False  # whatever its rules change is thrown away


class Vocabulary(Struct, frozen=True):
    member: str  # the machine whose final states retire a member
    facts: Mapping[str, Term]
    actions: Mapping[str, Verb]
    events: Mapping[str, Signal]
    arguments: Mapping[str, frozenset[str]]
    settings: frozenset[str]
    cells: tuple[str, ...] = ()  # the host's own, first in the root


class Program(Struct, eq=False):
    vocabulary: Vocabulary
    machines: dict[str, Machine] = {}
    counters: dict[str, Counter] = {}
    flags: dict[str, Counter] = {}
    logins: dict[str, Counter] = {}
    facts: dict[str, Term] = {}
    root: dict[str, CellValue] = {}  # each cell's name and first value, in order
    member: dict[str, CellValue] = {}

    def rules(self) -> list[Rule]:
        return [rule for machine in self.machines.values() for rule in machine.rules()]
