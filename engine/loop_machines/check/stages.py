"""The order in which a search takes on moves. It changes no result, but keeps the diagrams small on the way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loop_machines.check.diagrams import Truth
from loop_machines.check.layout import Layout
from loop_machines.check.move import Kind, Move

_READS, _COMMENTS, _LOOPS_OWN, _FAILURES, _OTHERS = range(5)
_RANKS = {
    **dict.fromkeys((Kind.CONFIG, Kind.READ, Kind.PULL_READ, Kind.EARLY, Kind.CAUGHT_UP), _READS),
    **dict.fromkeys((Kind.COMMENT, Kind.TERMINAL), _COMMENTS),
    **dict.fromkeys((Kind.ANSWER, Kind.SETBACK), _FAILURES),
}


class Stage(NamedTuple):
    moves: list[Move]
    within: Truth
    has_loops_own: bool  # every such move is among them


def stages(moves: Sequence[Move], layout: Layout, counts_comments: bool) -> Iterator[Stage]:
    """More and more kinds of move with one comment waiting, then the same with two, and so on. The last has all."""
    ordered = sorted(moves, key=_rank)
    bounds = [slot.present.spread[False] for slot in layout.queue[1:] if counts_comments]
    for within in (*bounds, layout.space.yes):
        for rank in range(_OTHERS + 1):
            yield Stage([move for move in ordered if _rank(move) <= rank], within, rank >= _LOOPS_OWN)


def _rank(move: Move) -> int:
    if move.is_loops_own and move.kind is not Kind.CAUGHT_UP:
        return _LOOPS_OWN
    return _RANKS.get(move.kind, _OTHERS)
