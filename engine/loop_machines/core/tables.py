"""Sorts a machine's rules into tables. Of each table that an event comes to, the first rule that matches fires."""

from loop_machines.core.model import Machine, Program, Rule, Table


def tabulate(machine: Machine, program: Program) -> None:
    by_event: dict[str, list[Rule]] = {}
    for rule in machine.rules():
        by_event.setdefault(rule.event, []).append(rule)
    for event, rules in by_event.items():
        first, *later = sorted({rule.edit for rule in rules if not rule.ignores}) or [0]
        _add_tables(machine, program, event, event, first)
        for edit in later:
            echo = f"{event} for edit {edit}"
            machine.echoes[event] = (*machine.echoes.get(event, ()), echo)
            _add_tables(machine, program, event, echo, edit)


def _add_tables(machine: Machine, program: Program, event: str, tabled_as: str, edit: int) -> None:
    for state in machine.states.values():
        written = state.on.get(event, ()) + machine.on.get(event, ())
        rules = tuple(rule for rule in written if rule.edit == edit or (rule.ignores and not rule.edit))
        if rules and not state.final:
            names = tuple(dict.fromkeys(each.fact for rule in rules for each in rule.when))
            terms = [program.facts[name] for name in names]
            machine.tables[state.name, tabled_as] = Table(rules, names, tuple(term.test for term in terms if term.test))
