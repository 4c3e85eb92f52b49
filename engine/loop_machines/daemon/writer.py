"""The one writer. It loads a record, has it decided, and commits all that came of that in one transaction."""

import uuid
from collections.abc import Callable

from msgspec.structs import replace

from loop_machines.adapters.clock import Clock
from loop_machines.core.listening import listeners
from loop_machines.lifecycle.decide import Decision, decide
from loop_machines.lifecycle.happenings import Broadcast, Happening
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry
from loop_machines.ports.store import Queued, Store


class Writer:
    def __init__(self, ledger: Store, policy: Policy, clock: Clock) -> None:
        self.ledger, self.policy, self.clock = ledger, policy, clock
        self.on_decision: Callable[[Decision], None] = lambda decision: None  # once the ledger is let go

    def tell(self, item: int, happening: Happening) -> Decision:
        with self.ledger.transaction():
            return self.tell_of(self.ledger.items.get(item), happening)

    def finish(self, queued: Queued, happening: Happening) -> Decision:
        """The job goes and its outcome is told together, so that neither happens without the other."""
        with self.ledger.transaction():
            self.ledger.outbox.remove(queued)
            return self.tell(queued.item, happening)

    def tell_of(self, entry: Entry, happening: Happening) -> Decision:
        """`entry` may be new. Otherwise it was read in the transaction that this joins."""
        ledger, now = self.ledger, self.clock.now()
        with ledger.transaction():
            before = ledger.records.load(entry)
            decision = decide(
                self.policy.of(entry.ref.repo), before, replace(happening, at=now, nonce=uuid.uuid4().hex)
            )
            item = ledger.records.save(before, decision.record)
            ledger.outbox.take(item, decision.jobs)
            ledger.history.take(now, item, entry.ref, decision.events)
            ledger.after_commit(lambda: self.on_decision(decision))
        return decision

    def broadcast(self, event: str) -> None:
        with self.ledger.transaction():
            for item in self.hearers(event):
                self.tell(item, Broadcast(event))

    def hearers(self, event: str) -> list[int]:
        """The items on which a rule for it might fire."""
        items, found = self.ledger.items, set[int]()
        programs = {rulebook.program for rulebook in self.policy.rulebooks.values()}
        for listening in [each for program in programs for each in listeners(program, event)]:
            if listening.machine.per_member:
                found.update(items.with_unresolved_comments())
            else:
                found.update(items.in_states(listening.machine.name, listening.states, listening.flags))
        return sorted(found)
