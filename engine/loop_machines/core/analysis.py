"""Faults that show in the text of a program, without running it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from loop_machines.core.interpreter import TIMEOUT
from loop_machines.core.model import Literal, Machine, Program, Rule, Send, State
from loop_machines.core.problems import unknown

MAX_SENDS = 10_000  # that one event can set off, for each member
MAX_CHAIN = 100


def problems(program: Program) -> list[str]:
    found = [*_events(program), *_cycles(program), *_memberless(program)]
    for machine in program.machines.values():
        found += [*_unreachable(machine), *_shadowed(machine), *_timers(machine), *_unhandled(program, machine)]
    return found


def _name(rule: Rule) -> str:
    return f"{rule.machine}.{rule.event}"


def _sends(program: Program, rule: Rule) -> list[Send]:
    return program.machines[rule.machine].sends_of(rule)


def _events(program: Program) -> Iterator[str]:
    """An event that nothing raises, or that nothing handles, is misspelt at one end."""
    rules = program.rules()
    handled = {_name(rule) for rule in rules}
    raised = {send.name for rule in rules for send in rule.send} | set(program.vocabulary.events)
    raised |= {f"{name}.{event}" for name in program.machines for event in (TIMEOUT, *_broadcasts(program))}
    for rule in rules:
        if _name(rule) not in raised and " " not in rule.event:
            own = [name.partition(".")[2] for name in raised if name.startswith(f"{rule.machine}.")]
            yield f"{rule.where}: {unknown('event', rule.event, own)} (no rule has 'send: [{_name(rule)}]')"
        for send in rule.send:
            if send.name not in handled:
                yield f"{rule.where}: {unknown('event', send.name, handled)} (no state handles it)"


def _broadcasts(program: Program) -> list[str]:
    return [name for name in program.vocabulary.events if "." not in name]


def _cycles(program: Program) -> Iterator[str]:
    rules: dict[str, list[Rule]] = defaultdict(list)
    for rule in program.rules():
        rules[_name(rule)].append(rule)
    sent = {rule: [send.name for send in _sends(program, rule)] for rule in program.rules()}
    graph = {name: {target for rule in own for target in sent[rule]} for name, own in rules.items()}
    size: dict[str, int] = {}
    chain: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            size[name] = 1 + max((sum(size[target] for target in sent[rule]) for rule in rules[name]), default=0)
            chain[name] = 1 + max((chain[target] for target in graph.get(name, ())), default=0)
            if size[name] > MAX_SENDS or chain[name] > MAX_CHAIN:
                yield f"{rules[name][0].where}: {name} passes the limit of {MAX_SENDS} sends or {MAX_CHAIN} in a chain"
                return
    except CycleError as error:
        cycle = error.args[1][::-1]
        where = next(rule.where for rule in rules[cycle[0]] if cycle[1] in sent[rule])
        yield f"{where}: these sends go round in a cycle: {' -> '.join(cycle)}"


def _memberless(program: Program) -> Iterator[str]:
    """A fact about a member is always false in an event that never concerns one."""
    vocabulary = program.vocabulary
    rules = program.rules()
    concerned = {name for name, signal in vocabulary.events.items() if signal.per_member}
    concerned |= {_name(rule) for rule in rules if program.machines[rule.machine].per_member}
    concerned = _reachable(concerned, [(_name(rule), send.name) for rule in rules for send in _sends(program, rule)])
    for rule in rules:
        if _name(rule) not in concerned:
            uses = [literal.fact for literal in rule.when if program.facts[literal.fact].per_member]
            uses += [a.name for a in rule.do if a.outward and vocabulary.actions[a.name].per_member]
            uses += [a.name for a in rule.do if a.name == "remember"]
            uses += [s.machine for s in rule.send if program.machines[s.machine].per_member and not s.every]
            for name in uses:
                yield f"{rule.where}: {name!r} needs a {vocabulary.member}, and {_name(rule)} never concerns one"


def _reachable(beginnings: set[str], arrows: list[tuple[str, str]]) -> set[str]:
    reached = set(beginnings)
    while True:
        targets = {target for source, target in arrows if source in reached}
        if targets <= reached:
            return reached
        reached |= targets


def _unreachable(machine: Machine) -> Iterator[str]:
    arrows = [(state, rule.to) for (state, _), table in machine.tables.items() for rule in table.rules if rule.to]
    reached = _reachable({machine.initial}, arrows)
    for state in machine.states.values():
        if state.name not in reached:
            yield f"{state.where}: no rule leads to state {state.name!r}"
        if state.final and (state.on or state.after):
            yield f"{state.where}: a final state takes no events; remove 'final' or its rules"


def _shadowed(machine: Machine) -> Iterator[str]:
    hidden: dict[Rule, Rule] = {}
    possible: set[Rule] = set()
    for table in machine.tables.values():
        for at, rule in enumerate(table.rules):
            earlier = next((other for other in table.rules[:at] if set(other.when) <= set(rule.when)), None)
            if earlier:
                hidden[rule] = earlier
            else:
                possible.add(rule)
    for rule in machine.rules():
        if rule in hidden and rule not in possible and not rule.ignores:
            yield f"{rule.where}: this rule can never fire, because the one at {hidden[rule].where} matches first"
        if any(Literal(each.fact, not each.wanted) in rule.when for each in rule.when):
            yield f"{rule.where}: this rule can never fire, because it needs a fact both true and false"


def _timers(machine: Machine) -> Iterator[str]:
    for state in machine.states.values():
        if TIMEOUT in state.on and not state.after:
            yield f"{state.where}: state {state.name!r} handles {TIMEOUT!r} but has no 'after'"


def _unhandled(program: Program, machine: Machine) -> Iterator[str]:
    """What certainly arrives. Whether a *sent* event can meet a state is left to exploration."""
    prefix = f"{machine.name}."
    vocabulary = program.vocabulary

    def lacking(state: State, names: Iterable[str]) -> Iterator[str]:
        for event in [name.removeprefix(prefix) for name in names if name.startswith(prefix)]:
            table = machine.tables.get((state.name, event))
            always_handled = table and any(not rule.when for rule in table.rules)
            if not state.final and not always_handled:
                yield (
                    f"{state.where}: state {state.name!r} can receive {event!r} and does not always handle it; "
                    f"end with a rule that has no 'when', or write '{event}: ignore'"
                )

    anytime = [name for name, signal in vocabulary.events.items() if signal.anytime]
    for state in machine.states.values():
        yield from lacking(state, [*anytime, prefix + TIMEOUT] if state.after else anytime)
    for (source, _), table in machine.tables.items():
        for rule in table.rules:
            answers = [name for action in rule.do if action.outward for name in vocabulary.actions[action.verb].answers]
            yield from lacking(machine.states[rule.to or source], answers)
