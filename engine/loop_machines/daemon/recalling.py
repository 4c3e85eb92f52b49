"""What loop's own posts say that the ledger does not know, because it is new, or an old backup."""

from collections.abc import Sequence

from loop_machines.adapters.sqlite.items import OPEN, Entry
from loop_machines.core.interpreter import Input, newcomer
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.commands import Said
from loop_machines.lifecycle.comments import WRITTEN, Comment
from loop_machines.lifecycle.receipts import receipt_of
from loop_machines.lifecycle.times import epoch, iso

_RECEIPTS_READ = 20  # a later one covers all that an earlier does, unless a retry came between


class Recall:
    """From one read of one thread. `owner` is the item that judges its comments."""

    def __init__(self, writer: Writer, owner: Entry, thread: int, new: Sequence[Comment]) -> None:
        self.writer, self.owner, self.thread, self.new = writer, owner, thread, new
        known = owner.notes.get("posts", {}).get(str(thread), 0)
        receipts = [receipt for receipt in map(receipt_of, new) if receipt and receipt.serial > known]
        self.missed = sorted(receipts, key=lambda receipt: receipt.serial)[-_RECEIPTS_READ:]
        if self.missed:
            owner.notes.setdefault("posts", {})[str(thread)] = self.missed[-1].serial

    def covers(self, comment: Comment) -> bool:
        if not self.missed or comment.kind not in WRITTEN:
            return False
        is_command = bool(self.writer.policy.commands_in(comment))
        return any(receipt.covers(comment, is_command) for receipt in self.missed)

    def withdrawals(self) -> list[Input]:
        """For comments that the ledger has as waiting."""
        keys = [member.key for member in self.writer.snapshot(self.owner).members] if self.missed else []
        stored = self.writer.ledger.comments.among(self.owner.id, keys).values() if keys else []
        waiting = [each.comment for each in stored if each.comment and each.listing == OPEN]
        return [inputs.withdraw(each.key) for each in waiting if each.thread == self.thread and self.covers(each)]

    def command(self) -> list[Input]:
        """The last one, if it is newer than the ledger's."""
        control, policy = self.missed[-1].control if self.missed else None, self.writer.policy
        if not control or control.command not in policy.commands:
            return []
        recorded = self.owner.notes.get("control")
        if recorded:
            second = int(epoch(recorded["requestedAt"]))
            is_same = second == int(control.rank[0]) and recorded["command"] == control.command
            if is_same or control.rank <= (self.writer.snapshot(self.owner).cells[0] or (second + 1, 0)):
                return []
        actor = next((comment.author for comment in self.new if comment.rank == control.rank), None)
        self.owner.notes["control"] = {
            "command": control.command,
            "source": "comment" if actor else "cli",
            "actor": actor or "",
            "requestedAt": iso(control.rank[0]),
        }
        said = frozenset(policy.of_command(Said((control.command,))))
        if "command.start" in said:
            self.owner.notes["brief"] = control.command
        return [inputs.imported(newcomer(policy.rulebook.program, inputs.RECORD, said, control.rank))]
