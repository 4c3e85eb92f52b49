"""All that can happen to an item and to a pull request that is linked to it, derived from the vocabulary."""

from collections.abc import Iterator

from loop_machines.check import facts
from loop_machines.check.diagrams import Truth, Variable
from loop_machines.check.facts import Facts
from loop_machines.check.layout import (
    EARLY,
    FIRST,
    IDLE,
    JUDGING,
    KEEP,
    LATER,
    PARTLY_READ,
    READ,
    UNHEARD,
    UNREAD,
    Changeable,
    Layout,
    Slot,
    timer_of,
)
from loop_machines.check.move import Kind, Move
from loop_machines.check.samples import MAINTAINER, PEOPLE, RECALLED
from loop_machines.core.interpreter import TIMEOUT
from loop_machines.core.model import Send
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.actions.turns import INCLUDE, MENTION
from loop_machines.lifecycle.comments import ACTIVITIES, CHECKS, TERMINAL

_IN_A_READ = ("comment", CHECKS, *ACTIVITIES)
_ELSEWHERE = inputs.elsewhere("").send


class World:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.program = layout, layout.program
        self.space, self.vocabulary = layout.space, layout.program.vocabulary
        self.idle = layout.phase.spread[IDLE] & layout.known.spread[True]

    def beginnings(self, kept: list[Variable]) -> Truth:
        """An import leaves a blank record, which an operator's command can reach before any read."""
        layout, exactly = self.layout, self.space.exactly
        is_open = [*layout.open_at_first, layout.known]
        first = [exactly(each, each.spread if each in is_open else [each.first]) for each in reversed(kept)]
        is_blank = layout.labelled.spread[False] & layout.closed.spread[False]
        is_blank &= layout.settings[PEOPLE].spread[(MAINTAINER,)]
        return self.space.all_of(first) & (layout.known.spread[False] | is_blank)

    def everyday_beginning(self) -> Truth:
        """The default config, and an item that loop has not seen."""
        usual = [self.layout.known, *(each for name, each in self.layout.settings.items() if name != PEOPLE)]
        return self.space.all_of(each.spread[each.first] for each in usual)

    def everyday_choices(self) -> Truth:
        layout = self.layout
        rare = [
            layout.on_pull,
            layout.preludes[inputs.ADOPTED.send.name],
        ]
        rare += [each for name, each in layout.free_facts.items() if name not in self._asked_by_edits()]
        has_early_checks = layout.own_read.spread[FIRST] & facts.is_sample_of(layout, [CHECKS])
        return self.space.all_of(each.spread[False] for each in rare) & ~has_early_checks

    def _asked_by_edits(self) -> frozenset[str]:
        """Facts that are no rarity wherever a rule tests them."""
        verdicts = {f"verdict.{name}" for name in self.layout.rulebook.verdicts}
        return self.layout.rulebook.tested & {"mentioned", "assigneeIsBot", "workChanged", *verdicts}

    def without_mishaps(self) -> Truth:
        """The choices of a job that simply succeeds."""
        mishaps = [*self.layout.preludes.values(), *self.layout.free_facts.values()]
        return self.space.all_of(each.spread[False] for each in mishaps)

    def moves(self) -> Iterator[Move]:
        yield self._read()
        yield self._pull_read()
        yield from self._early()
        yield self._comment()
        yield self._caught_up()
        yield from self._answers()
        yield from self._timers()
        yield self._terminal()
        yield from self._others()
        yield self._config()
        yield self._reload()

    def _occasion(self, event: str) -> Facts:
        return facts.free(self.layout, self.vocabulary.events[event].facts, {})

    def _change(self, move: Move, changeables: list[Changeable]) -> None:
        for variable, change in changeables:
            move.now.put_spread(variable, change.spread, ~change.spread[KEEP])
        move.given = facts.of_item(self.layout, move.now)

    def _read(self) -> Move:
        layout, yes = self.layout, self.space.yes
        move = Move(layout, Kind.READ, layout.phase.spread[IDLE])
        now, was_known = move.now, layout.known.spread[True]
        self._change(move, layout.of_item)
        is_adopted = layout.preludes[inputs.ADOPTED.send.name].spread[True]

        def observe(move: Move, with_facts: bool) -> None:
            for said in (inputs.ADOPTED, *inputs.OBSERVED):
                occasion = self._occasion(said.send.name) if with_facts else {}
                move.tell(said.send, when=is_adopted if said is inputs.ADOPTED else yes, occasion=occasion)

        asked = move.trial()
        observe(asked, with_facts=False)
        is_wanted = asked.now.has(layout.cells[names.WATCHED])
        move.guard &= was_known | is_wanted | is_adopted
        observe(move, with_facts=True)

        is_heard, is_closed = is_wanted & ~now.has(layout.linked), now.has(layout.closed)
        is_first = is_wanted & now.has(layout.thread, UNREAD)
        now.put(layout.own_read, LATER, is_heard)
        now.put(layout.own_read, FIRST, is_heard & is_first)
        now.put(layout.was_closed, True, is_heard & was_known & layout.closed.spread[True] & is_closed)
        now.put(layout.thread, READ, is_first)
        now.put(layout.thread, PARTLY_READ, is_first & (is_closed | is_adopted))  # its comments may be left for later
        now.put(layout.known, True, yes)
        now.put(layout.phase, EARLY, yes)
        return move

    def _pull_read(self) -> Move:
        move = Move(self.layout, Kind.PULL_READ, self.idle)
        move.now.put(self.layout.phase, EARLY, self.space.yes)
        return move

    def _early(self) -> Iterator[Move]:
        is_early = self.layout.phase.spread[EARLY]
        for event, signal in self.vocabulary.events.items():
            if event == inputs.IMPORTED.send.name:
                yield self._imported(is_early)
            elif inputs.SEEN.send.name in signal.before:
                yield from self._raising(Kind.EARLY, event, is_early)

    def _imported(self, is_early: Truth) -> Move:
        """Only the first read finds a record without a command."""
        layout, send = self.layout, inputs.IMPORTED.send
        brought = facts.of_sample(layout, [RECALLED])
        is_first = layout.own_read.spread[FIRST] | layout.thread.spread[PARTLY_READ]
        guard = is_early & facts.is_sample_of(layout, [RECALLED]) & (brought["command"] | is_first)
        move = Move(layout, Kind.EARLY, guard & ~layout.linked.spread[True], send.name)
        brought["beforeRecovery"] = layout.free_facts["beforeRecovery"].spread[True] & brought["command"]
        move.tell(send, move.bring(brought | self._lateness(), joins=False))
        return move

    def _lateness(self) -> Facts:
        return {inputs.STALE: self.layout.free_facts[inputs.STALE].spread[True] & self.layout.recorded.spread[True]}

    def _comment(self) -> Move:
        """A linked pull request has a life of its own, so its comments come in any read, first or closed."""
        layout, free = self.layout, self.layout.free_facts
        on_pull = layout.on_pull.spread[True]
        is_heard = on_pull.ite(layout.linked.spread[False], ~layout.own_read.spread[UNHEARD])
        guard = ~layout.phase.spread[IDLE] & is_heard & facts.is_sample_of(layout, _IN_A_READ)
        move = Move(layout, Kind.COMMENT, guard)
        may_be_first = on_pull | layout.thread.spread[PARTLY_READ] | facts.is_sample_of(layout, ACTIVITIES)
        placed = self._lateness() | {
            "onLinkedPull": on_pull,
            "firstRead": (~on_pull & layout.own_read.spread[FIRST]) | (may_be_first & free["firstRead"].spread[True]),
            "afterClose": on_pull.ite(free["afterClose"].spread[True], layout.was_closed.spread[True]),
        }
        brought = facts.of_sample(layout, _IN_A_READ) | placed
        others = [name for name in free if self.vocabulary.facts[name].per_member and name not in placed]
        self._arrive(move, brought | facts.free(layout, others, brought))
        move.now.put(layout.phase, JUDGING, self.space.yes)
        return move

    def _arrive(self, move: Move, brought: Facts) -> None:
        move.tell(inputs.SEEN.send, move.bring(facts.completed(self.layout, move.now, brought), joins=True))

    def _caught_up(self) -> Move:
        layout = self.layout
        move = Move(layout, Kind.CAUGHT_UP, ~layout.phase.spread[IDLE])
        move.is_loops_own = True
        move.tell(inputs.CAUGHT_UP.send)
        for variable in (layout.phase, layout.own_read, layout.was_closed):
            move.now.put(variable, variable.first, self.space.yes)
        return move

    def _terminal(self) -> Move:
        layout = self.layout
        move = Move(
            layout, Kind.TERMINAL, self.idle & layout.linked.spread[False] & facts.is_sample_of(layout, [TERMINAL])
        )
        self._arrive(move, facts.of_sample(layout, [TERMINAL]))
        move.tell(inputs.CAUGHT_UP.send)
        return move

    def _answers(self) -> Iterator[Move]:
        layout = self.layout
        for job in dict.fromkeys(layout.jobs.values()):
            answers = self.vocabulary.actions[job].answers
            for event in answers:
                move = self._finishing(job, Kind.ANSWER, event)
                move.is_loops_own = event == answers[0]
                self._answer(move, event, answers)
                yield move
            if job in inputs.SETBACKS:
                move = self._finishing(job, Kind.SETBACK, job)
                move.guard &= facts.is_sample_of(layout, inputs.SETBACKS[job])
                placed = self._lateness() | {"onLinkedPull": layout.on_pull.spread[True]}
                self._arrive(move, facts.of_sample(layout, inputs.SETBACKS[job]) | placed)
                move.tell(inputs.CAUGHT_UP.send)
                yield move

    def _finishing(self, job: str, kind: Kind, event: str) -> Move:
        lane = self.layout.lanes[self.vocabulary.actions[job].lane]
        move = Move(self.layout, kind, self.idle & lane[0].spread[job], event)
        move.take_out(lane, self.space.yes)
        return move

    def _answer(self, move: Move, event: str, answers: tuple[str, ...]) -> None:
        occasion = self._occasion(event)
        for prelude, signal in self.vocabulary.events.items():
            if event not in signal.before or not set(signal.before) <= set(answers):
                continue
            if prelude == _ELSEWHERE.name:
                for slot, when in self._elsewhere(move, event):
                    move.tell(_ELSEWHERE, slot, when, occasion)
            else:
                move.tell(inputs.raised(prelude).send, None, self.layout.preludes[prelude].spread[True], occasion)
        for said in inputs.answer(event):
            move.tell(said.send, occasion=occasion)

    def _elsewhere(self, move: Move, event: str) -> Iterator[tuple[Slot, Truth]]:
        """Of the comments that the turn would take, all from some later one on are about another branch."""
        asked, no = move.trial(), self.space.no
        asked.tell(inputs.raised(event).send)
        has_taken = has_split = no
        for slot in self.layout.queue:
            done = asked.done.get(slot, {})
            is_taken = done.get(f"did {INCLUDE}", no) | done.get(f"did {MENTION}", no)
            has_split |= has_taken & self.layout.first_elsewhere.spread.get(slot.place, no)
            has_taken |= is_taken
            yield slot, is_taken & has_split

    def _timers(self) -> Iterator[Move]:
        layout = self.layout
        for machine in self.program.machines.values():
            owners = layout.queue if machine.per_member else [None]
            for owner in owners:
                timer = (owner or layout).cells.get(timer_of(machine))
                if timer:
                    move = Move(layout, Kind.TIMER, self.idle & timer.spread[True], machine.name)
                    move.is_loops_own = True
                    move.tell(Send(machine.name, TIMEOUT), owner)
                    yield move

    def _others(self) -> Iterator[Move]:
        """An event that has no other place can come whenever no read is under way."""
        placed = {said.send.name for said in (*inputs.OBSERVED, inputs.SEEN, inputs.CAUGHT_UP, inputs.WORK_SAVED)}
        placed.update(*(verb.answers for verb in self.vocabulary.actions.values()))
        for event, signal in self.vocabulary.events.items():
            if "." not in event:
                move = Move(self.layout, Kind.BROADCAST, self.idle, event)
                for said in inputs.broadcast(self.program, event):
                    move.tell(said.send)
                yield move
            elif event not in placed and not signal.before:
                yield from self._raising(Kind.EVENT, event, self.idle)

    def _raising(self, kind: Kind, event: str, guard: Truth) -> Iterator[Move]:
        signal = self.vocabulary.events[event]
        for slot in self.layout.queue if signal.per_member else [None]:
            move = Move(self.layout, kind, guard & slot.present.spread[True] if slot else guard, event)
            move.is_question = signal.is_question
            if signal.is_question:  # it may be asked about a pull request, whose facts are any
                self._change(move, self.layout.of_item)
            move.tell(inputs.raised(event).send, slot, occasion=self._occasion(event))
            yield move

    def _config(self) -> Move:
        move = Move(self.layout, Kind.CONFIG, self.idle)
        self._change(move, self.layout.of_config)
        return move

    def _reload(self) -> Move:
        """Any edit of the machines starts the item's timers that are not running."""
        move = Move(self.layout, Kind.RELOAD, self.idle)
        cells = self.layout.cells
        for machine in self.program.machines.values():
            for state in machine.states.values() if not machine.per_member else ():
                if state.after:
                    move.now.put(cells[timer_of(machine)], True, cells[machine.name].spread[state.name])
        return move
