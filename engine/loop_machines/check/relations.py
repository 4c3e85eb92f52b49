"""Takes a set of situations through a move, forwards or backwards."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from oxidd.bcdd import BCDDFunction
from oxidd.util import BooleanOperator

from loop_machines.check.diagrams import Space, Spread, Truth, Variable


class Change(NamedTuple):
    """Where `guard` holds, the variables take these values."""

    guard: Truth
    values: Mapping[Variable, Spread]

    def bits(self, space: Space, free: Set[Variable] = frozenset()) -> dict[int, Truth]:
        """For each bit that may change, where it is then set."""
        found = {}
        for variable, spread in self.values.items():
            if variable not in free and spread != variable.spread:
                for at, bit in enumerate(variable.bits):
                    truths = [truth for number, truth in enumerate(spread.values()) if number >> at & 1]
                    found[bit] = space.any_of(truths)
        return found

    def within(self, where: Truth) -> "Change":
        """The same change, only there. For a single situation that makes each of its diagrams tiny."""
        values = {
            each: {value: where & truth for value, truth in spread.items()} for each, spread in self.values.items()
        }
        return Change(self.guard & where, values)

    def leading_to(self, space: Space, situations: Truth) -> Truth:
        """The situations before, each with the choices that lead there."""
        return situations.substitute(BCDDFunction.make_substitution(self.bits(space).items())) & self.guard


class Relation:
    """A change, where the world may pick the `free` variables anew each time, among the values that are `possible`."""

    def __init__(self, space: Space, change: Change, free: Set[Variable], possible: Truth) -> None:
        bits, variable = change.bits(space, free), space.manager.var
        self._before = space.cube(bits)
        self._after = space.cube(bit + 1 for bit in bits)
        self._to_before = BCDDFunction.make_substitution((bit + 1, variable(bit)) for bit in bits)
        self._to_after = BCDDFunction.make_substitution((bit, variable(bit + 1)) for bit in bits)
        related = change.guard
        for bit in sorted(bits, reverse=True):
            related &= variable(bit + 1).equiv(bits[bit])
        hidden = space.chosen & space.cube(bit for each in free for bit in each.bits)
        self._related = related.apply_exists(BooleanOperator.AND, possible, hidden)

    def forward(self, situations: Truth) -> Truth:
        return situations.apply_exists(BooleanOperator.AND, self._related, self._before).substitute(self._to_before)

    def backward(self, situations: Truth) -> Truth:
        return situations.substitute(self._to_after).apply_exists(BooleanOperator.AND, self._related, self._after)
