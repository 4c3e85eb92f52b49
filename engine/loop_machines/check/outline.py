"""The model with some of its aspects left free: at each move they may be anything that they ever can be.

Every history of the model is one of the outline's too, so what no history of an outline does, none of the model's does.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from oxidd.util import BooleanOperator

from loop_machines.check.diagrams import Point, Truth
from loop_machines.check.layout import COMMENTS
from loop_machines.check.model import Model
from loop_machines.check.move import Kind, Move
from loop_machines.check.queue import Queue
from loop_machines.check.relations import Change, Relation
from loop_machines.check.stages import Stage, stages

_RARE = (Kind.CONFIG, Kind.PULL_READ, Kind.EARLY, Kind.TERMINAL, Kind.RELOAD)


class _Plain(NamedTuple):
    is_sure: Truth  # where the move can happen, whatever is free
    relation: Relation


class Outline:
    def __init__(
        self, model: Model, kept: Iterable[str], parts: Sequence["Outline"] = (), is_everyday: bool = False
    ) -> None:
        """`parts` are outlines that have been searched to their end, and say what the free aspects can be.

        An everyday outline leaves out the rare histories, so it proves nothing, but its own are easier to read.
        """
        self.is_everyday = is_everyday
        self.allowed = model.everyday_choices if is_everyday else model.space.yes
        self.model, self.space, self.parts = model, model.space, parts
        self.kept = frozenset(kept)
        self.left_free = [name for name in model.layout.aspects if name not in self.kept]
        self.free = {variable for name in self.left_free for variable in model.layout.aspects[name]}
        self.hidden = self.space.cube(bit for variable in self.free for bit in variable.bits)
        self.possible = self.space.all_of(part.reached for part in parts if not part.kept <= self.kept) & self.allowed
        self.beginnings = (model.everyday_beginnings if is_everyday else model.beginnings).exists(self.hidden)
        self.reached: Truth = self.beginnings
        self.moves: list[Move] = []  # those that `reached` has been made with
        self._relations: dict[Move, Relation] = {}
        self._ends: dict[tuple[Move, ...], Truth] = {(): self.beginnings}
        self._plain: dict[Move, _Plain] = {}
        self._taken_from: dict[Move, Truth] = {}
        self._stages_begun = 0
        self._stage = Stage([], self.space.yes, has_loops_own=False)

    @cached_property
    def stages(self) -> list[Stage]:
        moves = [
            move for move in self.model.moves if not (move.is_question or (self.is_everyday and move.kind in _RARE))
        ]
        changing = [move for move in moves if self.model.changes[move].bits(self.space, self.free)]
        return list(stages(changing, self.model.layout, counts_comments=COMMENTS in self.kept))

    def keeping(self, *aspects: str) -> "Outline":
        return Outline(self.model, self.kept.union(aspects), self.parts, self.is_everyday)

    def seen(self, truth: Truth) -> Truth:
        """Where it may hold, whatever is chosen or free."""
        return truth.apply_exists(BooleanOperator.AND, self.possible, self.hidden & self.space.chosen)

    @cached_property
    def queue(self) -> Queue:
        return Queue(self.space, self.model.layout.slots, set(self.model.variables) - self.free)

    def _relation(self, move: Move) -> Relation:
        if move not in self._relations:
            self._relations[move] = Relation(self.space, self.model.changes[move], self.free, self.possible)
        return self._relations[move]

    def forward(self, move: Move, situations: Truth) -> Truth:
        after = self._relation(move).forward(situations)
        self.space.tidy()
        return self.queue.forward(after) if self._closes_up(move) else after

    def at_the_end_of(self, path: tuple[Move, ...]) -> Truth:
        if path not in self._ends:
            self._ends[path] = self.forward(path[-1], self.at_the_end_of(path[:-1]))
        return self._ends[path]

    def backward(self, move: Move, situations: Truth) -> Truth:
        return self._backward(move, self._relation(move), situations)

    def _backward(self, move: Move, relation: Relation, situations: Truth) -> Truth:
        after = self.queue.backward(situations) if self._closes_up(move) else situations
        self.space.tidy()
        return relation.backward(after)

    def choices_to(self, move: Move, situation: Truth, ahead: Truth) -> Truth:
        """Those with which the move leads there from one situation."""
        after = self.queue.backward(ahead) if self._closes_up(move) else ahead
        after &= self._relation(move).forward(situation)
        return self.model.changes[move].within(situation & self.allowed).leading_to(self.space, after)

    def after(self, move: Move, point: Point) -> Truth:
        values = self.model.changes[move].values
        exactly = self.space.exactly
        variables = reversed(self.model.variables)
        after = self.space.all_of(exactly(each, [point.value_in(values.get(each, each.spread))]) for each in variables)
        return self.queue.forward(after) if self._closes_up(move) else after

    def surely_leaving(self, move: Move, situations: Truth) -> Truth:
        """Where the move can happen and ends outside them, with no mishap and whatever is free."""
        if move not in self._plain:
            guard, values = self.model.changes[move]
            relation = Relation(
                self.space, Change(guard & self.model.without_mishaps, values), self.free, self.possible
            )
            self._plain[move] = _Plain(~self.seen(self.model.without_mishaps & ~guard), relation)
        is_sure, relation = self._plain[move]
        if not self.space.meet(is_sure, situations):
            return self.space.no
        return is_sure & ~self._backward(move, relation, situations)

    def _closes_up(self, move: Move) -> bool:
        return COMMENTS in self.kept and move in self.model.leaving_gaps

    def search(self, goal: Truth | None = None) -> bool:
        """Goes on from where it stopped, until it meets the goal or has reached all that it can."""
        while not (goal is not None and self.space.meet(self.reached, goal)):
            if not self._pass() and not self._widen():
                return False
        return True

    def searching(self) -> Iterator[None]:
        """Pauses at the end, and each time before then that loop's own moves lead to nothing new."""
        while True:
            while self._pass():
                pass
            if self._stage.has_loops_own:
                yield
            if not self._widen():
                return

    def _widen(self) -> bool:
        """False after the last stage."""
        if self._stages_begun == len(self.stages):
            return False
        self._stage = self.stages[self._stages_begun]
        self._stages_begun += 1
        self._taken_from.clear()
        self.moves += [move for move in self._stage.moves if move not in self.moves]
        return True

    def _pass(self) -> bool:
        """True if it reached something new."""
        before = self.reached
        for move in self._stage.moves:
            if self._taken_from.get(move) != self.reached:
                self._taken_from[move] = self.reached
                self.reached |= self.forward(move, self.reached) & self._stage.within
        return self.reached != before
