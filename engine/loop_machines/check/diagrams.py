"""Sets of situations, and functions of them, as binary decision diagrams."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import NamedTuple

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import BooleanOperator

MAX_NODES = 12_000_000  # at once; two such spaces stay within 1 GB
_CACHE_ENTRIES = 1 << 21
_NODES_BETWEEN_COLLECTIONS = 6_000_000  # at most; each collection also empties the cache

Truth = BCDDFunction  # the situations, and the choices of the world, in which something holds
Value = Hashable
Spread = Mapping[Value, Truth]  # for each value, where something has it


class TooLarge(Exception):
    """Its text says which limit was passed."""


class Budget(NamedTuple):
    nodes: int  # that may be made, in all
    is_withdrawn: Event


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    bits: tuple[int, ...]  # for a part of the situation, the same bit after a move is numbered one higher
    spread: Spread  # its first value is the one that it begins with, and that a counterexample prefers

    @property
    def first(self) -> Value:
        return next(iter(self.spread))


class Space:
    """Variables lie in the order of their declaration, which decides the size of every diagram."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._work = budget, 0
        self.manager = BCDDManager(MAX_NODES, _CACHE_ENTRIES, 1)
        self.yes, self.no = self.manager.true(), self.manager.false()
        self.parts: list[Variable] = []
        self.choices: list[Variable] = []
        self._live_nodes = 0

    def part(self, name: str, values: Sequence[Value] = (False, True)) -> Variable:
        """Of the situation."""
        self.parts.append(self._declare(name, values, stride=2))
        return self.parts[-1]

    def choice(self, name: str, values: Sequence[Value] = (False, True)) -> Variable:
        """Something that the world picks anew for each move."""
        self.choices.append(self._declare(name, values, stride=1))
        return self.choices[-1]

    def _declare(self, name: str, values: Sequence[Value], stride: int) -> Variable:
        width = (len(values) - 1).bit_length()
        bits = tuple(reversed(self.manager.add_vars(width * stride)[::stride]))  # the highest lies on top
        *others, last = values
        spread = {value: self._code(bits, number) for number, value in enumerate(others)}
        spread[last] = ~self.any_of(spread.values())  # with the codes that are left over
        return Variable(name, bits, spread)

    def _code(self, bits: Sequence[int], number: int) -> Truth:
        manager = self.manager
        return self.all_of(
            manager.var(bit) if number >> at & 1 else manager.not_var(bit) for at, bit in enumerate(bits)
        )

    def exactly(self, variable: Variable, values: Iterable[Value]) -> Truth:
        """With no code that is left over, so that each situation has one form."""
        numbers = list(variable.spread)
        return self.any_of(self._code(variable.bits, numbers.index(value)) for value in values)

    def any_of(self, truths: Iterable[Truth]) -> Truth:
        found = self.no
        for truth in truths:
            found |= truth
        return found

    def all_of(self, truths: Iterable[Truth]) -> Truth:
        found = self.yes
        for truth in truths:
            found &= truth
        return found

    def cube(self, bits: Iterable[int]) -> Truth:
        return self.all_of(map(self.manager.var, sorted(bits, reverse=True)))

    @cached_property
    def chosen(self) -> Truth:
        return self.cube(bit for variable in self.choices for bit in variable.bits)

    @cached_property
    def _everything(self) -> Truth:
        return self.cube(range(self.manager.num_vars()))

    def meet(self, one: Truth, other: Truth) -> bool:
        return one.apply_exists(BooleanOperator.AND, other, self._everything).satisfiable()

    def pick(self, truth: Truth) -> "Point":
        """One case in which it holds. Each variable in turn has the earliest of its values that it can."""
        ones = set()
        for variable in (*self.parts, *self.choices):
            narrowed = (truth & where for where in variable.spread.values())
            number, truth = next((at, each) for at, each in enumerate(narrowed) if each.satisfiable())
            ones |= {bit for at, bit in enumerate(variable.bits) if number >> at & 1}
        return Point(self, frozenset(ones))

    def allow_only(self, nodes: int) -> None:
        """From now on."""
        so_far = self._work + self.manager.approx_num_inner_nodes() - self._live_nodes
        self._budget = self._budget._replace(nodes=so_far + nodes)

    def tidy(self) -> None:
        """Raises TooLarge once the work is past its limit, which counts nodes and so is the same on any machine."""
        if self._budget.is_withdrawn.is_set():
            raise CancelledError
        made = self.manager.approx_num_inner_nodes() - self._live_nodes
        if self._work + made > self._budget.nodes:
            raise TooLarge(f"the search passed its limit of {self._budget.nodes:,} decision-diagram nodes")
        if made > min(_NODES_BETWEEN_COLLECTIONS, (MAX_NODES - self._live_nodes) // 2):
            self.manager.gc()
            self._work += made
            self._live_nodes = self.manager.num_inner_nodes()


@dataclass(frozen=True)
class Point:
    """One situation, and one set of choices."""

    space: Space
    ones: frozenset[int]

    def holds(self, truth: Truth) -> bool:
        while cofactors := truth.cofactors():
            if_set, if_clear = cofactors
            truth = if_set if truth.node_var() in self.ones else if_clear
        return truth.valid()

    def value_in(self, spread: Spread) -> Value:
        return next(value for value, truth in spread.items() if self.holds(truth))

    def situation(self, variables: Sequence[Variable]) -> Truth:
        exactly = self.space.exactly
        return self.space.all_of(exactly(each, [self.value_in(each.spread)]) for each in reversed(variables))


class Valuation:
    """The situation in the middle of a move, as a function of the one before it and of the world's choices."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.changed: dict[Variable, Spread] = {}

    def copy(self) -> "Valuation":
        copied = Valuation(self.space)
        copied.changed = dict(self.changed)
        return copied

    def of(self, variable: Variable) -> Spread:
        return self.changed.get(variable, variable.spread)

    def has(self, variable: Variable, value: Value = True) -> Truth:
        return self.of(variable)[value]

    def put(self, variable: Variable, value: Value, when: Truth) -> None:
        self.put_spread(variable, {value: self.space.yes}, when)

    def put_truth(self, variable: Variable, truth: Truth, when: Truth) -> None:
        self.put_spread(variable, {False: ~truth, True: truth}, when)

    def put_spread(self, variable: Variable, spread: Spread, when: Truth) -> None:
        no = self.space.no
        if when != no:
            self.changed[variable] = {
                value: when.ite(spread.get(value, no), old) for value, old in self.of(variable).items()
            }

    def count(self, variable: Variable, limit: Spread, when: Truth) -> None:
        """Its values are 0, 1 and so on."""
        counted: dict[Value, Truth] = {}
        for highest, where in limit.items():
            assert isinstance(highest, int)
            for number, truth in enumerate(self.of(variable).values()):
                after = min(number + 1, highest)
                counted[after] = counted.get(after, self.space.no) | where & truth
        self.put_spread(variable, counted, when)

    def at_least(self, variable: Variable, limit: Spread, margin: int = 0) -> Truth:
        """The count, with `margin` more, reaches the limit."""
        counts = list(self.of(variable).values())
        any_of = self.space.any_of
        return any_of(
            where & any_of(counts[max(0, needed - margin) :])
            for needed, where in limit.items()
            if isinstance(needed, int)
        )
