"""One kind of thing that can happen, worked out for every situation: what the rules do, and what the promises see."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

from loop_machines.check import facts
from loop_machines.check.diagrams import Spread, Truth, Valuation, Variable
from loop_machines.check.facts import Facts
from loop_machines.check.judging import Followed, Judge, View
from loop_machines.check.layout import JOBS_OF_A_KIND, Layout, Slot
from loop_machines.check.observer import listing_in
from loop_machines.check.promises import LATE, PROMPTING, READING, RECORDING, Memory, Traits, doing, raising
from loop_machines.check.walk import Walk
from loop_machines.core.interpreter import TIMEOUT
from loop_machines.core.model import Action, Literal, Send
from loop_machines.lifecycle import inputs, names


class Kind(Enum):
    READ = auto()  # the item is read, as it now is
    PULL_READ = auto()  # only its linked pull request is
    EARLY = auto()  # an event of a read, before its comments
    COMMENT = auto()
    CAUGHT_UP = auto()
    TERMINAL = auto()
    ANSWER = auto()  # to a job
    SETBACK = auto()
    TIMER = auto()
    BROADCAST = auto()
    EVENT = auto()  # any other of the vocabulary's
    CONFIG = auto()
    RELOAD = auto()


class Told(NamedTuple):
    """An input, and where it is part of the move."""

    send: Send
    member: Slot | None
    when: Truth
    facts: Facts  # that come with it


@dataclass
class _Memories:
    now: Valuation
    variables: Mapping[str, Variable]
    limits: Mapping[str, Spread]
    when: Truth

    def holds(self, memory: Memory) -> Truth:
        limit: Spread = self.limits[memory.times] if memory.times else {1: self.now.space.yes}
        return self.now.at_least(self.variables[memory.name], limit)

    def update(self, memory: Memory, ends: Truth, counts: Truth) -> None:
        variable = self.variables[memory.name]
        self.now.put(variable, 0, self.when & ends)
        self.now.count(variable, {len(variable.spread) - 1: self.now.space.yes}, self.when & counts)


class Move:
    def __init__(self, layout: Layout, kind: Kind, guard: Truth, event: str = "", now: Valuation | None = None) -> None:
        self.layout, self.kind, self.event = layout, kind, event
        self.space, self.now = layout.space, now or Valuation(layout.space)
        self.guard = guard  # where it can happen
        self.is_loops_own = False  # it needs nobody, and is no failure
        self.is_question = False
        self.told: list[Told] = []
        self.views: list[tuple[Truth, View[Truth]]] = []  # each with where its moment happens
        self.brought = Facts()  # of the comment or command that arrives
        self.consulted: set[Variable] = set()  # the variables of waiting comments that something has looked at
        self.walk = Walk(layout, self.now, self._fact, self._perform)
        self.given = facts.of_item(layout, self.now)
        self.done: dict[Slot | None, Facts] = {}  # in the last moment, by the comment that was in hand
        self._occasion = Facts()

    def trial(self) -> "Move":
        """To ask what the rules would do from here."""
        return Move(self.layout, self.kind, self.guard, now=self.now.copy())

    def bring(self, brought: Facts, joins: bool) -> Slot:
        slot, yes = self.layout.arriving, self.space.yes
        self.brought = brought | {LATE: brought.get(inputs.STALE, self.space.no)}
        for variable in slot.variables():
            self.now.put(variable, variable.first, yes)
        self.now.put_truth(slot.stale, self.brought[LATE], yes)
        if joins:
            self.now.put(slot.present, True, yes)
            self.walk.members.append(slot)
            for traits, variable in slot.traits.items():
                self.now.put_truth(variable, facts.all_hold(self.layout, self.brought, traits), yes)
        return slot

    def tell(
        self, send: Send, member: Slot | None = None, when: Truth | None = None, occasion: Facts | None = None
    ) -> None:
        when = self.space.yes if when is None else when
        self.done, self._occasion = {}, occasion or {}
        self.told.append(Told(send, member, when, self._occasion))
        self.walk.send(send, member, when)

        raised = dict.fromkeys(raising(send), self.space.yes)
        happened = raised | (self.brought if member is self.layout.arriving else {})
        for done in self.done.values():
            happened |= {name: happened.get(name, self.space.no) | truth for name, truth in done.items()}
        is_for_all = member is None or send.event == TIMEOUT
        seen = {
            slot: self.done.get(slot, {}) | (raised if is_for_all or slot is member else {})
            for slot in self.walk.members
        }
        self.views += [(when, view) for view in self._views(happened, seen, when)]
        self.walk.retire()

    def look(self) -> None:
        """At a situation in which nothing happens."""
        views = self._views(None, {slot: {} for slot in self.walk.members}, self.space.no)
        self.views += [(self.space.yes, view) for view in views]

    def _views(self, happened: Facts | None, seen: dict[Slot, Facts], when: Truth) -> list[View[Truth]]:
        layout, now = self.layout, self.now
        comments = []
        for slot, own in seen.items():
            memories = _Memories(now, slot.memories, layout.limits, when)
            comments.append(
                Followed(now.has(slot.present), own | self._listing(slot), partial(self._has, slot), memories)
            )
        given = self.given | self._occasion | {READING: now.has(layout.cells[names.WATCHED])}
        judge = Judge(layout.promises, self.space.no)
        return judge.views(given, happened, _Memories(now, layout.memories, layout.limits, when), comments)

    def _listing(self, slot: Slot) -> Facts:
        listing = Facts()
        for state in self.layout.program.machines[names.COMMENT].states.values():
            for name in listing_in(state):
                listing[name] = listing.get(name, self.space.no) | self.now.has(slot.cells[names.COMMENT], state.name)
        return listing

    def _has(self, slot: Slot, traits: Traits) -> Truth:
        if slot is self.layout.arriving:
            return facts.all_hold(self.layout, self.brought, traits)
        self.consulted.update(each.traits[traits] for each in self.layout.slots)
        return self.now.has(slot.traits[traits])

    def _fact(self, name: str, member: Slot | None) -> Truth:
        if not self.layout.program.facts[name].per_member:
            return self._occasion.get(name, self.given.get(name, self.space.no))
        if not member:
            return self.space.no
        if name != inputs.STALE:
            return self._has(member, (Literal(name, True),))
        if member is not self.layout.arriving:
            self.consulted.update(each.stale for each in self.layout.slots)
        return self.now.has(member.stale)

    def _perform(self, action: Action, member: Slot | None, when: Truth) -> None:
        layout, now = self.layout, self.now
        observed = dict.fromkeys(doing(action), when)
        if action.name in PROMPTING:
            flags = [name for name in layout.program.flags if name in layout.cells]
            observed |= {f"told {name}": when & now.has(layout.cells[name]) for name in flags}
        done = self.done.setdefault(member, {})
        done |= {name: done.get(name, self.space.no) | truth for name, truth in observed.items()}

        verb = layout.program.vocabulary.actions[action.verb]
        if verb.answers:
            self._queue(layout.lanes[verb.lane], layout.jobs[action.verb], when, verb.goes_ahead)
        for job in dict.fromkeys(layout.jobs[name] for name in verb.cancels):
            self._cancel(layout.lanes[layout.program.vocabulary.actions[job].lane], job, when)
        if action.name in RECORDING and member:
            self._record(member, when)
        if action.name == "link":
            is_adopted = self.space.any_of(each.when for each in self.told if each.send == inputs.ADOPTED.send)
            now.put_truth(layout.linked, is_adopted | self._occasion.get("closesIssue", self.space.no), when)

    def _record(self, recorded: Slot, when: Truth) -> None:
        """The model keeps no times, so any other comment may be the older or the newer."""
        self.now.put(self.layout.recorded, True, when)
        for slot, is_older in zip(self.layout.slots, self.layout.overtaken, strict=True):
            if slot is recorded:
                self.now.put(slot.stale, False, when)
            elif slot in self.walk.members:
                self.now.put_spread(slot.stale, is_older.spread, when)

    def _queue(self, lane: list[Variable], job: str, when: Truth, goes_ahead: bool) -> None:
        """Like a counter, it stops: one more of a kind is merged with those that wait."""
        waiting = [self.now.has(place, job) for place in lane]
        when &= ~self.space.any_of(map(self.space.all_of, combinations(waiting, JOBS_OF_A_KIND)))
        if goes_ahead:
            for behind, place in pairwise(reversed(lane)):
                self.now.put_spread(behind, self.now.of(place), when)
            self.now.put(lane[0], None, when)
        for place in lane:
            is_free = self.now.has(place, None)
            self.now.put(place, job, when & is_free)
            when &= ~is_free

    def _cancel(self, lane: list[Variable], job: str, when: Truth) -> None:
        for at in reversed(range(len(lane))):
            self.take_out(lane[at:], when & self.now.has(lane[at], job))

    def take_out(self, lane: list[Variable], when: Truth) -> None:
        """Its first job goes, and the others move up."""
        for place, behind in pairwise(lane):
            self.now.put_spread(place, self.now.of(behind), when)
        self.now.put(lane[-1], None, when)
