"""The interpreter. `step` reads no clock, disk or network, so the daemon, a story and the checker share it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from loop_machines.core.choosing import choose
from loop_machines.core.model import Action, CellValue, Delay, LiveMember, Machine, Program, Rank, Rule, Send, Table
from loop_machines.core.model import Given as Given

TIMEOUT = "timeout"
MAX_DOUBLINGS = 20


class Member(NamedTuple):
    key: str
    facts: frozenset[str]
    rank: Rank
    cells: Any  # a tuple, or a list while a host rearranges them
    author: str = ""


class Snapshot(NamedTuple):
    cells: tuple[CellValue, ...]
    members: tuple[Member, ...] = ()


class Input(NamedTuple):
    send: Send
    member: Member | str | None = None  # a present member's key, or a new one: it joins if sent to its own machine


class Effect(NamedTuple):
    cause: int  # the index of the input
    action: Action
    member: Member | None  # as it was then
    cells: tuple[CellValue, ...]  # the root's, as they were then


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


class Timer(NamedTuple):
    deadline: float
    input: Input  # that fires it


def begin(program: Program) -> Snapshot:
    return Snapshot(tuple(program.root.values()))


def newcomer(program: Program, key: str, facts: frozenset[str], rank: Rank = None, author: str = "") -> Member:
    return Member(key, facts, rank, tuple(program.member.values()), author)


def step(program: Program, snapshot: Snapshot, inputs: Iterable[Input], given: Given) -> Outcome:
    """Take each input to its end, sends first and depth first, before the next."""
    run = Run(program, snapshot, given)
    for each in inputs:
        run.take(each)
    members = tuple([_frozen(member) for member in run.members.values()])
    return Outcome(Snapshot(tuple(run.cells), members), run.effects, run.fired, run.retired)


def deadline(delay: Delay | None, given: Given, root: Sequence[CellValue], own: Sequence[CellValue]) -> float | None:
    if delay is None:
        return None
    seconds = given.settings[delay.seconds] if isinstance(delay.seconds, str) else delay.seconds
    if delay.doubling:
        cells = own if delay.doubling.per_member else root
        doublings = max(cells[delay.doubling.slot] - 1, 0)
        seconds *= 2 ** min(doublings, MAX_DOUBLINGS)
    return given.now + seconds


def timers(program: Program, snapshot: Snapshot) -> list[Timer]:
    """Those that are armed."""
    armed = []
    for machine in program.machines.values():
        slot = machine.timer_slot
        if machine.per_member:
            for member in snapshot.members:
                if member.cells[slot] is not None:
                    armed.append(Timer(member.cells[slot], Input(Send(machine.name, TIMEOUT), member.key)))
        elif snapshot.cells[slot] is not None:
            armed.append(Timer(snapshot.cells[slot], Input(Send(machine.name, TIMEOUT))))
    return armed


def _live(member: Member) -> LiveMember:
    return LiveMember(member.key, member.facts, member.rank, list(member.cells), member.author)


def _frozen(member: LiveMember) -> Member:
    return Member(member.key, member.facts, member.rank, tuple(member.cells), member.author)


class Run:
    """A step in progress."""

    __slots__ = ("cause", "cells", "effects", "finished", "fired", "given", "members", "program", "retired")

    def __init__(self, program: Program, snapshot: Snapshot, given: Given) -> None:
        self.program = program
        self.given = given
        self.cause = 0  # the index of the input in hand
        self.cells = list(snapshot.cells)
        self.members = {member.key: _live(member) for member in snapshot.members}
        self.effects: list[Effect] = []
        self.fired: list[Fired] = []
        self.finished: list[str] = []  # members that retire once the input in hand has run its course
        self.retired: list[Member] = []

    def take(self, taken: Input) -> None:
        member = None
        if isinstance(taken.member, str):
            member = self.members.get(taken.member)
        elif taken.member is not None:
            member = _live(taken.member)
            if taken.send.machine == self.program.vocabulary.member:
                self.members[member.key] = member
        self.send(taken.send, member)
        if self.finished:
            self.retired += [_frozen(self.members.pop(key)) for key in self.finished]
            self.finished.clear()
        self.cause += 1

    def send(self, send: Send, member: LiveMember | None) -> None:
        machine = self.program.machines[send.machine]
        self.deliver(machine, send, member)
        for echo in machine.echoes.get(send.event, ()):
            self.deliver(machine, send._replace(event=echo, optional=True), member)

    def deliver(self, machine: Machine, send: Send, member: LiveMember | None) -> None:
        if not send.every:
            self.dispatch(machine, send.event, member, send.optional)
        elif machine.per_member:
            for each in self.members.values():
                if (each.cells[machine.slot], send.event) in machine.tables:
                    self.dispatch(machine, send.event, each, optional=True)
        elif (self.cells[machine.slot], send.event) in machine.tables:
            self.dispatch(machine, send.event, None, optional=True)

    def dispatch(self, machine: Machine, event: str, member: LiveMember | None, optional: bool = False) -> None:
        if not machine.per_member:
            cells = self.cells
        elif member:
            cells = member.cells
        else:
            self.fired.append(Fired(self.cause, machine.name, machine.initial, event, None, None, None, ()))
            return
        key = member.key if member else None
        state = cells[machine.slot]
        if event == TIMEOUT:
            cells[machine.timer_slot] = None

        table = machine.tables.get((state, event))
        rule = None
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
                as_it_is = _frozen(member) if member else None
                self.effects.append(Effect(self.cause, action, as_it_is, tuple(self.cells)))
        if rule.to:
            target = machine.states[rule.to]
            cells[machine.slot] = rule.to
            cells[machine.timer_slot] = deadline(target.after, self.given, self.cells, cells) if target.after else None
            if key in self.members and target.final and machine.name == self.program.vocabulary.member:
                self.finished.append(key)
            for send in machine.listeners.get((state, rule.to), ()) if machine.listeners else ():
                self.send(send, member)
        for send in rule.send:
            self.send(send, member)
