"""Which rule fires. `transitions` decides, once for each state, event and combination of facts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loop_machines.core.model import Literal, Machine, Rule

if TYPE_CHECKING:
    import transitions


@dataclass
class _Trial:
    state: str
    facts: dict[str, bool]
    rule: Rule | None = None


def choose(machine: Machine, state: str, event: str, values: tuple[bool, ...]) -> Rule | None:
    table = machine.tables[state, event]
    trial = _Trial(state, dict(zip(table.names, values, strict=True)))
    machine.chooser = machine.chooser or _build(machine)
    machine.chooser.events[f"on {event}"].trigger(trial)
    table.chosen[values] = trial.rule
    return trial.rule


def _build(machine: Machine) -> "transitions.Machine":
    import transitions

    built = transitions.Machine(
        model=None, states=list(machine.states), initial=machine.initial, auto_transitions=False, send_event=True
    )
    # Callbacks are closures: `transitions` would import and call a name that came from YAML.
    for (state, event), table in machine.tables.items():
        for rule in table.rules:
            guards = [_guard(literal) for literal in rule.when]
            built.add_transition(f"on {event}", state, rule.to, conditions=list(guards), after=_noting(rule))
    return built


def _guard(literal: Literal) -> Callable[..., bool]:
    return lambda data: bool(data.model.facts[literal.fact] == literal.wanted)


def _noting(rule: Rule) -> Callable[..., None]:
    return lambda data: setattr(data.model, "rule", rule)
