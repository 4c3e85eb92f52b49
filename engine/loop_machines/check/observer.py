"""Watches steps from outside, remembering what invariants.yaml asks it to, and says which promises break."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from loop_machines.check.promises import Invariant, Promises, holds
from loop_machines.core.interpreter import TIMEOUT, Given, Input, Member, Outcome, Snapshot, timers
from loop_machines.core.model import Action, Send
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
    newest: Any = None  # the rank of the last recorded command


class Observer:
    def __init__(self, promises: Promises, limits: Mapping[str, int], witnessed: set[Invariant] | None = None) -> None:
        self.promises, self.program = promises, promises.rulebook.program
        self.witnessed = set() if witnessed is None else witnessed
        self.needs = {s: [limits[m.times] if m.times else 1 for m in memory] for s, memory in promises.memory.items()}
        self.asleep = {counter.machine for name, counter in self.program.counters.items() if not limits[name]}
        self.mask = cache(promises.mask)
        self.late, self.reading, self.recording = (self.mask((name,)) for name in ("late", "reading", "did record"))
        self.listing = self.mask(("resolved", "givenUp"))
        self.listed = {
            name: self.listing if "givenUp" in state.tags else self.mask(("resolved",)) * state.final
            for name, state in self.program.machines["comment"].states.items()
        }
        self.raised = cache(self._raised)
        self.did = cache(self._did)
        self.remember = cache(self._remember)
        self.judge = cache(self._judge)
        self.recall = cache(self._recall)

    def begin(self) -> Recollection:
        return Recollection((0,) * len(self.needs["item"]))

    def observe(
        self, memory: Recollection, inputs: Sequence[Input], given: Given, outcome: Outcome
    ) -> tuple[Recollection, list[Invariant]]:
        """Each input is one moment. A comment sees its own effects; the item sees them all."""
        facts, broken = self.mask(given.facts), list[Invariant]()
        facts |= self.reading if is_watched(self.program, outcome.snapshot) else 0
        done: list[dict[str | None, int]] = [{} for _ in inputs]
        for effect in outcome.effects:
            key, seen = effect.member.key if effect.member else None, self.did(effect.action)
            if effect.action.name in _PROMPTING:
                flags = self.program.flags.items()
                seen |= self.mask(
                    tuple(f"told {n}" for n, f in flags if not f.cell.per_member and effect.cells[f.cell.slot])
                )
            done[effect.cause][key] = done[effect.cause].get(key, 0) | seen
        moves = [f for f in outcome.fired if f.machine == "comment" and f.rule and f.rule.to]
        counts, newest, comments = memory.counts, memory.newest, {tracked.key: tracked for tracked in memory.comments}
        for cause, (send, subject) in enumerate(inputs):
            moment, own = facts | self.raised(send), done[cause]
            everything = moment
            if isinstance(subject, Member):
                seen = self.mask(subject.facts) | (self.late if newest is not None and subject.rank < newest else 0)
                newest = subject.rank if own.get(subject.key, 0) & self.recording else newest
                if send.machine == "comment":
                    comments[subject.key] = Tracked(subject.key, seen, (0,) * len(self.needs["comment"]))
                everything |= seen
            for seen in own.values():
                everything |= seen
            counts, remembered = self.remember("item", counts, everything)
            earlier = some = 0
            aimed_at = subject.key if isinstance(subject, Member) else None if send.event == TIMEOUT else subject
            for key, seen, known in list(comments.values()):
                for move in moves:
                    if move.cause == cause and move.key == key and move.rule and move.rule.to:
                        seen = seen & ~self.listing | self.listed[move.rule.to]
                view = (moment if aimed_at in (None, key) else facts) | remembered | seen | own.get(key, 0) | earlier
                known, recalled = self.remember("comment", known, view)
                broken += self.judge("comment", "step", view | recalled)
                comments[key] = Tracked(key, seen, known)
                _, its_some, its_earlier = self.recall("comment", known)
                earlier, some = earlier | its_earlier, some | its_some
            broken += self.judge("item", "step", everything | remembered | some)
            for member in outcome.retired:
                if (tracked := comments.get(member.key)) and tracked.seen & self.listing == self.mask(("resolved",)):
                    del comments[member.key]
        return Recollection(counts, tuple(comments.values()), newest), broken

    def timers(self, snapshot: Snapshot) -> list[Input]:
        """The armed timers that matter: a machine whose counter does not count is left asleep."""
        return [fire for _, fire in timers(self.program, snapshot) if fire.send.machine not in self.asleep]

    def at_rest(self, memory: Recollection, snapshot: Snapshot, given: Given) -> list[Invariant]:
        """Judge a moment when no turn, preparation or timer is outstanding."""
        view = self.mask(given.facts) | self.recall("item", memory.counts)[0]
        view |= self.reading if is_watched(self.program, snapshot) else 0
        broken, some = list[Invariant](), 0
        for _, seen, counts in memory.comments:
            now, its_some, _ = self.recall("comment", counts)
            broken += self.judge("comment", "rest", view | seen | now)
            some |= its_some
        return [*broken, *self.judge("item", "rest", view | some)]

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
            count = min((0 if holds(memory.until, view) else count) + holds(memory.start, view), need)
            recalled |= memory.now if 0 < need <= count else 0
            updated.append(count)
        return tuple(updated), recalled

    def _recall(self, scope: str, counts: Counts) -> tuple[int, int, int]:
        on = [
            m
            for m, count, need in zip(self.promises.memory[scope], counts, self.needs[scope], strict=True)
            if 0 < need <= count
        ]
        return sum(m.now | m.was for m in on), sum(m.some for m in on), sum(m.earlier for m in on)

    def _judge(self, scope: str, moment: str, seen: int) -> tuple[Invariant, ...]:
        broken = []
        for invariant in self.promises.invariants[scope, moment]:
            if invariant.sometimes and holds(invariant.sometimes, seen):
                self.witnessed.add(invariant)
            if holds(invariant.never, seen) and not holds(invariant.unless, seen):
                broken.append(invariant)
        return tuple(broken)
