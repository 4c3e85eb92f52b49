"""Which of the rules that fired are worth remembering, and the facts that decided each."""

from loop_machines.adapters.sqlite.history import Decision
from loop_machines.core.interpreter import Fired, Outcome


def decision_of(fired: Fired, now: float) -> Decision | None:
    _, machine, state, event, key, rule, table, values = fired
    if not rule or not table:
        return None
    held = set(zip(table.names, values, strict=True))
    # What ruled out each earlier rule. Of those, "not this, not that" says little unless it is all there is.
    earlier = table.rules[: table.rules.index(rule)]
    against = [
        next((name, not wanted) for name, wanted in other.when if (name, wanted) not in held) for other in earlier
    ]
    deciding = [*(literal for literal in against if literal[1]), *rule.when] or against
    facts = [name if value else f"not {name}" for name, value in dict.fromkeys(deciding)]
    return Decision(now, key, machine, event, state, rule.to or state, rule.where, rule.why, facts)


def decisions_in(outcome: Outcome, changed: bool, now: float) -> list[Decision]:
    """Those that moved a machine, did something, changed what is watched, or settled where a comment goes."""
    telling = [
        fired
        for fired in outcome.fired
        if (rule := fired.rule)
        and (
            rule.to not in (None, fired.state)
            or any(action.outward for action in rule.do)
            or (changed and rule.do and fired.event == "observed")
            or (fired.key and not (rule.to or rule.do or rule.ignores))
        )
    ]
    return [decision for fired in telling if (decision := decision_of(fired, now))]
