"""Breadth-first search over every scene at once, so that the first counterexample is a shortest one."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from loop_machines.check.promises import Invariant, Promises
from loop_machines.check.scenes import Scene, scenes
from loop_machines.check.world import Move, Situation, World, base_config, worlds
from loop_machines.core.interpreter import Fired
from loop_machines.core.model import Rule
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle import names
from loop_machines.lifecycle.rules import Rulebook

SITUATIONS_PER_DEPTH = {1: 150_000, 2: 1_000_000, 3: 10_000_000}
Node = tuple[World, Situation]
Parents = dict[Node, tuple[Node, Move] | None]  # how each was first reached; None for a beginning


class Violation(NamedTuple):
    promise: str
    where: str
    world: World | None = None  # None for a `sometimes`, which no history shows
    beginning: Situation | None = None
    moves: tuple[Move, ...] = ()


@dataclass
class Report:
    scenes: list[Scene]
    promises: int
    situations: Counter[str] = field(default_factory=Counter)  # by scene
    steps: int = 0
    violations: list[Violation] = field(default_factory=list)
    unfired: list[Rule] = field(default_factory=list)


def explore(rulebook: Rulebook, depth: int = 1, progress: Callable[[int], None] = lambda count: None) -> Report:
    promises = Promises(rulebook)
    config = base_config()
    report = Report(scenes(depth), len(promises.all()))
    witnessed: set[Invariant] = set()
    fired: set[Rule | None] = set()
    parents: Parents = {
        (world, situation): None
        for scene in report.scenes
        for world in worlds(promises, scene, witnessed, config)
        for situation in world.beginnings()
    }
    frontier = deque(parents)
    while frontier and not report.violations:
        node = frontier.popleft()
        world, situation = node
        report.situations[world.scene.name] += 1
        for move in world.moves(situation):
            played = world.play(situation, move)
            if not played:
                continue
            after, outcome, broken = played
            report.steps += 1
            fired.update([each.rule for each in outcome.fired])
            if (world, after) not in parents:
                parents[world, after] = node, move
                frontier.append((world, after))
                if world.is_resting(after):
                    broken += world.observer.at_rest(after.memory, after.snapshot, world.given(after.outside.item))
                if len(parents) % 256 == 0:
                    progress(len(parents))
            if broken or None in fired:
                faults = [_unhandled(rulebook, each) for each in outcome.fired if not each.rule]
                faults += [Violation(invariant.name, invariant.where) for invariant in broken]
                report.violations = [_with_history(fault, parents, node, move) for fault in dict.fromkeys(faults)]
                break
        if len(parents) > SITUATIONS_PER_DEPTH[depth]:
            raise Invalid(
                f"{rulebook.program.machines[names.ITEM].where}: these machines have more than the limit of "
                f"{SITUATIONS_PER_DEPTH[depth]:,} situations at depth {depth}; use fewer flags, counters or facts"
            )
    if not report.violations:
        report.violations = [Violation(i.name, i.where) for i in promises.all() if i.sometimes and i not in witnessed]
        report.unfired = [rule for rule in rulebook.program.rules() if rule not in fired and not rule.ignores]
    return report


def _unhandled(rulebook: Rulebook, fired: Fired) -> Violation:
    where = rulebook.program.machines[fired.machine].states[fired.state].where
    return Violation(
        f"every event is handled ({fired.machine}.{fired.state} has no rule for this {fired.event!r})", where
    )


def _with_history(fault: Violation, parents: Parents, node: Node, last: Move) -> Violation:
    moves = [last]
    while parent := parents[node]:
        node, move = parent
        moves.append(move)
    world, beginning = node
    return fault._replace(world=world, beginning=beginning, moves=tuple(reversed(moves)))
