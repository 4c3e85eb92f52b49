"""Lays a machine out for SVG: its states down the page, arcs forward on the right and back on the left."""

from collections.abc import Mapping
from typing import NamedTuple

from loop_machines.core.model import Machine
from loop_machines.dashboard.lighting import Lit, Move
from loop_machines.reference.states import arrows

ROW, BOX_HEIGHT, BOX_WIDTH, MARGIN, LANE = 74, 32, 128, 14, 20
_LETTER = 6.2  # the width of one in a label


class Label(NamedTuple):
    text: str
    lit: bool


class Box(NamedTuple):
    name: str
    y: float
    records: int
    lit: bool
    means: str
    anytime: list[Label]  # the events that lead here from any state
    exits: dict[str, list[Label]]  # by the state that they lead to, for a screen too narrow for the picture


class Arc(NamedTuple):
    path: str
    labels: list[Label]
    x: float
    y: float
    anchor: str

    @property
    def lit(self) -> bool:
        return any(label.lit for label in self.labels)


class Diagram(NamedTuple):
    machine: Machine
    left: float
    width: float
    height: float
    boxes: list[Box]
    arcs: list[Arc]


def draw(machine: Machine, counts: Mapping[tuple[str, str], int], lit: Lit) -> Diagram:
    order = list(machine.states)
    found = {
        (source, target): [Label(event, Move(source, target, event) in lit.moves) for event in events]
        for (source, target), events in arrows(machine).items()
    }
    boxes = [
        Box(
            name,
            MARGIN + at * ROW,
            counts.get((machine.name, name), 0),
            name in lit.states,
            state.means,
            found.get((None, name), []),
            {target: labels for (source, target), labels in found.items() if source == name},
        )
        for at, (name, state) in enumerate(machine.states.items())
    ]
    moves = [(order.index(source), order.index(target), events) for (source, target), events in found.items() if source]
    lanes: dict[int, list[range]] = {}  # signed: right of the boxes is positive
    placed = []
    for start, end, events in sorted(moves, key=lambda move: abs(move[0] - move[1])):
        side, span = 1 if end > start else -1, range(min(start, end), max(start, end) + 1)
        lane = 0
        while end != start + 1 and (not lane or any(set(span) & set(taken) for taken in lanes.get(lane, ()))):
            lane += side
        lanes.setdefault(lane, []).append(span)
        placed.append((start, end, events, lane))
    arcs, stacked = [], dict[tuple[int, bool], int]()
    edges = {side: side * (BOX_WIDTH / 2 + LANE * max([0, *(lane * side for lane in lanes)]) + 6) for side in (1, -1)}
    for start, end, events, lane in placed:
        top, bottom = boxes[start].y, boxes[end].y
        if not lane:
            arcs.append(
                Arc(f"M -40 {top + BOX_HEIGHT} V {bottom - 2}", _fitted(events), -34, top + BOX_HEIGHT + 17, "start")
            )
            continue
        side = 1 if lane > 0 else -1
        near, far = side * BOX_WIDTH / 2, side * BOX_WIDTH / 2 + lane * LANE
        # An arc is labelled at its lower end, which few arcs share.
        row = max(start, end)
        level = stacked[row, lane > 0] = stacked.get((row, lane > 0), -1) + 1
        low, high = (
            boxes[row].y + 8 + 13 * min(level, 1),
            boxes[min(start, end)].y + BOX_HEIGHT - 4 - min(abs(lane), 6) * 3,
        )
        y1, y2 = (high, low) if lane > 0 else (low, high)
        bend = 8 * side
        line = (
            f"M {near} {y1} H {far - bend} Q {far} {y1} {far} {y1 + bend} V {y2 - bend} "
            f"Q {far} {y2} {far - bend} {y2} H {near + 2 * side}"
        )
        arcs.append(
            Arc(
                line,
                events,
                far + 5 * side if abs(far) + 6 >= abs(edges[side]) else edges[side],
                boxes[row].y + 11 + 13 * level,
                "start" if lane > 0 else "end",
            )
        )
    reach = [arc.x + _width(arc.labels) * (1 if arc.anchor == "start" else -1) for arc in arcs]
    reach += [_width(box.anytime) + _LETTER * 5 - 34 for box in boxes]
    left, right = min([-BOX_WIDTH / 2, *reach]) - MARGIN, max([BOX_WIDTH / 2, *reach]) + MARGIN
    return Diagram(machine, left, right - left, boxes[-1].y + BOX_HEIGHT + MARGIN, boxes, arcs)


def _width(labels: list[Label]) -> float:
    return _LETTER * len(", ".join(label.text for label in labels))


def _fitted(labels: list[Label]) -> list[Label]:
    """Between two boxes there is room for few. The lit ones stay."""
    if len(labels) == 1 or _width(labels) < BOX_WIDTH:
        return labels
    return [*([label for label in labels if label.lit] or labels[:1]), Label("…", False)]
