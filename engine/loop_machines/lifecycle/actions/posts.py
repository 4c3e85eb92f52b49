"""Actions that write on the forge."""

import textwrap
from typing import Any

from loop_machines.core.interpreter import Effect
from loop_machines.core.model import Verb
from loop_machines.lifecycle import inputs, names, texts
from loop_machines.lifecycle.actions.declaring import Act, action
from loop_machines.lifecycle.actions.logs import log
from loop_machines.lifecycle.comments import WRITTEN, Comment
from loop_machines.lifecycle.draft import Draft, ranks_of
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.jobs import (
    FREE,
    KEPT,
    REPLY,
    RESEND,
    STALLED,
    DropPosts,
    MovePosts,
    React,
    Retract,
    SendPost,
    SetLabel,
    ShowStatus,
)
from loop_machines.lifecycle.receipts import Control, Receipt
from loop_machines.lifecycle.record import StatusComment
from loop_machines.lifecycle.replying import one_review_thread, replies_to, reply_key
from loop_machines.lifecycle.status import checksum


@action(
    "reply",
    Verb("Posts the turn's final message wherever its comments were written, and the replies that it reported."),
)
def reply(act: Act) -> None:
    turn = act.occasion.ended_turn
    for each in replies_to(act.draft.record, turn, act.occasion.result) if turn else ():
        _send(act.draft, REPLY, each.thread, each.text, each.key, each.answers)


@action(
    "post",
    Verb(
        "Posts this notice where the comment in hand or the saved work is, or on the item. Once for each step.",
        "notice",
    ),
)
def post(act: Act) -> None:
    """A hundred comments given up together get one notice."""
    draft = act.draft

    def thread_of(effect: Effect) -> int:
        comment = draft.comment_of(effect.member)
        return comment.thread if comment else act.occasion.thread or draft.own.ref.number

    thread = thread_of(act.effect)
    alike = [effect for effect in act.alike() if thread_of(effect) == thread]
    if act.effect is alike[0]:
        comments = [draft.comment_of(effect.member) for effect in alike]
        _notify(act, act.argument, thread, [each for each in comments if each])


@action(
    "announce",
    Verb("Posts the `announce` notice, if `routing.announce` is enabled. It is then edited to be `status-comment`."),
)
def announce(act: Act) -> None:
    draft, own = act.draft, act.draft.own
    body = notice(act, names.ANNOUNCE_NOTICE, comments=[]) if draft.policy.config.routing.announce.enabled else ""
    if body:
        sent = _send(draft, names.ANNOUNCE_NOTICE, own.ref.number, body, draft.new_id().hex)
        if own.status:
            draft.jobs.append(ShowStatus(former=own.status))
        own.status = StatusComment(sent.key, sent.receipt, body, checksum(body), draft.now)


@action("blame", Verb("Makes this text the `cause` of the step's notices.", "text"))
def blame(act: Act) -> None:
    """Each notice looks for it."""


@action(
    "react",
    Verb(
        "Reacts to the comment, if `routing.reactions` is enabled, once any `reply` of the same step is out.",
        "reaction",
        per_member=True,
    ),
)
def react(act: Act) -> None:
    comment, turn = act.comment, act.occasion.ended_turn
    if comment and comment.kind in WRITTEN and act.draft.policy.config.routing.reactions.enabled:
        posts = {job.key for job in act.draft.jobs if isinstance(job, SendPost)}
        answering = [reply_key(turn.id, comment.key), reply_key(turn.id, comment.thread)] if turn else []
        after = next((key for key in answering if key in posts), "")
        act.draft.jobs.append(React(comment.identity, act.argument, after))


@action("retract", Verb("Deletes the comment in hand, if loop posted it.", per_member=True))
def retract(act: Act) -> None:
    comment = act.comment
    if comment and comment.post:
        act.draft.jobs.append(Retract(comment.identity))


@action("addLabel", Verb("Adds this label to the item.", "text"))
def add_label(act: Act) -> None:
    act.draft.jobs.append(SetLabel(act.argument, present=True))


@action("removeLabel", Verb("Removes this label from the item.", "text"))
def remove_label(act: Act) -> None:
    act.draft.jobs.append(SetLabel(act.argument, present=False))


@action("addPullLabel", Verb("Adds this label to the pull request in hand, or else to the item's own.", "text"))
def add_pull_label(act: Act) -> None:
    _label_pull(act, present=True)


@action("removePullLabel", Verb("Removes this label from that pull request.", "text"))
def remove_pull_label(act: Act) -> None:
    _label_pull(act, present=False)


def _label_pull(act: Act, present: bool) -> None:
    record = act.draft.record
    in_hand = record.on_thread(act.comment.thread) if act.comment else record.own
    pull = in_hand if in_hand.item.pull else record.own_pull
    if pull:
        act.draft.jobs.append(SetLabel(act.argument, present, pull.ref.number))


@action("resendPost", Verb("Sends the stalled post again, unless the thread shows it."))
def resend_post(act: Act) -> None:
    act.draft.jobs.append(MovePosts(STALLED, to=RESEND))


@action("seekPost", Verb("Only looks for the stalled post on the thread."))
def seek_post(act: Act) -> None:
    act.draft.jobs.append(MovePosts(STALLED, to=FREE))


@action("keepPost", Verb("Sets the stalled post aside, so that later ones go on."))
def keep_post(act: Act) -> None:
    act.draft.jobs.append(MovePosts(STALLED, to=KEPT))


@action("restorePosts", Verb("Puts the posts that were set aside back in their order."))
def restore_posts(act: Act) -> None:
    act.draft.jobs.append(MovePosts(KEPT, to=RESEND))


@action("dropPosts", Verb("Deletes the posts that were set aside."))
def drop_posts(act: Act) -> None:
    act.draft.jobs.append(DropPosts())


def notice(act: Act, name: str, **values: Any) -> str:
    """Empty if its template fails."""
    values |= {
        "command": act.command,
        "reason": next((each.argument for each in act.beside("reject")), ""),
        "cause": next((each.argument for each in act.beside("blame")), act.occasion.result.cause),
        "detail": textwrap.indent("\n".join(act.occasion.quoted.splitlines()), "    "),
        "attempts": act.attempts,
    }
    try:
        return texts.render(act.draft.policy.rulebook.notices[name], act.template_values() | values)
    except Failure as failure:
        log(act, "action.failed", detail=f"notice {name}: {failure}")
        return ""


def _notify(act: Act, name: str, thread: int, comments: list[Comment]) -> None:
    body = notice(act, name, comments=[{"author": comment.author, "url": comment.url} for comment in comments])
    if body:
        _send(act.draft, name, thread, body, act.draft.new_id().hex, one_review_thread(comments))


def _send(draft: Draft, name: str, thread: int, body: str, key: str, answers: str = "") -> SendPost:
    own = draft.own
    serial = own.posts.get(thread, 0) + 1
    own.posts = own.posts | {thread: serial}
    recorded = inputs.recorded_rank(draft.snapshot)
    control = Control(own.control.command, recorded) if own.control and recorded else None
    receipt = Receipt(serial, own.newest, min(ranks_of(draft.waiting()), default=None), control)
    job = SendPost(name, thread, body, key, receipt, answers)
    draft.jobs.append(job)
    return job
