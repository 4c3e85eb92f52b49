"""Resolves the names in machine documents, giving a Program or every name that is wrong."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from loop_machines.core import builtins
from loop_machines.core.document import Document, Trail, listed
from loop_machines.core.model import (
    OTHERWISE,
    Action,
    Argument,
    Cell,
    CellValue,
    Counter,
    Delay,
    Literal,
    Machine,
    Program,
    Rule,
    Send,
    State,
    Vocabulary,
)
from loop_machines.core.problems import Invalid, unknown
from loop_machines.core.tables import tabulate

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(duration: str) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd])", duration)
    return float(found[1]) * _UNITS[found[2]] if found else None


def literal(text: str) -> Literal:
    words = text.split()
    if words[:1] == ["not"]:
        return Literal(" ".join(words[1:]), wanted=False)
    return Literal(" ".join(words), wanted=True)


def rule_name(spec: Mapping[str, Any]) -> str:
    return str(spec.get("name", "" if spec.get("when") else OTHERWISE))


def own_verb(action: str, machine: str) -> str:
    """The name under which a vocabulary may give an action answers that go to that machine."""
    return f"{action} in {machine}"


def compile_machines(documents: Iterable[Document], vocabulary: Vocabulary) -> Program:
    compiler = _Compiler(vocabulary)
    declared = {compiler.declare(document): document for document in documents if "machine" in document.data}
    for machine, document in declared.items():
        compiler.add_states(document, machine)
    compiler.program.facts = builtins.facts_of(compiler.program)
    for machine, document in declared.items():
        compiler.add_rules(document, machine)
        compiler.add_listeners(machine)
    if compiler.problems:
        raise Invalid(*compiler.problems)
    for machine in compiler.program.machines.values():
        tabulate(machine, compiler.program)
    return compiler.program


class _Compiler:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.program = Program(vocabulary, root=dict.fromkeys(vocabulary.cells))
        self.problems: list[str] = []
        self.places: dict[str, str] = {}  # where each cell was declared

    def known(self, where: str, kind: str, name: object, choices: Iterable[str]) -> bool:
        found = isinstance(name, str) and name in choices
        if not found:
            self.problems.append(f"{where}: {unknown(kind, name, choices)}")
        return found

    def cell(self, where: str, name: str, per_member: bool, first: CellValue) -> Cell:
        if name in self.program.root or name in self.program.member:
            self.problems.append(f"{where}: the name {name!r} is already taken{self.places.get(name, '')}")
        self.places.setdefault(name, f" at {where}")
        cells = self.program.member if per_member else self.program.root
        cells[name] = first
        return Cell(per_member, len(cells) - 1)

    def declare(self, document: Document) -> Machine:
        data = document.data
        name = data["machine"]
        where = document.where("machine")
        per_member = data.get("per") == self.vocabulary.member
        state = self.cell(where, name, per_member, data["initial"])
        timer = self.cell(where, f"{name}.timer", per_member, None)
        for flag, means in data.get("flags", {}).items():
            at = document.where("flags", flag)
            if flag in self.vocabulary.facts:
                self.problems.append(f"{at}: {flag!r} is already the name of a fact")
            self.program.flags[flag] = Counter(name, self.cell(at, flag, per_member, 0), 1, means)
        for counter, spec in data.get("counters", {}).items():
            at = document.where("counters", counter)
            if isinstance(spec["limit"], str):
                self.known(at, "setting", spec["limit"], self.vocabulary.settings)
            own = self.cell(at, counter, per_member, 0)
            self.program.counters[counter] = Counter(name, own, spec["limit"], spec.get("means", ""))
        for login, means in data.get("logins", {}).items():
            at = document.where("logins", login)
            if per_member:
                self.problems.append(f"{at}: only a machine that is per item can remember a login")
            self.program.logins[login] = Counter(name, self.cell(at, login + builtins.LOGIN, False, 0), 1, means)
        machine = Machine(name, where, data.get("means", ""), per_member, data["initial"], state.slot, timer.slot)
        self.program.machines[name] = machine
        return machine

    def add_states(self, document: Document, machine: Machine) -> None:
        for name, spec in document.data["states"].items():
            after = self.delay(document.where("states", name, "after"), machine, spec) if "after" in spec else None
            machine.states[name] = State(
                name,
                where=document.where("states", name),
                means=spec.get("means", ""),
                next=spec.get("next", ""),
                final=spec.get("final", False),
                tags=frozenset(listed(spec.get("tags"))),
                after=after,
                on={},
            )
        self.known(document.where("initial"), "state", machine.initial, machine.states)
        for old, new in document.data.get("moved", {}).items():
            if self.known(document.where("moved", old), "state", new, machine.states) and old not in machine.states:
                machine.moved[old] = new

    def delay(self, where: str, machine: Machine, spec: dict[str, Any]) -> Delay:
        text = spec["after"]
        doubling = spec.get("doubling")
        length = seconds(text)
        if length is None and text not in self.vocabulary.settings:
            self.problems.append(f"{where}: {text!r} is neither a duration such as 30s, 10m, 24h or 7d, nor a setting")
        counters = [name for name, counter in self.program.counters.items() if counter.machine == machine.name]
        if doubling and self.known(where, "counter", doubling, counters):
            return Delay(f"{text}, doubling with {doubling}", length or text, self.program.counters[doubling].cell)
        return Delay(text, text if length is None else length, None)

    def add_rules(self, document: Document, machine: Machine) -> None:
        machine.on.update(self.handlers(document, machine, ("on",), document.data.get("on", {})))
        for name, spec in document.data["states"].items():
            on = self.handlers(document, machine, ("states", name, "on"), spec.get("on", {}))
            machine.states[name].on.update(on)

    def add_listeners(self, listener: Machine) -> None:
        """For its events `entered MACHINE.STATE` and `left MACHINE.STATE`."""
        for event, rule in {rule.event: rule for rule in reversed(listener.rules()) if " " in rule.event}.items():
            change, _, subject = event.partition(" ")
            name, _, state = subject.partition(".")
            machine = (
                self.program.machines[name] if self.known(rule.where, "machine", name, self.program.machines) else None
            )
            if not machine or not self.known(rule.where, "state", state, machine.states):
                continue
            send = Send(listener.name, event, every=listener.per_member and not machine.per_member, optional=True)
            for other in machine.states.keys() - {state}:
                move = (other, state) if change == "entered" else (state, other)
                known = machine.listeners.get(move, ())
                machine.listeners[move] = tuple(
                    sorted((*known, send), key=lambda each: each.event.startswith("entered"))
                )

    def handlers(
        self, document: Document, machine: Machine, trail: Trail, on: dict[str, Any]
    ) -> dict[str, tuple[Rule, ...]]:
        handlers: dict[str, tuple[Rule, ...]] = {}
        for event, specs in on.items():
            if specs == "ignore":
                rules = [Rule(machine.name, event, document.where(*trail, event), ignores=True, name=OTHERWISE)]
            else:
                rules = [
                    self.rule(document, machine, event, (*trail, event, at), spec) for at, spec in enumerate(specs)
                ]
            handlers[event] = tuple(rules)
            named: dict[str, Rule] = {}
            for rule in rules:
                if rule.name not in ("", OTHERWISE) and named.setdefault(rule.name, rule) is not rule:
                    self.problems.append(f"{rule.where}: the rule at {named[rule.name].where} is {rule.name!r} too")
        return handlers

    def rule(self, document: Document, machine: Machine, event: str, trail: Trail, spec: dict[str, Any]) -> Rule:
        def entries(key: str) -> list[tuple[str, Any]]:
            return [(document.where(*trail, key, at), value) for at, value in enumerate(listed(spec.get(key)))]

        for where, text in entries("when"):
            self.known(where, "fact", literal(text).fact, self.program.facts)
        if "to" in spec:
            self.known(document.where(*trail, "to"), "state", spec["to"], machine.states)
        return Rule(
            machine.name,
            event,
            document.where(*trail),
            when=tuple(literal(text) for text in listed(spec.get("when"))),
            to=spec.get("to"),
            do=tuple(self.action(where, action, machine) for where, action in entries("do")),
            send=tuple(self.send(where, text) for where, text in entries("send")),
            why=spec.get("why", ""),
            ignores=spec.get("ignores", False) and "amended" not in spec,
            name=rule_name(spec),
            amended=tuple(spec.get("amended", ())),
            edit=spec.get("edit", 0),
        )

    def action(self, where: str, spec: str | dict[str, Any], machine: Machine) -> Action:
        if isinstance(spec, str):
            spec = {spec: None}
        name, argument = next(iter(spec.items()))
        if name in builtins.ACTIONS:
            kind = builtins.ACTIONS[name].takes
            declared = {"flag": self.program.flags, "counter": self.program.counters, "login": self.program.logins}[
                kind
            ]
            if self.known(where, kind, argument, declared):
                return Action(name, argument, builtins.changing(name, argument, declared[argument].cell), outward=False)
        elif self.known(where, "action", name, [*builtins.ACTIONS, *self.vocabulary.actions]):
            verb = self.vocabulary.actions[name]
            self.check_argument(where, name, verb.takes, argument)
            if isinstance(argument, list):
                argument = tuple(argument)
            own = own_verb(name, machine.name)
            return Action(
                name, argument, verb.apply, outward=True, verb=own if own in self.vocabulary.actions else name
            )
        return Action(name, argument, None, outward=False)

    def check_argument(self, where: str, name: str, takes: str, argument: Argument) -> None:
        if not takes:
            if argument is not None:
                self.problems.append(f"{where}: {name!r} takes no argument")
        elif argument is None:
            self.problems.append(f"{where}: {name!r} needs its {takes}, as in '{name}: ...'")
        elif takes in self.vocabulary.arguments:
            self.known(where, takes, argument, self.vocabulary.arguments[takes])
        elif takes == "duration" and (not isinstance(argument, str) or seconds(argument) is None):
            self.problems.append(f"{where}: {name!r} takes a duration, such as 30s, 10m, 24h or 7d")
        elif takes == "argv" and not isinstance(argument, list):
            self.problems.append(f"{where}: {name!r} takes a list: the program, then each argument")
        elif takes != "argv" and isinstance(argument, list):
            self.problems.append(f"{where}: {name!r} takes text, not a list")

    def send(self, where: str, text: str) -> Send:
        machine, _, event = text.removeprefix("every ").partition(".")
        self.known(where, "machine", machine, self.program.machines)
        return Send(machine, event, text.startswith("every "))
