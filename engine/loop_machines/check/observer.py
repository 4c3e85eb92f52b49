"""Watches steps from outside, remembering what invariants.yaml asks it to, and says which promises break."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from loop_machines.check.promises import Invariant, Promises, holds, mentioned
from loop_machines.core.interpreter import TIMEOUT, Effect, Input, Member, Outcome, Snapshot, timers
from loop_machines.core.model import Action, Given, Rank, Send, State
from loop_machines.lifecycle import names
from loop_machines.lifecycle.inputs import is_watched

Counts = tuple[int, ...]  # one for each memory
_PROMPTING = ("runTurn", "openConversation")


class Tracked(NamedTuple):
    key: str
    seen: int  # its facts, and how the record lists it
    counts: Counts


class Recollection(NamedTuple):
    counts: Counts
    comments: tuple[Tracked, ...] = ()
    newest: Rank = None  # the rank of the last recorded command


class Recalled(NamedTuple):
    """The bits of the memories that hold, for each of those who see them."""

    own: int
    some: int  # for the item
    earlier: int  # for later comments


class Observer:
    def __init__(self, promises: Promises, limits: Mapping[str, int], witnessed: set[Invariant] | None = None) -> None:
        self.promises = promises
        self.program = promises.rulebook.program
        self.witnessed = set() if witnessed is None else witnessed
        self.needs = {s: [limits[m.times] if m.times else 1 for m in memory] for s, memory in promises.memory.items()}
        self.asleep = {counter.machine for name, counter in self.program.counters.items() if not limits[name]}
        self.mask = cache(promises.mask)
        self.late = self.mask(("late",))
        self.reading = self.mask(("reading",))
        self.recording = self.mask(("did record",))
        self.resolved = self.mask(("resolved",))
        self.listing = self.mask(("resolved", "givenUp"))
        self.listed = {name: self._listed(state) for name, state in self.program.machines[names.COMMENT].states.items()}
        self.raised = cache(self._raised)
        self.did = cache(self._did)
        self.memories_after = cache(self._remember)
        self.verdict = cache(self._judge)
        self.memorable = {
            scope: mentioned(*(each.start + each.until for each in memories))
            for scope, memories in promises.memory.items()
        }
        self.relevant = {
            when: mentioned(*(each.never + each.unless + each.sometimes for each in invariants))
            for when, invariants in promises.invariants.items()
        }
        self.recall = cache(self._recall)

    def begin(self) -> Recollection:
        return Recollection((0,) * len(self.needs["item"]))

    def observe(
        self, memory: Recollection, inputs: Sequence[Input], given: Given, outcome: Outcome
    ) -> tuple[Recollection, list[Invariant]]:
        """Each input is one moment. A comment sees its own effects; the item sees them all."""
        facts = self.mask(given.facts)
        broken = list[Invariant]()
        if is_watched(self.program, outcome.snapshot):
            facts |= self.reading
        done: list[dict[str | None, int]] = [{} for _ in inputs]
        for effect in outcome.effects:
            key = effect.member.key if effect.member else None
            seen = self.did(effect.action)
            if effect.action.name in _PROMPTING:
                seen |= self._told(effect)
            done[effect.cause][key] = done[effect.cause].get(key, 0) | seen
        moves = [f for f in outcome.fired if f.machine == names.COMMENT and f.rule and f.rule.to]
        counts = memory.counts
        newest = memory.newest
        comments = {tracked.key: tracked for tracked in memory.comments}
        for cause, (send, subject) in enumerate(inputs):
            moment = facts | self.raised(send)
            own = done[cause]
            everything = moment
            if isinstance(subject, Member):
                seen = self.mask(subject.facts)
                if newest is not None and subject.rank < newest:
                    seen |= self.late
                if own.get(subject.key, 0) & self.recording:
                    newest = subject.rank
                if send.machine == names.COMMENT:
                    comments[subject.key] = Tracked(subject.key, seen, (0,) * len(self.needs["comment"]))
                everything |= seen
            for seen in own.values():
                everything |= seen
            counts, remembered = self.remember("item", counts, everything)
            earlier = some = 0
            aimed_at = _aim(send, subject)
            for key, seen, known in list(comments.values()):
                for move in moves:
                    if move.cause == cause and move.key == key and move.rule and move.rule.to:
                        seen = seen & ~self.listing | self.listed[move.rule.to]
                view = moment if aimed_at in (None, key) else facts
                view |= remembered | seen | own.get(key, 0) | earlier
                known, recalled = self.remember("comment", known, view)
                broken += self.judge("comment", "step", view | recalled)
                comments[key] = Tracked(key, seen, known)
                its = self.recall("comment", known)
                earlier |= its.earlier
                some |= its.some
            broken += self.judge("item", "step", everything | remembered | some)
            for member in outcome.retired:
                tracked = comments.get(member.key)
                if tracked and tracked.seen & self.listing == self.resolved:
                    del comments[member.key]
        return Recollection(counts, tuple(comments.values()), newest), broken

    def remember(self, scope: str, counts: Counts, seen: int) -> tuple[Counts, int]:
        return self.memories_after(scope, counts, seen & self.memorable[scope])

    def judge(self, scope: str, moment: str, seen: int) -> tuple[Invariant, ...]:
        return self.verdict(scope, moment, seen & self.relevant[scope, moment])

    def timers(self, snapshot: Snapshot) -> list[Input]:
        """The armed timers that matter: a machine whose counter does not count is left asleep."""
        return [timer.input for timer in timers(self.program, snapshot) if timer.input.send.machine not in self.asleep]

    def at_rest(self, memory: Recollection, snapshot: Snapshot, given: Given) -> list[Invariant]:
        """Judge a moment when no turn, preparation or timer is outstanding."""
        view = self.mask(given.facts) | self.recall("item", memory.counts).own
        if is_watched(self.program, snapshot):
            view |= self.reading
        broken = list[Invariant]()
        some = 0
        for tracked in memory.comments:
            its = self.recall("comment", tracked.counts)
            broken += self.judge("comment", "rest", view | tracked.seen | its.own)
            some |= its.some
        return [*broken, *self.judge("item", "rest", view | some)]

    def _listed(self, state: State) -> int:
        """How the record lists a comment in that state."""
        if names.GIVEN_UP in state.tags:
            return self.listing
        return self.resolved if state.final else 0

    def _told(self, effect: Effect) -> int:
        """The item's flags that a prompt shows."""
        flags = self.program.flags.items()
        shown = [name for name, flag in flags if not flag.cell.per_member and effect.cells[flag.cell.slot]]
        return self.mask(tuple(f"told {name}" for name in shown))

    def _raised(self, send: Send) -> int:
        return self.mask((f"on {send.machine}.{send.event}", f"on {send.event}"))

    def _did(self, action: Action) -> int:
        return self.mask(("did something", f"did {action.name}", f"did {action.name} {action.argument}"))

    def _remember(self, scope: str, counts: Counts, seen: int) -> tuple[Counts, int]:
        """Each memory sees all the others as they were, and those above it as they now are."""
        rows = list(zip(self.promises.memory[scope], counts, self.needs[scope], strict=True))
        recalled = sum(memory.was for memory, count, need in rows if 0 < need <= count)
        updated = []
        for memory, count, need in rows:
            view = seen | recalled
            if holds(memory.until, view):
                count = 0
            if holds(memory.start, view):
                count += 1
            count = min(count, need)
            if 0 < need <= count:
                recalled |= memory.now
            updated.append(count)
        return tuple(updated), recalled

    def _recall(self, scope: str, counts: Counts) -> Recalled:
        own = some = earlier = 0
        for memory, count, need in zip(self.promises.memory[scope], counts, self.needs[scope], strict=True):
            if 0 < need <= count:
                own |= memory.now | memory.was
                some |= memory.some
                earlier |= memory.earlier
        return Recalled(own, some, earlier)

    def _judge(self, scope: str, moment: str, seen: int) -> tuple[Invariant, ...]:
        broken = []
        for invariant in self.promises.invariants[scope, moment]:
            if invariant.sometimes and holds(invariant.sometimes, seen):
                self.witnessed.add(invariant)
            if holds(invariant.never, seen) and not holds(invariant.unless, seen):
                broken.append(invariant)
        return tuple(broken)


def _aim(send: Send, subject: Member | str | None) -> str | None:
    """The key of the only comment that sees an input, or None when all do."""
    if isinstance(subject, Member):
        return subject.key
    return None if send.event == TIMEOUT else subject
