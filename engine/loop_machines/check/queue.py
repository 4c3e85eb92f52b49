"""Moves the comments up into the places that are free, so that each queue has one form."""

from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from oxidd.bcdd import BCDDFunction, BCDDSubstitution
from oxidd.util import BooleanOperator

from loop_machines.check.diagrams import Space, Truth, Variable
from loop_machines.check.layout import Slot


class _Place(NamedTuple):
    is_taken: Truth
    bits: Truth
    up: BCDDSubstitution  # each place behind it becomes the one before
    down: BCDDSubstitution


class Queue:
    """It renames variables, which keeps their order and so is cheap. As a relation it would be exponential."""

    def __init__(self, space: Space, slots: Sequence[Slot], kept: Set[Variable]) -> None:
        rows = [[each for each in slot.variables() if each in kept] for slot in slots]
        bits = [[bit for each in row for bit in each.bits] for row in rows]
        self._last_is_empty = space.all_of(space.exactly(each, [each.first]) for each in reversed(rows[-1]))
        self._places = []
        for at, slot in enumerate(slots):
            pairs = [pair for ahead, behind in pairwise(bits[at:]) for pair in zip(ahead, behind, strict=True)]
            up = BCDDFunction.make_substitution((behind, space.manager.var(ahead)) for ahead, behind in pairs)
            down = BCDDFunction.make_substitution((ahead, space.manager.var(behind)) for ahead, behind in pairs)
            self._places.append(_Place(slot.present.spread[True], space.cube(bits[at]), up, down))

    def forward(self, situations: Truth) -> Truth:
        """A history in which a comment is left in the last place, which is for arrivals, goes no further."""
        for place in reversed(self._places):
            with_gap = situations.apply_exists(BooleanOperator.AND, ~place.is_taken, place.bits)
            situations = (situations & place.is_taken) | (with_gap.substitute(place.up) & self._last_is_empty)
        return situations & ~self._places[-1].is_taken

    def backward(self, situations: Truth) -> Truth:
        last = self._places[-1]
        situations &= ~last.is_taken
        for place in self._places:
            closed_up = situations.apply_exists(BooleanOperator.AND, self._last_is_empty, last.bits)
            situations = place.is_taken.ite(situations, closed_up.substitute(place.down))
        return situations
