"""Decisions on what came of a job."""

from loop_machines.lifecycle import describing, inputs, questions
from loop_machines.lifecycle.comments import UNVERIFIED, Comment
from loop_machines.lifecycle.draft import Draft, Occasion
from loop_machines.lifecycle.events import TurnOver
from loop_machines.lifecycle.happenings import (
    ActionFailed,
    CommandRan,
    PostTried,
    Prepared,
    PublishingStepEnded,
    TurnEnded,
    WorkBlocked,
    WorkSaved,
)
from loop_machines.lifecycle.policy import holding
from loop_machines.lifecycle.prose import verdict_of
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.stepping import tell

_LONGEST_ADVICE = 20_000


def prepared(draft: Draft, ended: Prepared) -> None:
    record, result, checked_out = draft.record, ended.result, ended.checked_out
    subject, said = record.with_id(ended.subject), inputs.outcome(result.outcome)
    if result.outcome == "ready":
        needed = questions.next_turn(draft.policy, record)
        is_another = bool(needed.taken) and needed.subject is not subject
        if is_another or (needed.merges_base and not ended.merges_base):
            said = inputs.outcome("outdated")
        else:
            said = [*(inputs.elsewhere(comment.key) for comment in needed.elsewhere), *said]
        if checked_out.news:
            said.insert(0, inputs.HAMPERED)
            result = result._replace(cause=", and ".join(checked_out.news))
    facts = holding(
        remoteUnread=checked_out.is_stale, newToWorker=result.outcome == "unready" and draft.own.is_new_to_worker
    )
    tell(draft, said, Occasion(facts, result, subject=subject, checked_out=checked_out))


def turn_ended(draft: Draft, ended: TurnEnded) -> None:
    own, result = draft.own, ended.result
    own.turns += 1
    if ended.turn.is_aside:
        own.cost += result.total_cost or 0
        own.advice = result.reply[:_LONGEST_ADVICE]
    else:
        _note_conversation(own, ended)
    draft.events.append(TurnOver(ended.turn.id, "stopped" if ended.was_cancelled else result.outcome))
    if not ended.was_cancelled:
        _note_words(draft, ended)
        said = result.report.verdict or verdict_of(result.reply)
        facts = {f"verdict.{name}" for name in draft.policy.rulebook.verdicts if name.lower() == said}
        facts |= holding(
            workChanged=ended.has_changed_work, newToWorker=result.outcome == "failed" and own.is_new_to_worker
        )
        tell(draft, inputs.outcome(result.outcome, result.received), Occasion(facts, result, ended_turn=ended.turn))


def _note_words(draft: Draft, ended: TurnEnded) -> None:
    result = ended.result
    if result.report_fault:
        draft.log("report.ignored", detail=result.report_fault)
    if result.outcome == "answered" and not ended.turn.is_aside:
        draft.own.report_fault = result.report_fault
        describing.note_turn(draft.record, result)
        if ended.has_changed_work:
            describing.note_change(draft.record)


def _note_commit(draft: Draft) -> None:
    draft.own.commit_message = ""
    describing.note_change(draft.record)


def _note_conversation(own: Entry, ended: TurnEnded) -> None:
    result = ended.result
    cost_before = own.conversation_cost if ended.turn.conversation else 0
    own.conversation_cost = result.total_cost or cost_before
    own.cost += max(0, own.conversation_cost - cost_before)
    if result.received or result.outcome == "answered":
        own.conversation, own.tried_workers = result.conversation, ()


def work_saved(draft: Draft, ended: WorkSaved) -> None:
    result = ended.result
    draft.own.work_trouble = result.detail
    if ended.has_changed:
        _note_commit(draft)
    if result.outcome == "unsaved":
        draft.log("action.failed", detail=f"publish: {result.detail}")
    said = inputs.saving(result.outcome, bool(ended.strays), ended.is_verified)
    facts = holding(ownWorkFails=ended.is_own_failing, linkedWorkFails=ended.is_linked_failing)
    tell(draft, said, Occasion(facts, result, quoted="\n".join(ended.strays), thread=ended.thread))


def publishing_step_ended(draft: Draft, ended: PublishingStepEnded) -> None:
    draft.own.work_trouble = ended.result.detail
    draft.own.pull = ended.pull or draft.own.pull
    newest = draft.record.pulls[-1].item if draft.record.pulls else None
    is_rejected = newest and newest.closed and not newest.merged
    facts = holding(pullRejected=is_rejected and ended.result.outcome == "pushed")
    tell(draft, [inputs.publishing(ended.result.outcome)], Occasion(facts, ended.result))


def work_blocked(draft: Draft, blocked: WorkBlocked) -> None:
    """It arrives as a comment, and so gets a comment's queue, attempts and reply."""
    result, key = blocked.result, draft.new_id().hex[:12]
    body = f"{result.cause[:1].upper()}{result.cause[1:]}:\n{result.detail}"
    url = draft.record.on_thread(blocked.thread).item.url
    comment = Comment(blocked.thread, blocked.kind, key, f"{blocked.kind}:{key}", url, "loop", None, body, draft.now)
    draft.own.work_trouble = body
    if blocked.kind == UNVERIFIED:
        _note_commit(draft)
    arrival = draft.arrival(comment, holding(onLinkedPull=blocked.thread != draft.own.ref.number))
    tell(draft, [arrival, inputs.CAUGHT_UP], Occasion(result=result, quoted=result.detail))


def post_tried(draft: Draft, tried: PostTried) -> None:
    if tried.result.outcome == "sent" and tried.name:
        draft.log("thread.posted", name=tried.name)
    facts = holding(listBehind=tried.is_list_behind)
    tell(draft, [inputs.posting(tried.result.outcome)], Occasion(facts, tried.result))


def action_failed(draft: Draft, failed: ActionFailed) -> None:
    draft.log("action.failed", detail=f"{failed.action}: {failed.result.detail}")
    facts = holding(searchFailed=failed.action == "findPulls", retractFailed=failed.action == "retract")
    tell(draft, [inputs.ACTION_FAILED], Occasion(facts, failed.result))


def command_ran(draft: Draft, ran: CommandRan) -> None:
    """An edit may have taken its machine away meanwhile."""
    event = f"{ran.machine}.{ran.result.outcome}"
    if ran.result.detail:
        draft.log("action.failed", detail=f"run: {ran.result.detail}")
    if event in draft.program.vocabulary.events:
        tell(draft, [inputs.raised(event)], Occasion(result=ran.result))
