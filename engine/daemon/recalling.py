"""What loop's own posts say that the ledger does not know, because it is new, or an old backup."""

from collections.abc import Sequence

from engine.adapters.ledger.items import OPEN, Entry
from engine.core.interpreter import Input, newcomer
from engine.daemon.desk import Desk
from engine.lifecycle import inputs
from engine.lifecycle.commands import Said
from engine.lifecycle.receipts import receipt_of
from engine.lifecycle.things import WRITTEN, Comment, epoch, iso

_RECEIPTS_READ = 20  # a later one covers all that an earlier does, unless a retry came between


class Recall:
    """From one read of one thread. `owner` is the item that judges its comments."""

    def __init__(self, desk: Desk, owner: Entry, thread: int, new: Sequence[Comment]) -> None:
        self.desk, self.owner, self.thread, self.new = desk, owner, thread, new
        known = owner.notes.get("posts", {}).get(str(thread), 0)
        receipts = [receipt for receipt in map(receipt_of, new) if receipt and receipt.serial > known]
        self.missed = sorted(receipts, key=lambda receipt: receipt.serial)[-_RECEIPTS_READ:]
        if self.missed:
            owner.notes.setdefault("posts", {})[str(thread)] = self.missed[-1].serial

    def covers(self, comment: Comment) -> bool:
        if not self.missed or comment.kind not in WRITTEN:
            return False
        is_command = bool(self.desk.facts.commands_in(comment))
        return any(receipt.covers(comment, is_command) for receipt in self.missed)

    def withdrawals(self) -> list[Input]:
        """For comments that the ledger has as waiting."""
        keys = [member.key for member in self.desk.snapshot(self.owner).members] if self.missed else []
        stored = self.desk.ledger.comments.among(self.owner.id, keys).values() if keys else []
        waiting = [each.comment for each in stored if each.comment and each.listing == OPEN]
        return [inputs.withdraw(each.key) for each in waiting if each.thread == self.thread and self.covers(each)]

    def command(self) -> list[Input]:
        """The last one, if it is newer than the ledger's."""
        control, facts = self.missed[-1].control if self.missed else None, self.desk.facts
        if not control or control.command not in facts.commands:
            return []
        recorded = self.owner.notes.get("control")
        if recorded:
            second = int(epoch(recorded["requestedAt"]))
            is_same = second == int(control.rank[0]) and recorded["command"] == control.command
            if is_same or control.rank <= (self.desk.snapshot(self.owner).cells[0] or (second + 1, 0)):
                return []
        actor = next((comment.author for comment in self.new if comment.rank == control.rank), None)
        self.owner.notes["control"] = {
            "command": control.command,
            "source": "comment" if actor else "cli",
            "actor": actor or "",
            "requestedAt": iso(control.rank[0]),
        }
        said = frozenset(facts.of_command(Said((control.command,))))
        if "command.start" in said:
            self.owner.notes["brief"] = control.command
        return [inputs.imported(newcomer(facts.rulebook.program, inputs.RECORD, said, control.rank))]
