"""Runs the compiled rules as `core/interpreter.py` does, but in every situation at once.

It carries the condition under which each point is reached, and makes each change only under that condition.
"""

from collections.abc import Callable
from typing import NamedTuple

from loop_machines.check.diagrams import TooLarge, Truth, Valuation, Variable
from loop_machines.check.layout import Layout, Likeness, Slot, timer_of
from loop_machines.core.builtins import LOGIN
from loop_machines.core.interpreter import TIMEOUT
from loop_machines.core.model import Action, Machine, Rule, Send
from loop_machines.lifecycle import names

MAX_DISPATCHES = 50_000  # in one move


class Unhandled(NamedTuple):
    machine: str
    state: str
    event: str


class Walk:
    def __init__(
        self,
        layout: Layout,
        now: Valuation,
        hosts_fact: Callable[[str, Slot | None], Truth],
        perform: Callable[[Action, Slot | None, Truth], None],
    ) -> None:
        self.layout, self.program, self.now = layout, layout.program, now
        self.hosts_fact, self.perform = hosts_fact, perform
        self.no = layout.space.no
        self.members = list(layout.queue)
        self.fired: dict[Rule, Truth] = {}
        self.unhandled: dict[Unhandled, Truth] = {}
        self.consulted: set[str] = set()  # the flags and counters that a guard has looked at
        self._kept: dict[str, dict[int, Truth]] = {}  # for a login that the move has changed, as in a Likeness
        self._dispatches = 0

    def send(self, send: Send, member: Slot | None, when: Truth) -> None:
        machine = self.program.machines[send.machine]
        self._deliver(machine, send, member, when)
        for echo in machine.echoes.get(send.event, ()):
            self._deliver(machine, send._replace(event=echo, optional=True), member, when)

    def _deliver(self, machine: Machine, send: Send, member: Slot | None, when: Truth) -> None:
        if not send.every:
            self._dispatch(machine, send.event, member, when, send.optional)
        elif machine.per_member:
            for each in self.members:
                self._dispatch(machine, send.event, each, when & self.now.has(each.present), optional=True)
        else:
            self._dispatch(machine, send.event, None, when, optional=True)

    def _dispatch(self, machine: Machine, event: str, member: Slot | None, when: Truth, optional: bool) -> None:
        if when == self.no:
            return
        self._dispatches += 1
        if self._dispatches > MAX_DISPATCHES:
            raise TooLarge(f"one event has more than {MAX_DISPATCHES:,} ways through the rules")
        if machine.per_member and not member:
            self._note_unhandled(Unhandled(machine.name, machine.initial, event), when)
            return
        if event == TIMEOUT:
            self._set_timer(machine, member, False, when)
        for rule, chosen in self._choose(machine, event, member, when, optional).items():
            self.fired[rule] = self.fired.get(rule, self.no) | chosen
            self._fire(machine, rule, member, chosen)

    def _choose(
        self, machine: Machine, event: str, member: Slot | None, when: Truth, optional: bool
    ) -> dict[Rule, Truth]:
        """Every guard is worked out before any rule runs."""
        chosen: dict[Rule, Truth] = {}
        for state in machine.states:
            left = when & self._is(machine.name, state, member)
            table = machine.tables.get((state, event))
            for rule in table.rules if table else ():
                matches = self._guarded(rule, member, left)
                if matches != self.no:
                    chosen[rule] = chosen.get(rule, self.no) | matches
                    left &= ~matches
            if not optional:
                self._note_unhandled(Unhandled(machine.name, state, event), left)
        return chosen

    def _guarded(self, rule: Rule, member: Slot | None, when: Truth) -> Truth:
        for name, wanted in rule.when:
            if when == self.no:
                break
            holds = self._fact(name, member)
            when &= holds if wanted else ~holds
        return when

    def _note_unhandled(self, unhandled: Unhandled, when: Truth) -> None:
        if when != self.no:
            self.unhandled[unhandled] = self.unhandled.get(unhandled, self.no) | when

    def _fire(self, machine: Machine, rule: Rule, member: Slot | None, when: Truth) -> None:
        for action in rule.do:
            if action.outward:
                self.perform(action, member, when)
            else:
                self._change(action, member, when)
        cell = self._cell(machine.name, member)
        if rule.to and cell:
            leaving = self._leaving(machine, rule.to, cell, when)
            self.now.put(cell, rule.to, when)
            self._set_timer(machine, member, bool(machine.states[rule.to].after), when)
            for sends, where in leaving.items():
                for send in sends:
                    self.send(send, member, where)
        for send in rule.send:
            self.send(send, member, when)

    def _leaving(self, machine: Machine, target: str, cell: Variable, when: Truth) -> dict[tuple[Send, ...], Truth]:
        """For each set of listeners that a move to that state may have, where it has them."""
        found: dict[tuple[Send, ...], Truth] = {}
        for state in machine.states:
            if sends := machine.listeners.get((state, target)):
                found[sends] = found.get(sends, self.no) | when & self.now.has(cell, state)
        return found

    def _set_timer(self, machine: Machine, member: Slot | None, is_armed: bool, when: Truth) -> None:
        timer = self._cell(timer_of(machine), member)
        if timer:
            self.now.put(timer, is_armed, when)

    def _change(self, action: Action, member: Slot | None, when: Truth) -> None:
        if action.name in ("remember", "forget"):
            self._remember(action, member, when)
            return
        cell = self._cell(action.argument, member)
        if not cell:
            return
        if action.name == "count":
            self.now.count(cell, self.layout.limits[action.argument], when)
        else:
            self.now.put(cell, True if action.name == "set" else cell.first, when)

    def _remember(self, action: Action, member: Slot | None, when: Truth) -> None:
        name, space = action.argument, self.layout.space
        self.now.put(self.layout.cells[name + LOGIN], action.name == "remember" and bool(member), when)
        kept = {place: where & ~when for place, where in self._kept.get(name, {0: space.yes}).items()}
        if member:
            kept[member.place] = kept.get(member.place, self.no) | when
        self._kept[name] = kept

    def _is_same(self, name: str, member: Slot) -> Truth:
        layout = self.layout
        return layout.space.any_of(
            where & layout.same[Likeness(name, place, member.place)].spread[True]
            for place, where in self._kept.get(name, {0: layout.space.yes}).items()
        )

    def _cell(self, name: str, member: Slot | None) -> Variable | None:
        """None for a comment's cell with no comment in hand."""
        return self.layout.cells.get(name) or (member.cells.get(name) if member else None)

    def _is(self, name: str, value: object, member: Slot | None) -> Truth:
        cell = self._cell(name, member)
        return self.now.has(cell, value) if cell else self.no

    def _fact(self, name: str, member: Slot | None) -> Truth:
        """The language's own come first, as in `core/builtins.py`."""
        program = self.program
        owner, _, detail = name.removeprefix("some ").partition(".")
        if name in program.flags:
            self.consulted.add(name)
            return self._is(name, True, member)
        if owner in program.counters and detail in ("spent", "last"):
            self.consulted.add(owner)
            cell = self._cell(owner, member)
            return self.now.at_least(cell, self.layout.limits[owner], margin=int(detail == "last")) if cell else self.no
        if owner in program.logins and detail in ("known", "same"):
            is_known = self._is(owner + LOGIN, True, None)
            if detail == "known":
                return is_known
            return is_known & self._is_same(owner, member) if member else self.no
        if name.startswith("some "):
            truths = [self.now.has(each.present) & self._is(owner, detail, each) for each in self.members]
            return self.layout.space.any_of(truths)
        if owner in program.machines and detail in program.machines[owner].states:
            return self._is(owner, detail, member)
        return self.hosts_fact(name, member)

    def retire(self) -> None:
        """After an input has run its course."""
        states = self.program.machines[names.COMMENT].states.values()
        for member in self.members:
            ends = [self._is(names.COMMENT, state.name, member) for state in states if state.final]
            if member.cells[names.COMMENT] in self.now.changed:
                self.now.put(member.present, False, self.layout.space.any_of(ends))
