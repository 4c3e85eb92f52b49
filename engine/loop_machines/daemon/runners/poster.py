"""The jobs that write on the forge. Each tries once, and the posting machine hears what came of a post or a label."""

from loop_machines.daemon.runners.tools import Tools
from loop_machines.lifecycle.failures import Failure, Limited, Throttled, Unavailable, Unsure
from loop_machines.lifecycle.happenings import ActionFailed, PostTried
from loop_machines.lifecycle.jobs import RESEND, Describe, React, Retract, SendPost, SetDraft, SetLabel, Writing
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.results import Result
from loop_machines.ports.forge import Post
from loop_machines.ports.store import Queued

_RETRACT_AGAIN_SECONDS = 60


class InDoubt(Failure):
    """The post may be on the thread."""

    def __init__(self, doubt: str, is_list_behind: bool = False) -> None:
        super().__init__(f"{doubt}, and the thread does not show the post yet")
        self.is_list_behind = is_list_behind


class Poster:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger = tools, tools.ledger

    def send(self, queued: Queued, job: Writing) -> None:
        entry, forge = self.ledger.items.get(queued.item), self.tools.forge(queued.repo)
        try:
            match job:
                case SendPost():
                    self._post(queued, job, entry)
                case SetLabel():
                    forge.label(entry.ref.beside(job.thread or entry.ref.number), job.name, job.present)
                case Describe():
                    forge.describe(entry.ref.beside(job.pull), job.text)
                case SetDraft():
                    forge.set_draft(entry.ref.beside(job.pull), job.is_draft)
        except Limited as limited:  # the forge has said when, so there is nothing to decide
            self.ledger.outbox.postpone(queued, limited.until, str(limited))
        except Failure as failure:
            result = self.tools.result_of(_outcome(failure), failure)
            is_list_behind = isinstance(failure, InDoubt) and failure.is_list_behind
            with self.ledger.transaction():
                self.ledger.outbox.stall(queued, result.detail)
                self.tools.writer.tell(queued.item, PostTried(result, is_list_behind=is_list_behind))
        else:
            self.tools.writer.finish(queued, PostTried(Result("sent"), job.name if isinstance(job, SendPost) else ""))

    def mark(self, queued: Queued, job: React | Retract) -> None:
        forge = self.tools.forge(queued.repo)
        try:
            if isinstance(job, Retract):
                forge.retract(queued.repo, job.comment)
            else:
                forge.react(queued.repo, job.comment, job.reaction)
        except Limited as limited:
            self.ledger.outbox.postpone(queued, limited.until, "")
        except Failure as failure:
            if isinstance(job, Retract):
                self._retraction_failed(queued, failure)
            else:
                self.ledger.outbox.remove(queued)  # nothing is lost with a reaction
        else:
            self.ledger.outbox.remove(queued)

    def _retraction_failed(self, queued: Queued, failure: Failure) -> None:
        writer = self.tools.writer
        if isinstance(failure, Unavailable):
            self.ledger.outbox.postpone(queued, writer.clock.now() + _RETRACT_AGAIN_SECONDS, "")
        else:
            writer.finish(queued, ActionFailed("retract", self.tools.result_of("", failure)))

    def _post(self, queued: Queued, job: SendPost, entry: Entry) -> None:
        outbox, forge = self.ledger.outbox, self.tools.forge(queued.repo)
        post = Post(entry.ref.beside(job.thread), job.key, job.body, job.receipt, self._review_thread(job, entry))
        if self.ledger.comments.post(entry.id, post.key):
            return
        may_have_arrived = queued.tries > 0
        if may_have_arrived and queued.hold != RESEND:
            self._confirm(post, "an earlier try got no answer")
            return
        if may_have_arrived and forge.shows(post):
            return
        try:
            forge.post(post, sending=lambda: outbox.note_try(queued))
        except Unsure as unsure:
            self._confirm(post, str(unsure))
        except Failure:
            outbox.forget_try(queued)
            raise

    def _review_thread(self, job: SendPost, entry: Entry) -> int | str:
        stored = self.ledger.comments.among(entry.id, [job.answers]).get(job.answers) if job.answers else None
        comment = stored.comment if stored else None
        return comment.review_thread if comment and comment.thread == job.thread else 0

    def _confirm(self, post: Post, doubt: str) -> None:
        forge = self.tools.forge(post.ref.repo)
        try:
            is_list_behind = forge.is_list_behind(post.ref)
            is_shown = forge.shows(post)
        except Unavailable:
            raise InDoubt(doubt) from None
        if not is_shown:
            raise InDoubt(doubt, is_list_behind)


def _outcome(failure: Failure) -> str:
    if isinstance(failure, InDoubt):
        return "unsure"
    if isinstance(failure, Throttled):
        return "throttled"
    return "delayed" if isinstance(failure, Unavailable) else "refused"
