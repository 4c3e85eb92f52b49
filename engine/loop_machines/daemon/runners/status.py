"""The job `status`: edits a session's status comment to say what is so now."""

from collections.abc import Sequence

from loop_machines.daemon.runners.tools import Tools, turn_of
from loop_machines.lifecycle import status
from loop_machines.lifecycle.failures import Failure, Limited, Unavailable
from loop_machines.lifecycle.happenings import StatusShown
from loop_machines.lifecycle.jobs import Job, Prepare, RunTurn, ShowStatus, is_verification
from loop_machines.lifecycle.record import Entry, Record, StatusComment
from loop_machines.ports.forge import Post
from loop_machines.ports.store import Queued

GAP_SECONDS = 31  # so that no minute has three edits
_BRIEF_SECONDS = 5  # a preparation that is over by then is not worth an edit


class StatusEditor:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger, self.clock = tools, tools.ledger, tools.writer.clock

    def show(self, queued: Queued, job: ShowStatus) -> None:
        """While a turn runs, the job stays, since the agent's plan changes with no decision."""
        outbox, now = self.ledger.outbox, self.clock.now()
        entry = self.ledger.items.get(queued.item)
        comment = job.former or entry.status
        if not (comment and self.tools.writer.policy.config.of(queued.repo).routing.announce.enabled):
            outbox.remove(queued)
            return
        working = [each.job for each in outbox.heads_of(queued.item) if each.job.lane in ("work", "publishing")]
        if (comment.is_edited or working) and 0 <= now - comment.written < GAP_SECONDS:
            outbox.postpone(queued, comment.written + GAP_SECONDS, "")
            return
        if not queued.not_before and any(isinstance(each, Prepare) for each in working):
            outbox.postpone(queued, now + _BRIEF_SECONDS, "")
            return
        working = [] if job.former else working
        try:
            self._edit(entry, comment, working)
        except Unavailable as failure:
            outbox.postpone(queued, failure.until if isinstance(failure, Limited) else now + GAP_SECONDS, "")
            return
        except Failure as failure:  # nothing is lost with an edit, and the next change brings another
            detail = self.tools.secrets.redact(f"the status comment: {failure}")
            self.ledger.history.log(now, "action.failed", entry.id, entry.ref, detail=detail)
            working = []
        if any(isinstance(each, RunTurn) for each in working):
            outbox.postpone(queued, now + GAP_SECONDS, "")
        else:
            outbox.remove(queued)

    def _edit(self, entry: Entry, comment: StatusComment, working: Sequence[Job]) -> None:
        tools, policy = self.tools, self.tools.writer.policy.of(entry.ref.repo)
        turns = [turn_of(entry, job) for job in working if isinstance(job, RunTurn)]
        plan = [step for turn in turns for step in tools.agent_of(entry).plan(turn)]
        record = Record(entry, self.ledger.items.family(entry)[1:])
        text = status.text_of(policy, record, comment, plan, any(map(is_verification, working)))
        if text and status.checksum(text) != comment.shown:
            posted = self.ledger.comments.post(entry.id, comment.key)
            post = Post(entry.ref, comment.key, text, comment.receipt)
            tools.forge(entry.ref.repo).edit(post, posted.identity if posted else None)
            tools.writer.tell(entry.id, StatusShown(comment.key, status.checksum(text)))
