"""The world's moves as changes of the situation, and where each of them would break a promise."""

from collections.abc import Iterator
from typing import NamedTuple

from loop_machines.check.diagrams import Budget, Truth, Variable
from loop_machines.check.layout import Layout
from loop_machines.check.move import Kind, Move
from loop_machines.check.promises import Invariant, Promises
from loop_machines.check.relations import Change
from loop_machines.check.walk import Unhandled
from loop_machines.check.world import World
from loop_machines.lifecycle import names
from loop_machines.lifecycle.rules import Rulebook


class Target(NamedTuple):
    """Situations and choices to look for, whether or not they can be reached."""

    where: Truth
    move: Move | None  # that then happens
    about: Invariant | Unhandled


class Model:
    def __init__(self, rulebook: Rulebook, promises: Promises, waiting: int, budget: Budget) -> None:
        self.layout = layout = Layout(rulebook, promises, waiting, budget)
        self.space, self.promises = layout.space, promises
        world = World(layout)
        self.moves = list(world.moves())
        self.resting = Move(layout, Kind.EVENT, world.idle)
        self.resting.look()

        self.hazards = [target for move in self.moves for target in self._hazards(move) if target.where.satisfiable()]
        self.unmet = {each: self._unmet(each) for each in promises.invariants if each.at_rest and each.never}
        self.witnesses = {each: list(self._witnesses(each)) for each in promises.invariants if each.sometimes}

        self._forgotten = self._never_consulted()  # only now is that known
        self.variables = [each for each in self.space.parts if each not in self._forgotten]
        self.changes = {move: self._change(move) for move in self.moves}
        self.leaving_gaps = set(filter(self._leaves_gaps, self.moves))  # a comment may have come or gone
        self.beginnings = world.beginnings(self.variables)
        self.everyday_beginnings = self.beginnings & world.everyday_beginning()
        self.without_mishaps = world.without_mishaps()
        self.everyday_choices = world.everyday_choices()

    def _hazards(self, move: Move) -> Iterator[Target]:
        for unhandled, where in move.walk.unhandled.items():
            yield Target(move.guard & where, move, unhandled)
        for invariant in self.promises.invariants:
            if not invariant.at_rest:
                where = self.space.any_of(when & view.breaks(invariant) for when, view in move.views)
                yield Target(move.guard & where, move, invariant)

    def _unmet(self, invariant: Invariant) -> Truth:
        return self.space.any_of(view.breaks(invariant) for _, view in self.resting.views)

    def _witnesses(self, invariant: Invariant) -> Iterator[Target]:
        for move in [self.resting] if invariant.at_rest else self.moves:
            where = move.guard & self.space.any_of(when & view.shows(invariant) for when, view in move.views)
            if where.satisfiable():
                yield Target(where, None if invariant.at_rest else move, invariant)

    def _never_consulted(self) -> set[Variable]:
        """Flags, counters and facts of waiting comments that no guard or promise looks at. They can change nothing."""
        layout, moves = self.layout, [*self.moves, self.resting]
        tested = {names.WATCHED}.union(self.promises.told(), *(move.walk.consulted for move in moves))
        untested = {*layout.program.flags, *layout.program.counters} - tested
        owners = [layout.cells, *(slot.cells for slot in layout.slots)]
        cells = {owned[name] for owned in owners for name in untested & owned.keys()}
        facts = {each for slot in layout.slots for each in (slot.stale, *slot.traits.values())}
        return cells | facts.difference(*(move.consulted for move in moves))

    def _change(self, move: Move) -> Change:
        values = {each: spread for each, spread in move.now.changed.items() if each not in self._forgotten}
        return Change(move.guard, values)

    def _leaves_gaps(self, move: Move) -> bool:
        arriving = self.layout.arriving.present
        return arriving in move.now.changed or any(
            move.now.of(slot.present) != slot.present.spread for slot in self.layout.queue
        )
