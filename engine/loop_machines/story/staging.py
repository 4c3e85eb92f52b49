"""The daemon's writer, with what a story needs to put a fact or an event just where it wants one."""

from msgspec.structs import replace

from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.decide import Decision
from loop_machines.lifecycle.happenings import Happening, Staged, ThreadsRead
from loop_machines.lifecycle.record import Entry


class StagingWriter(Writer):
    assumed: tuple[str, ...] = ()  # for the next happening
    early: tuple[Staged, ...] = ()  # for the next read, before its comments

    def tell_of(self, entry: Entry, happening: Happening) -> Decision:
        if isinstance(happening, ThreadsRead):
            early, self.early = self.early, ()
            for staged in early:
                entry = super().tell_of(entry, staged).record.own
        assumed, self.assumed = self.assumed, ()
        return super().tell_of(entry, replace(happening, assumed=happening.assumed + assumed))

    def hearers(self, event: str) -> list[int]:
        """The promises must also see a broadcast that the item has no rule for."""
        return self.ledger.items.known()
