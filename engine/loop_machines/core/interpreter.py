"""The interpreter. `step` reads no clock, disk or network, so the daemon, a story and the checker share it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from loop_machines.core.choosing import choose
from loop_machines.core.model import Action, Delay, Machine, Program, Rule, Send, Table

TIMEOUT = "timeout"


class Member(NamedTuple):
    key: str
    facts: frozenset[str]
    rank: Any  # orders members for the host; opaque here
    cells: Any  # a tuple; a list during a step


class Snapshot(NamedTuple):
    cells: tuple[Any, ...]
    members: tuple[Member, ...] = ()


class Given(NamedTuple):
    """What is so for the length of a step."""

    facts: frozenset[str]
    settings: Mapping[str, float]
    limits: Mapping[str, int]  # by counter; one with a limit of 0 does not count
    now: float = 0


class Input(NamedTuple):
    send: Send
    member: Member | str | None = None  # a present member's key, or a new one: it joins if sent to its own machine


class Effect(NamedTuple):
    cause: int  # the index of the input
    action: Action
    member: Member | None  # as it was then
    cells: tuple[Any, ...]  # the root's, as they were then


class Fired(NamedTuple):
    cause: int
    machine: str
    state: str
    event: str
    key: str | None
    rule: Rule | None  # None: nothing handled the event
    table: Table | None
    values: tuple[bool, ...]  # of table.names


class Outcome(NamedTuple):
    snapshot: Snapshot
    effects: list[Effect]
    fired: list[Fired]
    retired: list[Member]


def begin(program: Program) -> Snapshot:
    return Snapshot(tuple(program.root.values()))


def newcomer(program: Program, key: str, facts: frozenset[str], rank: Any = None) -> Member:
    return Member(key, facts, rank, tuple(program.member.values()))


def step(program: Program, snapshot: Snapshot, inputs: Iterable[Input], given: Given) -> Outcome:
    """Take each input to its end, sends first and depth first, before the next."""
    run = Run(program, snapshot, given)
    for run.cause, (send, subject) in enumerate(inputs):
        if isinstance(subject, Member):
            subject = Member(subject.key, subject.facts, subject.rank, list(subject.cells))
            if send.machine == program.vocabulary.member:
                run.members[subject.key] = subject
        run.send(send, run.members.get(subject) if isinstance(subject, str) else subject)
        if run.finished:
            run.retired += [_frozen(run.members.pop(key)) for key in run.finished]
            run.finished.clear()
    members = tuple([_frozen(member) for member in run.members.values()])
    return Outcome(Snapshot(tuple(run.cells), members), run.effects, run.fired, run.retired)


def deadline(delay: Delay | None, given: Given, root: Any, own: Any) -> float | None:
    if delay is None:
        return None
    seconds = given.settings[delay.seconds] if isinstance(delay.seconds, str) else delay.seconds
    times: int = (own if delay.doubling.per_member else root)[delay.doubling.slot] if delay.doubling else 1
    return given.now + seconds * (1 << min(max(times - 1, 0), 20))


def timers(program: Program, snapshot: Snapshot) -> list[tuple[float, Input]]:
    """Each armed timer's deadline, and the input that fires it."""
    armed = []
    for machine in program.machines.values():
        scopes = [(m.key, m.cells) for m in snapshot.members] if machine.per_member else [(None, snapshot.cells)]
        for key, cells in scopes:
            if cells[machine.slot + 1] is not None:
                armed.append((cells[machine.slot + 1], Input(Send(machine.name, TIMEOUT), key)))
    return armed


def _frozen(member: Member) -> Member:
    return Member(member.key, member.facts, member.rank, tuple(member.cells))


class Run:
    """A step in progress: what facts read and actions change."""

    __slots__ = ("cause", "cells", "effects", "finished", "fired", "given", "members", "program", "retired")

    def __init__(self, program: Program, snapshot: Snapshot, given: Given) -> None:
        self.program, self.given, self.cause = program, given, 0
        self.cells = list(snapshot.cells)
        self.members = {m.key: Member(m.key, m.facts, m.rank, list(m.cells)) for m in snapshot.members}
        self.effects: list[Effect] = []
        self.fired: list[Fired] = []
        self.retired: list[Member] = []
        self.finished: list[str] = []

    def send(self, send: Send, member: Member | None) -> None:
        machine = self.program.machines[send.machine]
        if not send.every:
            self.dispatch(machine, send.event, member)
            return
        for each in self.members.values() if machine.per_member else [None]:
            if ((each.cells if each else self.cells)[machine.slot], send.event) in machine.tables:
                self.dispatch(machine, send.event, each, optional=True)

    def dispatch(self, machine: Machine, event: str, member: Member | None, optional: bool = False) -> None:
        key = member.key if member else None
        if not machine.per_member:
            cells = self.cells
        elif member:
            cells = member.cells
        else:
            self.fired.append(Fired(self.cause, machine.name, machine.initial, event, None, None, None, ()))
            return
        state = cells[machine.slot]
        if event == TIMEOUT:
            cells[machine.slot + 1] = None
        rule, table = None, machine.tables.get((state, event))
        values: tuple[bool, ...] = ()
        if table:
            if table.facts:
                values = tuple([fact(self, member) for fact in table.facts])
            rule = table.chosen.get(values) or choose(machine, state, event, values)
        if rule or not optional:
            self.fired.append(Fired(self.cause, machine.name, state, event, key, rule, table, values))
        if rule is None:
            return
        for action in rule.do:
            if action.apply:
                action.apply(self, member)
            if action.outward:
                self.effects.append(Effect(self.cause, action, member and _frozen(member), tuple(self.cells)))
        if rule.to:
            target = machine.states[rule.to]
            cells[machine.slot] = rule.to
            cells[machine.slot + 1] = target.after and deadline(target.after, self.given, self.cells, cells)
            if key and target.final and machine.name == self.program.vocabulary.member:
                self.finished.append(key)
        for send in rule.send:
            self.send(send, member)
