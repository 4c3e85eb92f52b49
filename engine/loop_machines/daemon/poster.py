"""The jobs of the posting machine. Each tries once, and says what came of it."""

from loop_machines.adapters.sqlite.items import Entry
from loop_machines.adapters.sqlite.outbox import RESEND, Job
from loop_machines.daemon.effects import Circumstances
from loop_machines.daemon.tools import Tools
from loop_machines.lifecycle import inputs, receipts
from loop_machines.lifecycle.failures import Failure, Limited, Throttled, Unavailable, Unsure
from loop_machines.lifecycle.results import Result
from loop_machines.ports.forge import Post


class InDoubt(Failure):
    """The post may be on the thread."""


class Poster:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.ledger, self.forge = tools, tools.ledger, tools.forge

    def perform(self, job: Job) -> None:
        entry = self.ledger.items.get(job.item)
        try:
            if job.action == "label":
                self.forge.label(entry.ref, job.data["name"], job.data["present"])
            else:
                self._post(job, entry)
        except Limited as limited:  # GitHub has said when, so there is nothing to decide
            self.ledger.outbox.postpone(job, limited.until, str(limited))
        except Failure as failure:
            self._finish(job, self.tools.result_of(_outcome(failure), failure))
        else:
            self._finish(job, Result("sent"))

    def _post(self, job: Job, entry: Entry) -> None:
        data, outbox = job.data, self.ledger.outbox
        receipt = receipts.from_fields(data["receipt"]) if "receipt" in data else None
        post = Post(entry.ref.beside(data["thread"]), data["key"], data["body"], receipt)
        if self.ledger.comments.has_post(entry.id, post.key):
            return
        if job.tries and job.hold != RESEND:
            self._confirm(post, "an earlier try got no answer")
            return
        if job.tries and self.forge.shows(post):
            return
        try:
            self.forge.post(post, sending=lambda: outbox.note_try(job))
        except Unsure as unsure:
            self._confirm(post, str(unsure))
        except Failure:
            outbox.forget_try(job)
            raise

    def _confirm(self, post: Post, doubt: str) -> None:
        try:
            is_shown = self.forge.shows(post)
        except Unavailable:
            is_shown = False
        if not is_shown:
            raise InDoubt(f"{doubt}, and the thread does not show the post yet")

    def _finish(self, job: Job, result: Result) -> None:
        ledger, writer = self.ledger, self.tools.writer
        with ledger.transaction():
            entry = ledger.items.get(job.item)
            if result.outcome != "sent":
                ledger.outbox.stall(job, result.detail)
            else:
                ledger.outbox.remove(job)
                if job.action == "post":
                    ledger.history.log(writer.clock.now(), "thread.posted", entry.id, entry.ref, name=job.data["name"])
            writer.apply(entry, [inputs.posting(result.outcome)], Circumstances(result=result))


def _outcome(failure: Failure) -> str:
    if isinstance(failure, InDoubt):
        return "unsure"
    if isinstance(failure, Throttled):
        return "throttled"
    return "delayed" if isinstance(failure, Unavailable) else "refused"
