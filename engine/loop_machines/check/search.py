"""Answers questions about the model from outlines, and keeps more aspects whenever an outline's answer is not real."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from loop_machines.check import histories
from loop_machines.check.diagrams import Point, Truth
from loop_machines.check.histories import Played
from loop_machines.check.layout import COMMENTS, CONFIG, CORE, SURROUNDINGS, counters_of, machine_of
from loop_machines.check.model import Model, Target
from loop_machines.check.move import Move
from loop_machines.check.outline import Outline
from loop_machines.check.promises import Invariant


class Found(NamedTuple):
    """A history of the whole model."""

    target: Target
    history: list[Played]
    first: Point
    last: Point


def first_outline(model: Model) -> Outline:
    """The comments and the machines that handle them, with each other machine searched on its own."""
    sides = [name for name in model.layout.program.machines if name in model.layout.aspects and name not in CORE]
    parts = [Outline(model, [name, counters_of(name)]) for name in sides]
    for part in parts:
        part.search()
    return Outline(model, [*CORE, COMMENTS, SURROUNDINGS], parts)


class Search:
    def __init__(self, outline: Outline) -> None:
        self.outline, self.model, self.space = outline, outline.model, outline.space
        # It is only ever taken along one history.
        self.whole = Outline(self.model, self.model.layout.aspects, is_everyday=outline.is_everyday)

    def everyday(self) -> "Search":
        return Search(Outline(self.model, {*self.outline.kept, CONFIG}, self.outline.parts, is_everyday=True))

    def may_hold(self, truth: Truth) -> bool:
        """False only if it holds in no history."""
        return self.outline.search(self.outline.seen(truth))

    def find(self, targets: Sequence[Target]) -> Found | None:
        goals = [target.where for target in targets]
        path = self.path_to(goals)
        if path is None:
            return None
        ends = histories.along(self.whole, path)[-1] & self.whole.allowed
        return self._found(next(target for target in targets if self.space.meet(ends, target.where)), path)

    def path_to(self, goals: list[Truth]) -> list[Move] | None:
        """The moves of a history of the whole model that ends in one of them. None if there is no such history."""
        while True:
            outline = self.outline
            seen = self.space.any_of(map(outline.seen, goals))
            if not outline.search(seen):
                return None
            path = histories.shortest(outline, seen)
            ends = histories.along(self.whole, path)[-1] & self.whole.allowed
            if any(self.space.meet(ends, goal) for goal in goals):
                return path
            self._refine(path, goals)

    def _found(self, target: Target, path: list[Move]) -> Found:
        history, end = histories.told_plainly(self.whole, path, target.where)
        first = history[0].point if history else end
        return Found(target, [*history, Played(target.move, end)] if target.move else history, first, end)

    def _refine(self, path: list[Move], goals: list[Truth]) -> None:
        """Keeps one more aspect that rules the path out, or else as many as it takes."""

        def ends_in_goal(ends: Truth) -> bool:
            return any(self.space.meet(ends, goal) for goal in goals)

        def rules_out(outline: Outline) -> bool:
            return not ends_in_goal(histories.along(outline, path)[-1] & outline.possible)

        def is_wrong_at_the_end(outline: Outline) -> bool:
            return not ends_in_goal(real_ends.exists(outline.hidden) & outline.possible)

        real_ends, free = histories.along(self.whole, path)[-1], self.outline.left_free
        singly = [self.outline.keeping(aspect, machine_of(aspect)) for aspect in free]
        together = (self.outline.keeping(*free[: count + 1]) for count in range(1, len(free)))
        likely = [] if is_wrong_at_the_end(self.outline) else filter(is_wrong_at_the_end, singly)
        self.outline = next(chain(likely, filter(rules_out, chain(singly, together))))

    def find_stuck(self, invariant: Invariant) -> Found | None:
        """A situation from which loop's own moves never get past what the promise forbids."""
        unmet = self.model.unmet[invariant]
        while (stuck := self.suspects(invariant)) is not None:
            path = histories.shortest(self.outline, stuck & self.model.resting.guard)
            ends = histories.along(self.whole, path)[-1] & stuck
            really = ends & self._stuck(self.whole, unmet, self._left_alone(self.whole, ends))
            if really.satisfiable():
                return self._found(Target(really, None, invariant), path)
            if ends.satisfiable():
                self._refine_progress(unmet, path)
            else:
                self._refine(path, [stuck])
        return None

    def suspects(self, invariant: Invariant) -> Truth | None:
        """Some of the outline's situations that seem stuck."""
        stuck = (self._stuck(self.outline, self.model.unmet[invariant]) for _ in self.outline.searching())
        return next((each for each in stuck if each.satisfiable()), None)

    def _refine_progress(self, unmet: Truth, path: list[Move]) -> None:
        """Keeps one more aspect that shows a way out, or else the next."""

        def frees(outline: Outline) -> bool:
            ends = histories.along(outline, path)[-1]
            return not self.space.meet(ends, self._stuck(outline, unmet, self._left_alone(outline, ends)))

        finer = (self.outline.keeping(aspect) for aspect in self.outline.left_free)
        self.outline = next(filter(frees, finer), self.outline.keeping(self.outline.left_free[0]))

    def _left_alone(self, outline: Outline, situations: Truth) -> Truth:
        """All that loop's own moves lead to."""
        before = self.space.no
        while situations != before:
            before = situations
            for move in self.model.moves:
                if move.is_loops_own:
                    situations |= outline.forward(move, situations)
        return situations

    def _stuck(self, outline: Outline, unmet: Truth, among: Truth | None = None) -> Truth:
        """Those of `among`, which loop's own moves do not leave, with no way to where `unmet` is false."""
        stuck, before = (outline.reached if among is None else among) & outline.seen(unmet), self.space.no
        while stuck not in (before, self.space.no):
            before = stuck
            for move in self.model.moves:
                if move.is_loops_own:
                    stuck &= ~outline.surely_leaving(move, stuck)
        return stuck
