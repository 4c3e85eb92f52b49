"""Sorts a machine's rules into tables. Of each table that an event comes to, the first rule that matches fires."""

from loop_machines.core.model import Machine, Program, Rule, Table


def tabulate(machine: Machine, program: Program) -> None:
    by_event: dict[str, list[Rule]] = {}
    for rule in machine.rules():
        by_event.setdefault(rule.event, []).append(rule)
    for event, rules in by_event.items():
        hearers = _hearers(rules, program)
        _add_tables(machine, program, event, event, hearers[0] if hearers else None)
        for edit in hearers[1:]:
            echo = f"{event} for edit {edit}"
            machine.echoes[event] = (*machine.echoes.get(event, ()), echo)
            _add_tables(machine, program, event, echo, edit)


def _hearers(rules: list[Rule], program: Program) -> list[int]:
    """The edits that hear this event apart, so that none hides it from another. Empty if it asks for a decision."""
    machine, event = rules[0].machine, rules[0].event
    edits = sorted({rule.edit for rule in rules if not rule.ignores})
    is_change_of_state = " " in event
    is_news = not program.vocabulary.news.isdisjoint({event, f"{machine}.{event}"}) and 0 not in edits
    return edits if is_change_of_state or is_news else []


def _add_tables(machine: Machine, program: Program, event: str, tabled_as: str, edit: int | None) -> None:
    for state in machine.states.values():
        written = state.on.get(event, ()) + machine.on.get(event, ())
        rules = tuple(rule for rule in written if edit in (None, rule.edit) or rule.ignores)
        if rules and not state.final:
            names = tuple(dict.fromkeys(each.fact for rule in rules for each in rule.when))
            terms = [program.facts[name] for name in names]
            machine.tables[state.name, tabled_as] = Table(rules, names, tuple(term.test for term in terms if term.test))
