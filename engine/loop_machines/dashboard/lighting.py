"""Finds in a machine's diagram the rules that some decisions fired."""

from collections.abc import Iterable
from typing import NamedTuple

from loop_machines.core.model import Machine, Rule
from loop_machines.lifecycle.events import RuleFired
from loop_machines.reference.states import label_of


class Move(NamedTuple):
    source: str | None  # None for a rule of any state
    target: str
    label: str


class Lit(NamedTuple):
    states: frozenset[str] = frozenset()
    moves: frozenset[Move] = frozenset()


def lit_by(machine: Machine, decisions: Iterable[RuleFired]) -> Lit:
    own = [decision for decision in decisions if decision.machine == machine.name]
    states = frozenset(state for decision in own for state in (decision.source, decision.target))
    return Lit(states, frozenset(move for decision in own if (move := _move_of(machine, decision))))


def _move_of(machine: Machine, decision: RuleFired) -> Move | None:
    """None if the machine no longer has that rule."""
    state = machine.states.get(decision.source)
    for source, handlers in ((decision.source, state.on if state else {}), (None, machine.on)):
        for rule in handlers.get(decision.event, ()):
            if _is_that(rule, decision):
                return Move(source, decision.target, label_of(rule))
    return None


def _is_that(rule: Rule, decision: RuleFired) -> bool:
    """An edit elsewhere in its file moves a rule to another line, so it is known by what it says."""
    return rule.to == decision.target and rule.why == decision.why and set(map(str, rule.when)) <= set(decision.facts)
