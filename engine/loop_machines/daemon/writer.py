"""The one pipeline. Whatever happens becomes inputs to `step`, whose outcome is committed in one transaction."""

from collections import Counter
from collections.abc import Callable, Sequence

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.history import Decision
from loop_machines.adapters.sqlite.items import GIVEN_UP, OPEN, SEEN, Entry
from loop_machines.core.interpreter import Given, Input, Member, Outcome, Snapshot, step, timers
from loop_machines.daemon import cells
from loop_machines.daemon.decisions import decisions_in
from loop_machines.daemon.effects import Circumstances, Effects
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.policy import Policy


class Writer:
    def __init__(self, ledger: Ledger, policy: Policy, clock: Clock) -> None:
        self.ledger, self.policy, self.clock = ledger, policy, clock
        self.on_decisions: Callable[[Ref, list[Decision]], None] = lambda ref, decisions: None
        self.on_step: Callable[[int, Sequence[Input], Given, Outcome], None] = lambda *step: None

    def snapshot(self, entry: Entry) -> Snapshot:
        return cells.load(self.policy.rulebook.program, entry.state)

    def tell(self, item: int, said: Sequence[Input], circumstances: Circumstances | None = None) -> None:
        with self.ledger.transaction():
            self.apply(self.ledger.items.get(item), said, circumstances)

    def apply(self, entry: Entry, said: Sequence[Input], circumstances: Circumstances | None = None) -> Outcome:
        """Step, and write down all that came of it. The caller holds the transaction in which it read `entry`."""
        circumstances, program, now = circumstances or Circumstances(), self.policy.rulebook.program, self.clock.now()
        before, given = self.snapshot(entry), self.policy.given(entry.item, now, circumstances.facts)
        outcome = step(program, before, said, given)
        decisions = decisions_in(outcome, outcome.snapshot != before, now)
        if decisions or outcome.snapshot != before or not entry.state:
            entry.touched = now
            self.store(entry, outcome.snapshot)
            self._store_comments(entry, before, outcome, circumstances.arrived, decisions)
            self.ledger.history.decide(entry.id, decisions)
            if outcome.effects:
                Effects(self.ledger, self.policy, entry, circumstances, now).enqueue(outcome.effects, outcome.snapshot)
                self.ledger.items.save(entry)
            self.ledger.database.after_commit.append(lambda: self.on_decisions(entry.ref, decisions))
        for fired in outcome.fired:
            if not fired.rule:
                detail = f"{fired.machine}.{fired.state} has no rule for {fired.event!r}"
                self.ledger.history.log(now, "machine.unhandled", entry.id, entry.ref, detail=detail)
        self.ledger.database.after_commit.append(lambda: self.on_step(entry.id, said, given, outcome))
        return outcome

    def store(self, entry: Entry, snapshot: Snapshot) -> None:
        program, tally = self.policy.rulebook.program, Counter[tuple[str, str]]()
        state = cells.dump(program, snapshot)
        for stored, change in ((entry.state, -1), (state, 1)):
            for values in [stored.get("cells", {}), *(member[3] for member in stored.get("members", ()))]:
                for name in values.keys() & program.machines.keys():
                    tally[name, values[name]] += change
        entry.state, entry.wake = state, min((at for at, _ in timers(program, snapshot)), default=None)
        entry.watched, entry.active = inputs.is_watched(program, snapshot), inputs.is_active(program, snapshot)
        self.ledger.items.save(entry)
        self.ledger.items.add_to_tally(tally)

    def listing(self, state: str) -> str:
        found = self.policy.rulebook.program.machines["comment"].states[state]
        return GIVEN_UP if "givenUp" in found.tags else SEEN if found.final else OPEN

    def _store_comments(
        self,
        owner: Entry,
        before: Snapshot,
        outcome: Outcome,
        arrived: dict[str, tuple[int, Comment]],
        decisions: list[Decision],
    ) -> None:
        program, unchanged = self.policy.rulebook.program, set(before.members)
        last = {d.comment: d for d in decisions if d.machine == "comment"}
        slot, attempts = program.machines["comment"].slot, program.counters.get("attempts")

        def progress(member: Member) -> tuple[str, str, int, int | None]:
            decision, state = last.get(member.key), member.cells[slot]
            reason = self.ledger.history.reason_id(decision.place, decision.why) if decision else None
            counted = member.cells[attempts.cell.slot] if attempts and attempts.cell.per_member else 0
            return state, self.listing(state), counted, reason

        moved = {m.key: m for m in (*outcome.retired, *outcome.snapshot.members) if m not in unchanged}
        for thread in {thread for thread, _ in arrived.values()}:
            new = [comment for key, (on, comment) in arrived.items() if on == thread and key in moved]
            self.ledger.comments.add(thread, [(comment, *progress(moved[comment.key])) for comment in new])
        self.ledger.comments.advance(owner.id, [(key, *progress(m)) for key, m in moved.items() if key not in arrived])
        if outcome.retired:
            self.ledger.items.add_to_tally(Counter(("comment", member.cells[slot]) for member in outcome.retired))

    def broadcast(self, event: str, item: int | None = None) -> None:
        if said := inputs.broadcast(self.policy.rulebook.program, event):
            with self.ledger.transaction():
                for key in [item] if item else self.ledger.items.ids("WHERE state != '{}'"):
                    self.tell(key, said)

    def fire_timers(self, repo: str, until: float) -> None:
        for key in self.ledger.items.ids("WHERE repo = ? AND wake <= ?", repo, until):
            self.expire(key, lambda at, fire: at <= until)

    def expire(self, item: int, chosen: Callable[[float, Input], bool]) -> None:
        """One at a time, since a timer's rule may cancel another's."""
        with self.ledger.transaction():
            entry, program = self.ledger.items.get(item), self.policy.rulebook.program
            for timer in sorted(timers(program, self.snapshot(entry)), key=lambda timer: timer[0]):
                if chosen(*timer) and timer in timers(program, self.snapshot(entry)):
                    self.apply(entry, [timer[1]])

    def shift_timers(self, seconds: float) -> None:
        with self.ledger.transaction():
            for entry in self.ledger.items.select("WHERE wake IS NOT NULL"):
                for values in [entry.state["cells"], *(member[3] for member in entry.state["members"])]:
                    values |= {name: at + seconds for name, at in values.items() if name.endswith(".timer")}
                self.store(entry, self.snapshot(entry))
