"""The variables of a situation and of the world's choices, in an order that keeps related ones together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from loop_machines.check import samples
from loop_machines.check.diagrams import Budget, Space, Spread, Value, Variable
from loop_machines.check.fields import CONSTANT, Fields
from loop_machines.check.promises import COMMENT, ITEM, Memory, Promises, Traits, doing, memory_in
from loop_machines.core.builtins import LOGIN
from loop_machines.core.model import Literal, Machine
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import WRITTEN
from loop_machines.lifecycle.rules import Rulebook

COUNTER_LIMIT = 2  # of one that a setting limits
JOBS_OF_A_KIND = 2

IDLE, EARLY, JUDGING = "idle", "early", "judging"  # where a read is: not begun, before its comments, among them
UNHEARD, FIRST, LATER = "unheard", "first", "later"  # which read of the item's own thread this is
UNREAD, READ, PARTLY_READ = "unread", "read", "partly read"
KEEP = "as it is"
ASSIGNED = "assignedToBot"

# The aspects of a situation, which a search may leave free: these, each of the item's machines, and its counters.
SURROUNDINGS, CONFIG, FIELDS, COMMENTS = "the thread", "the config", "the fields", "the comments"
_COUNTERS_OF = "the counters of "
CORE = (names.LINK, names.ITEM, names.SESSION, names.TURN)
_ABOVE, _BELOW = (names.POSTING, names.LINK), (names.CHECKS, names.PUBLISHING)  # found by measuring


class Changeable(NamedTuple):
    variable: Variable
    change: Variable  # KEEP, or its next value


class Likeness(NamedTuple):
    """The model keeps no logins, so the world picks whether two are the same."""

    login: str
    kept: int  # the place of the comment whose author it has just kept; 0 for what it held before the move
    place: int  # of the comment that is compared


class _Cell(NamedTuple):
    aspect: str
    name: str
    values: Sequence[Value]


@dataclass(eq=False)
class Slot:
    """The place of one unresolved comment."""

    place: int  # from 1
    present: Variable
    stale: Variable
    cells: dict[str, Variable]
    memories: dict[str, Variable]
    traits: dict[Traits, Variable]

    def variables(self) -> list[Variable]:
        return [self.present, self.stale, *self.cells.values(), *self.memories.values(), *self.traits.values()]


class Layout:
    def __init__(self, rulebook: Rulebook, promises: Promises, waiting: int, budget: Budget) -> None:
        self.rulebook, self.program, self.promises = rulebook, rulebook.program, promises
        self.space = Space(budget)
        self.samples = samples.Samples(rulebook)
        self.aspects: dict[str, list[Variable]] = {}
        self.cells: dict[str, Variable] = {}
        self.memories: dict[str, Variable] = {}
        self.lanes: dict[str, list[Variable]] = {}  # the jobs whose answers are owed, first in line first
        self.limits: dict[str, Spread] = {}  # by counter
        self.limit_settings: dict[str, Variable] = {}
        self.of_item: list[Changeable] = []
        self.of_config: list[Changeable] = []
        self.open_at_first: list[Variable] = []  # may begin with any value
        self.jobs = _jobs(rulebook)
        self.highest = highest_counts(rulebook, promises)

        self._declare_choices(waiting)
        self.homes = _homes(rulebook, promises)
        machines = {name: machine for name, machine in self.program.machines.items() if not machine.per_member}
        for name in _ABOVE:
            self._declare_machine(machines.pop(name))
        self._declare_surroundings()
        last = [machines.pop(name) for name in _BELOW]
        for name in dict.fromkeys([*CORE[1:], *machines]):
            self._declare_machine(machines[name])
        self._declare_slots(waiting)
        for machine in last:
            self._declare_machine(machine)

    def _part(self, aspect: str, name: str, values: Sequence[Value] = (False, True)) -> Variable:
        variable = self.space.part(name, values)
        self.aspects.setdefault(aspect, []).append(variable)
        return variable

    def _declare_choices(self, waiting: int) -> None:
        choice, vocabulary = self.space.choice, self.program.vocabulary
        self.preludes = {event: choice(event) for event, signal in vocabulary.events.items() if signal.before}
        self.first_elsewhere = choice("first elsewhere", [None, *range(2, waiting + 1)])
        self.overtaken = [choice(f"overtaken {at}") for at in range(waiting + 1)]  # by a command that is recorded
        self.on_pull = choice("on the pull request")
        self.sample = choice("comment", range(len(self.samples.comments)))
        self.written_kind = choice("kind", WRITTEN)
        own = {*self.rulebook.facts, *self.rulebook.definitions, *self.samples.facts, ASSIGNED}
        own.update(name for name, term in vocabulary.facts.items() if term.lasts)
        self.free_facts = {name: choice(name) for name in vocabulary.facts if name not in own}
        places = range(1, waiting + 2)
        pairs = [(name, kept, place) for name in self.program.logins for kept in (0, *places) for place in places]
        self.same = {Likeness(*pair): choice(str(pair)) for pair in pairs}

    def _declare_surroundings(self) -> None:
        part = partial(self._part, SURROUNDINGS)
        self.phase = self.space.part("phase", (IDLE, EARLY, JUDGING))
        self.known = self.space.part("known")
        self.own_read = part("own read", (UNHEARD, FIRST, LATER))
        self.was_closed = part("was closed")
        self.thread = part("thread", (UNREAD, READ, PARTLY_READ))
        self.linked = part("linked")
        self.settings = {
            name: self._changeable(CONFIG, name, values, self.of_config) for name, values in samples.CONFIGS.items()
        }
        lasting = [name for name, term in self.program.vocabulary.facts.items() if term.lasts]
        self.lasting = {name: self._changeable(CONFIG, name, (False, True), self.of_config) for name in lasting}
        self.labelled = self._changeable(SURROUNDINGS, "labelled", (True, False), self.of_item)
        self.closed = self._changeable(SURROUNDINGS, "closed", (False, True), self.of_item)
        is_asked = ASSIGNED in self.rulebook.tested | self.promises.observed()
        self.assigned = self._changeable(SURROUNDINGS, ASSIGNED, (False, True), self.of_item) if is_asked else None
        self.fields = Fields(self.space, list(self.rulebook.facts.values()), self._field)
        self.recorded = part("recorded")

    def _changeable(self, aspect: str, name: str, values: Sequence[Value], group: list[Changeable]) -> Variable:
        change = self.space.choice(f"next {name}", (KEEP, *values))
        variable = self._part(aspect, name, values)
        group.append(Changeable(variable, change))
        self.open_at_first.append(variable)
        return variable

    def _field(self, field: str, name: str, values: Sequence[Value]) -> Variable:
        if field.startswith("comment."):
            return self.space.choice(name, values)
        return self._changeable(FIELDS, name, values, [] if field in CONSTANT else self.of_item)

    def _cells_of(self, machine: Machine) -> Iterator[_Cell]:
        aspect = COMMENTS if machine.per_member else machine.name
        yield _Cell(aspect, machine.name, list(dict.fromkeys([machine.initial, *machine.states])))
        if any(state.after for state in machine.states.values()):
            yield _Cell(aspect, timer_of(machine), (False, True))
        for name, flag in self.program.flags.items():
            if flag.machine == machine.name:
                yield _Cell(aspect, name, (False, True))
        for name, login in self.program.logins.items():
            if login.machine == machine.name:
                yield _Cell(aspect, name + LOGIN, (False, True))
        for name, counter in self.program.counters.items():
            if counter.machine == machine.name:
                yield _Cell(counters_of(machine.name), name, range(self.highest[name] + 1))

    def _declare_machine(self, machine: Machine) -> None:
        self._declare_limits(machine)
        self.cells |= {cell.name: self._part(*cell) for cell in self._cells_of(machine)}
        for memory in self.promises.memories[ITEM]:
            if self.homes[memory.name] == machine.name:
                self.memories[memory.name] = self._part(machine.name, f"memory {memory.name}", self._counts(memory))
        verbs = self.program.vocabulary.actions
        for job in self.jobs.values():
            lane = verbs[job].lane
            if lane not in self.lanes and verbs[job].answers[0].startswith(f"{machine.name}."):
                kinds = [None, *dict.fromkeys(each for each in self.jobs.values() if verbs[each].lane == lane)]
                places = range(JOBS_OF_A_KIND * len(kinds[1:]))
                self.lanes[lane] = [self._part(machine.name, f"{lane} {at}", kinds) for at in places]

    def _declare_limits(self, machine: Machine) -> None:
        """A setting may put a limit at any number up to the one where counters stop."""
        for name, counter in self.program.counters.items():
            limit, aspect = counter.limit, counters_of(machine.name)
            if counter.machine != machine.name:
                continue
            if isinstance(limit, int):
                self.limits[name] = {self.highest[name]: self.space.yes}
                continue
            if limit not in self.limit_settings:
                self.limit_settings[limit] = self._changeable(
                    aspect, limit, range(COUNTER_LIMIT, 0, -1), self.of_config
                )
            self.limits[name] = self.limit_settings[limit].spread

    def _counts(self, memory: Memory) -> range:
        return range((self.highest[memory.times] if memory.times else 1) + 1)

    def _declare_slots(self, waiting: int) -> None:
        """One for each comment that may wait, and one for the comment that arrives."""
        machines = [machine for machine in self.program.machines.values() if machine.per_member]
        for machine in machines:
            self._declare_limits(machine)
        cells = [cell for machine in machines for cell in self._cells_of(machine)]
        facts = self.program.vocabulary.facts
        guarded = [each.fact for rule in self.program.rules() for each in rule.when if each.fact in facts]
        tested = [(Literal(name, True),) for name in guarded if facts[name].per_member]
        traits = list(dict.fromkeys([*self.promises.traits(), *tested]))
        self.slots = [self._slot(place, cells, traits) for place in range(1, waiting + 2)]
        *self.queue, self.arriving = self.slots

    def _slot(self, place: int, cells: list[_Cell], traits: list[Traits]) -> Slot:
        part, memories = partial(self._part, COMMENTS), self.promises.memories[COMMENT]
        return Slot(
            place,
            present=part("present"),
            stale=part("stale"),
            cells={cell.name: self._part(*cell) for cell in cells},
            memories={memory.name: part(f"memory {memory.name}", self._counts(memory)) for memory in memories},
            traits={each: part(str(each)) for each in traits},
        )


def counters_of(machine: str) -> str:
    return _COUNTERS_OF + machine


def machine_of(aspect: str) -> str:
    """Any aspect but a machine's counters is its own."""
    return aspect.removeprefix(_COUNTERS_OF)


