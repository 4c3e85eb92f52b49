"""The facts about what came before this ledger: an imported record, a recovery, and loop's own posts."""

from loop_machines.core.interpreter import Input, newcomer
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import ACTIVITIES, WRITTEN, Comment, Rank
from loop_machines.lifecycle.draft import Draft
from loop_machines.lifecycle.happenings import NewComments
from loop_machines.lifecycle.policy import holding
from loop_machines.lifecycle.receipts import Control, receipt_of
from loop_machines.lifecycle.record import ControlRecord, ThreadProgress
from loop_machines.lifecycle.times import epoch, iso

_RECEIPTS_READ = 20  # a later one covers all that an earlier does, unless a retry came between


class Inheritance:
    """For one read of one thread."""

    def __init__(self, draft: Draft, thread: NewComments, recovered: float) -> None:
        self.draft, self.thread = draft, thread
        self.entry = draft.record.on_thread(thread.thread)
        self.recovered = 0 if self.entry.sighted else recovered
        self.restored: dict[Rank, ControlRecord] = {}  # the commands that `inputs` has in hand

        progress = self.entry.imported or ThreadProgress()
        self.given_up = set(progress.gave_up.comments)
        self.undelivered = {*progress.undelivered, *progress.comment_attempts}
        listed = {*(progress.seen_comments or ()), *self.given_up, *self.undelivered}
        self.newest_listed = max((each.rank for each in thread.comments if each.public_id in listed), default=None)
        # With none of the listed comments left on the thread, nothing says which were seen.
        self.is_placed = progress.seen_comments is not None and bool(self.newest_listed or not progress.seen_comments)

        known = draft.own.posts.get(thread.thread, 0)
        receipts = [each for each in map(receipt_of, thread.comments) if each and each.serial > known]
        self.missed = sorted(receipts, key=lambda receipt: receipt.serial)[-_RECEIPTS_READ:]
        if self.missed:
            draft.own.posts = draft.own.posts | {thread.thread: self.missed[-1].serial}

    def facts_of(self, comment: Comment) -> set[str]:
        if not (self.entry.imported or self.recovered or self.missed):
            return set()
        return holding(
            importPlaced=self.is_placed,
            listedByImport=self.newest_listed and comment.rank <= self.newest_listed,
            givenUpByImport=comment.public_id in self.given_up,
            undeliveredByImport=comment.public_id in self.undelivered,
            beforeRecovery=comment.written < self.recovered,
            answeredBefore=self._was_answered(comment),
        )

    def inputs(self) -> list[Input]:
        said = [self._import()] if self._is_inherited() else []
        if self.missed:
            said.append(inputs.BEHIND)
            waiting = [comment for comment in self.draft.waiting() if comment.thread == self.thread.thread]
            said += [inputs.answered_before(comment.key) for comment in waiting if self._was_answered(comment)]
            control = self.missed[-1].control
            if control and not self._is_recorded(control):
                said.append(self._recall(control))
        return said

    def _was_answered(self, comment: Comment) -> bool:
        if not self.missed or comment.kind not in (*WRITTEN, *ACTIVITIES):
            return False
        is_command = bool(self.draft.policy.commands_in(comment))
        return any(receipt.covers(comment, is_command) for receipt in self.missed)

    def _is_inherited(self) -> bool:
        oldest = min([self.entry.item.updated, *(comment.written for comment in self.thread.comments)])
        return self.entry is self.draft.own and (self.entry.imported is not None or oldest < self.recovered)

    def _import(self) -> Input:
        control = self.entry.control
        return self._in_hand(control, (epoch(control.requested_at), 0) if control else (0, 0), set())

    def _is_recorded(self, control: Control) -> bool:
        """A record's time is in whole seconds."""
        known = self.draft.own.control
        if not known or known.command != control.command:
            return False
        return int(epoch(known.requested_at)) == int(control.rank[0])

    def _recall(self, control: Control) -> Input:
        actor = next((comment.author for comment in self.thread.comments if comment.rank == control.rank), None)
        source = "comment" if actor else "cli"
        record = ControlRecord(
            command=control.command, source=source, actor=actor or "", requested_at=iso(control.rank[0])
        )
        return self._in_hand(record, control.rank, holding(beforeRecovery=self.recovered))

    def _in_hand(self, control: ControlRecord | None, rank: Rank, facts: set[str]) -> Input:
        if control:
            self.restored[rank] = control
            facts |= self.draft.policy.of_recorded(control.command)
        return inputs.imported(newcomer(self.draft.program, inputs.RECORD, frozenset(facts), rank))
