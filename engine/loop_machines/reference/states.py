"""`cli/state.md`: each machine as a diagram, its states and its rules; then the record."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from loop_machines.core.model import Action, Machine, Program, Rule, State
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.reference.markdown import code, page, table
from loop_machines.rulebook import bundled
from loop_machines.rulebook.config_file import settings

_FIRST = ("comment", "delivery", "item", "session", "turn")


def in_reading_order(program: Program) -> list[Machine]:
    return sorted(program.machines.values(), key=lambda m: _FIRST.index(m.name) if m.name in _FIRST else len(_FIRST))


def arrows(machine: Machine) -> dict[tuple[str | None, str], list[str]]:
    """The events that lead from one state to another. None stands for any state."""
    found: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for source, on in [*((state.name, state.on) for state in machine.states.values()), (None, machine.on)]:
        for rule in [rule for rules in on.values() for rule in rules]:
            label = label_of(rule)
            if rule.to and rule.to != source and label not in found[source, rule.to]:
                found[source, rule.to].append(label)
    return found


def label_of(rule: Rule) -> str:
    """A command's own name says more than `command`."""
    if rule.event == "command":
        for literal in rule.when:
            if literal.wanted and literal.fact.startswith("command."):
                return literal.fact.removeprefix("command.")
    return rule.event


def state_page(rulebook: Rulebook) -> str:
    program = rulebook.program
    machines = in_reading_order(program)
    return page(
        "States and rules",
        "For each event, the first rule whose facts all hold fires. "
        "A state's own rules come before those for any state. "
        "Each file hears [news](../machines.md#edits) apart. "
        "An edit calls a rule by its name. "
        "Facts and actions are defined in [the vocabulary](vocabulary.md).",
        table(
            ["Machine", "One for each", "Decides"],
            ([f"[{m.name}](#{m.name})", "comment" if m.per_member else "item", m.means] for m in machines),
        ),
        *(block for machine in machines for block in _section(program, machine)),
        "## Concerns",
        "Each puts an item first in `loop status` and the dashboard.",
        table(
            ["Concern", "When", "Means", "Next"],
            ([code(each.name), code(*when), each.means, each.next] for each, when in rulebook.concerns.items()),
        ),
        "## The record",
        "`loop show REF --json` prints it, and `loop export` writes one for each item.",
        table(
            ["Field", "Meaning"],
            ([code(name), spec["description"]] for name, spec in settings(bundled.schema("record"))),
        ),
        "`control` is absent until a command is recorded, `poll` until the thread is read, "
        "and `gaveUp` is `{}` when there is none.",
    )


def _section(program: Program, machine: Machine) -> Iterator[str]:
    yield from (f"## {machine.name}", machine.means, _diagram(machine))
    yield table(["State", "Meaning"], ([code(state.name), _meaning(state)] for state in machine.states.values()))
    kept = [[code(name), flag.means] for name, flag in program.flags.items() if flag.machine == machine.name]
    for name, counter in program.counters.items():
        if counter.machine == machine.name:
            kept.append([code(name), f"{counter.means} Its limit is {code(counter.limit)}."])
    kept += [[code(name), each.means] for name, each in program.logins.items() if each.machine == machine.name]
    if kept:
        yield table(["Flag, counter or login", "Meaning"], kept)
    places = [*((code(state.name), state.on) for state in machine.states.values()), ("any", machine.on)]
    placed = [(place, rule) for place, on in places for rules in on.values() for rule in rules]
    heading, own = ["In", "On", "Name", "When", "To", "Does", "Why"], _file(machine.where)
    if all(_files(rule) == [own] for _, rule in placed):
        yield from (f"Its rules are in {code(own)}.", table(heading, (_row(machine, *each) for each in placed)))
    else:
        yield table([*heading, "From"], ([*_row(machine, place, rule), code(*_files(rule))] for place, rule in placed))


def _file(where: str) -> str:
    """As it is called in a folder of machines, wherever that is."""
    path = PurePath(where.rpartition(":")[0])
    return f"{bundled.POLICIES}/{path.name}" if path.parent.name == bundled.POLICIES else path.name


def _files(rule: Rule) -> list[str]:
    return list(dict.fromkeys(map(_file, (rule.where, *rule.amended))))


def _meaning(state: State) -> str:
    meaning = state.means
    if state.final:
        meaning += " Final."
    if state.after:
        meaning += f" Times out after {code(state.after.text)}."
    return meaning


def spelt(action: Action) -> str:
    if isinstance(action.argument, str):
        return f"{action.name} {action.argument}"
    argv = action.argument or ()
    return " ".join([action.name, *argv])


def _row(machine: Machine, place: str, rule: Rule) -> list[str]:
    when = map(str, rule.when)
    does = [spelt(action) for action in rule.do]
    does += [f"send every {send.name}" if send.every else f"send {send.name}" for send in rule.send]
    return [
        place,
        code(rule.event) + _hearing(machine, rule),
        rule.name,
        code(*when),
        code(rule.to) if rule.to else "",
        code(*does),
        "Ignored." if rule.ignores else rule.why,
    ]


def _hearing(machine: Machine, rule: Rule) -> str:
    """Numbers the files that hear the same news apart."""
    edits = sorted({each.edit for each in machine.rules() if each.event == rule.event and not each.ignores})
    return f" ({edits.index(rule.edit) + 1} of {len(edits)})" if len(edits) > 1 and not rule.ignores else ""


def _diagram(machine: Machine) -> str:
    ids: dict[str | None, str] = {name: f"s{at}" for at, name in enumerate(machine.states)} | {None: "any"}
    found = arrows(machine)
    lines = ["stateDiagram-v2", "direction LR" if len(found) < 10 else "direction TB"]
    lines += [f'state "{name}" as {ids[name]}' for name in machine.states]
    if any(source is None for source, _ in found):
        lines.append('state "(any state)" as any')
    lines += [f"[*] --> {ids[machine.initial]}"]
    lines += [f"{ids[source]} --> {ids[target]}: {', '.join(events)}" for (source, target), events in found.items()]
    return "```mermaid\n" + "\n    ".join(lines) + "\n```"
