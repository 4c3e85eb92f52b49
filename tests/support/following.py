"""Follows what `decide` did to one item, input by input, through the checker's model."""

from typing import NamedTuple

from loop_machines.check.layout import timer_of
from loop_machines.check.observer import Observer, Recollection
from loop_machines.check.outline import Outline
from loop_machines.check.promises import COMMENT
from loop_machines.check.relations import Change, Relation
from loop_machines.core.interpreter import Input, Member, Run, Snapshot, begin, step
from loop_machines.core.model import LiveMember
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.events import Stepped


class Moment(NamedTuple):
    said: Input
    place: int | None  # of the waiting comment that it is for
    facts: frozenset  # the item's, and those of a comment that it brings
    rules: frozenset
    after: Snapshot
    memories: dict  # the counts, by the comment's key or None


class Follower:
    def __init__(self, model):
        self.model, self.layout, self.space, self.program = model, model.layout, model.space, model.layout.program
        self.whole = Outline(model, model.layout.aspects)
        self.moves = [move for move in model.moves if not move.is_question]
        self.silent = [move for move in self.moves if not move.told]

    def moments(self, steps):
        """As far as the first that has more comments waiting than the model has places for."""
        program, snapshot, known = self.program, begin(self.program), Recollection()
        for stepped in steps:
            observer = Observer(program, self.model.promises, stepped.given.limits)
            for said in stepped.inputs:
                keys, facts = [member.key for member in snapshot.members], stepped.given.facts
                if isinstance(said.member, Member):
                    is_stale = inputs.is_stale(Run(program, snapshot, stepped.given), LiveMember(*said.member))
                    facts |= said.member.facts | ({inputs.STALE} if is_stale else set())
                outcome = step(program, snapshot, [said], stepped.given)
                observer.observe(known, Stepped([said], stepped.given, outcome))
                snapshot = outcome.snapshot
                if len(snapshot.members) > len(self.layout.queue):
                    return
                memories = {key: dict(each.counts) for key, each in {None: known, **known.comments}.items()}
                place = keys.index(said.member) + 1 if isinstance(said.member, str) else None
                rules = frozenset(each.rule for each in outcome.fired if each.rule)
                yield Moment(said, place, facts, rules, snapshot, memories)
            assert snapshot == stepped.outcome.snapshot

    def follow(self, moments):
        """How many of the moments the model can do, with the same facts, rules, states and memories."""
        at_hand = {0: self.model.beginnings}  # the model's situations, by how many moments have passed
        for at in range(len(moments)):
            situations = at_hand.get(at, self.space.no)
            for move in self.silent * 2:  # in either order
                situations |= self.whole.forward(move, situations)
            for move in self.moves:
                for count, where in self._matches(move, move.told, moments[at:], situations & move.guard):
                    after = self._after(move, where, moments[at : at + count]) if count else self.space.no
                    if after.satisfiable():
                        at_hand[at + count] = at_hand.get(at + count, self.space.no) | after
        return max(at_hand)

    def _matches(self, move, told, moments, where):
        """Each way in which the move's inputs are the next moments."""
        if not where.satisfiable():
            return
        if not told:
            yield 0, where
            return
        first, *others = told
        yield from self._matches(move, others, moments, where & ~first.when)
        if moments and first.send == moments[0].said.send:
            alike = where & first.when & self._alike(move, first, moments[0])
            yield from ((count + 1, rest) for count, rest in self._matches(move, others, moments[1:], alike))

    def _alike(self, move, told, moment):
        arrives = told.member is self.layout.arriving
        if moment.place != (told.member.place if told.member and not arrives else None):
            return self.space.no
        facts = move.given | told.facts | (move.brought if arrives else {})
        truths = {name: facts.get(name, self.space.no) for name in self.program.vocabulary.facts}
        return self.space.all_of(truth if name in moment.facts else ~truth for name, truth in truths.items())

    def _after(self, move, where, moments):
        fired = frozenset().union(*(moment.rules for moment in moments))
        for rule in fired.union(move.walk.fired):
            truth = move.walk.fired.get(rule, self.space.no)
            where &= truth if rule in fired else ~truth
        guard, values = self.model.changes[move]
        after = Relation(self.space, Change(guard & where, values), set(), self.space.yes).forward(self.space.yes)
        return self.whole.queue.forward(after) & self._situation(moments[-1])

    def _situation(self, moment):
        layout, program, snapshot = self.layout, self.program, moment.after
        values = self._cells(layout.cells, dict(zip(program.root, snapshot.cells, strict=True)))
        values |= {each: min(1, moment.memories[None].get(name, 0)) for name, each in layout.memories.items()}
        values |= {slot.present: slot.place <= len(snapshot.members) for slot in layout.slots}
        for slot, member in zip(layout.slots, snapshot.members, strict=False):
            values |= self._cells(slot.cells, dict(zip(program.member, member.cells, strict=True)))
            for memory in self.model.promises.memories[COMMENT]:
                values[slot.memories[memory.name]] = min(1, moment.memories[member.key].get(memory.name, 0))
        return self.space.all_of(each.spread[values[each]] for each in reversed(self.model.variables) if each in values)

    def _cells(self, variables, cells):
        timers = {timer_of(machine) for machine in self.program.machines.values()}
        return {each: cells[name] is not None if name in timers else cells[name] for name, each in variables.items()}