def timer_of(machine: Machine) -> str:
    return f"{machine.name}.timer"


def highest_counts(rulebook: Rulebook, promises: Promises) -> dict[str, int]:
    """Fixed limits are lowered as far as keeps them in order, so that the same counter is spent first."""
    counters = rulebook.program.counters
    tested = {each.fact.partition(".")[0] for rule in rulebook.program.rules() for each in rule.when}
    tested |= {memory.times for memories in promises.memories.values() for memory in memories}
    fixed = {name: each.limit for name, each in counters.items() if name in tested and isinstance(each.limit, int)}
    ordered = sorted({*range(1, COUNTER_LIMIT + 1), *fixed.values()})
    return {name: ordered.index(fixed[name]) + 1 if name in fixed else COUNTER_LIMIT for name in counters}


def _jobs(rulebook: Rulebook) -> dict[str, str]:
    """For each action that is answered, the first one that has the same answers."""
    verbs = {name: verb for name, verb in rulebook.program.vocabulary.actions.items() if verb.answers}
    return {name: next(n for n in verbs if verbs[n].answers == verb.answers) for name, verb in verbs.items()}


def _homes(rulebook: Rulebook, promises: Promises) -> dict[str, str]:
    """For each of the item's memories, the machine that it has most to do with."""
    makers: dict[str, set[str]] = {}
    for rule in rulebook.program.rules():
        if not rulebook.program.machines[rule.machine].per_member:
            done = [observation for action in rule.do for observation in doing(action)]
            for observation in [f"on {rule.machine}.{rule.event}", *done]:
                makers.setdefault(observation, set()).add(rule.machine)
    homes: dict[str, str] = {}
    for memory in promises.memories[ITEM]:
        mentioned = [memory_in(each.fact) for case in memory.start + memory.until for each in case.changing]
        votes = Counter(machine for name in mentioned for machine in sorted(makers.get(name, ())))
        homes[memory.name] = max(votes, key=votes.__getitem__, default=names.ITEM)
        makers[memory.name] = {homes[memory.name]}
    return homes
