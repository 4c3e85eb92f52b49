"""What a decision leaves in the history. Nothing is ever decided from these."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from loop_machines.core.interpreter import TIMEOUT, Fired, Input, Outcome
from loop_machines.core.model import Given, Literal, Rule, Table


class Logged(NamedTuple):
    name: str  # in catalogue.EVENTS
    fields: dict[str, Any]


class RuleFired(NamedTuple):
    at: float
    comment: str | None
    machine: str
    event: str
    source: str
    target: str
    place: str  # the rule's file and line, and below its reason, both as they were then
    why: str
    facts: list[str]  # that decided it


class TurnBegan(NamedTuple):
    turn: str
    agent: str


class TurnOver(NamedTuple):
    turn: str
    outcome: str


class Stepped(NamedTuple):
    """For a story to judge by the promises. It is not stored."""

    inputs: Sequence[Input]
    given: Given
    outcome: Outcome


Event = Logged | RuleFired | TurnBegan | TurnOver | Stepped


def explained(fired: Fired, now: float) -> RuleFired | None:
    rule, table = fired.rule, fired.table
    if not rule or not table:
        return None
    target, facts = rule.to or fired.state, list(_deciding(table, rule, fired.values))
    return RuleFired(now, fired.key, fired.machine, rule.event, fired.state, target, rule.origin, rule.why, facts)


@lru_cache(maxsize=4096)  # a first sight asks the same for each comment
def _deciding(table: Table, rule: Rule, values: tuple[bool, ...]) -> tuple[str, ...]:
    held = set(zip(table.names, values, strict=True))
    # What ruled out each earlier rule. Of those, "not this, not that" says little unless it is all there is.
    against = []
    for earlier in table.rules[: table.rules.index(rule)]:
        against.append(next((name, not wanted) for name, wanted in earlier.when if (name, wanted) not in held))
    deciding = [*((name, holds) for name, holds in against if holds), *rule.when] or against
    return tuple(str(Literal(name, holds)) for name, holds in dict.fromkeys(deciding))


def worth_keeping(outcome: Outcome, has_changed: bool, now: float) -> list[RuleFired]:
    explanations = [explained(fired, now) for fired in outcome.fired if _tells_something(fired, has_changed)]
    return [each for each in explanations if each]


def _tells_something(fired: Fired, has_changed: bool) -> bool:
    """It moved a machine, did something, took a timer, changed what is watched, or settled where a comment goes."""
    rule = fired.rule
    if not rule:
        return False
    if rule.to not in (None, fired.state) or any(action.outward for action in rule.do):
        return True
    if fired.event == TIMEOUT and not rule.ignores:
        return True
    if rule.do:
        return has_changed and fired.event == "observed"
    return bool(fired.key) and not (rule.to or rule.ignores)
