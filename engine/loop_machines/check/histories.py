"""Finds a short history in an outline, and follows it in the whole model."""

from collections.abc import Sequence
from typing import NamedTuple

from loop_machines.check.diagrams import Point, Truth
from loop_machines.check.move import Kind, Move
from loop_machines.check.outline import Outline


class Played(NamedTuple):
    move: Move
    point: Point  # the situation before it, and what the world chose


class _Ring(NamedTuple):
    """Situations from which this move leads nearer to the goal."""

    situations: Truth
    move: Move | None  # None for the goal itself


def shortest(outline: Outline, goal: Truth) -> list[Move]:
    """Among the situations that it has reached. A read with one comment counts as one step, as it does in a story."""
    space, moves = outline.space, outline.moves
    opening = [move for move in moves if move.kind in (Kind.READ, Kind.PULL_READ)]
    closing = [move for move in moves if move.kind is Kind.CAUGHT_UP]
    between = [move for move in moves if move not in (*opening, *closing)]
    near = frontier = goal & outline.reached
    rings = [_Ring(near, None)]
    while not space.meet(near, outline.beginnings):
        assert frontier.satisfiable(), "the search has reached the goal"
        targets, frontier = frontier, space.no
        for group in (closing, between, opening):
            further = outline.reached & ~near
            found = [_Ring(outline.backward(move, targets) & further, move) for move in group]
            rings += [ring for ring in found if ring.situations.satisfiable()]
            fresh = space.any_of(ring.situations for ring in found)
            near, targets, frontier = near | fresh, targets | fresh, frontier | fresh
    path, situations = list[Move](), outline.beginnings
    while True:
        ring = next(ring for ring in rings if space.meet(ring.situations, situations))
        if not ring.move:
            return path
        path.append(ring.move)
        situations = outline.forward(ring.move, situations & ring.situations)


def along(outline: Outline, path: Sequence[Move]) -> list[Truth]:
    """The situations before each move, and after the last."""
    return [outline.at_the_end_of(tuple(path[:length])) for length in range(len(path) + 1)]


def told_plainly(whole: Outline, path: Sequence[Move], goal: Truth) -> tuple[list[Played], Point]:
    """The path with the plainest beginning and choices that still reach the goal, and the point where it does."""
    model, space = whole.model, whole.space
    reached = along(whole, path)
    onward = [reached.pop() & whole.seen(goal)]  # the situations on the way that can go on to the goal
    for move in reversed(path):
        onward.insert(0, reached.pop() & whole.backward(move, onward[0]))
    history, here = [], onward[0]
    for move, ahead in zip(path, onward[1:], strict=True):
        point = space.pick(whole.choices_to(move, space.pick(here).situation(model.variables), ahead))
        history.append(Played(move, point))
        here = whole.after(move, point)
    return history, space.pick(here & goal & whole.allowed)
