"""Actions that write on the forge."""

import textwrap
import uuid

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
)
from loop_machines.lifecycle.receipts import Control, Receipt


def reply_key(turn: str, thread: int) -> str:
    """The same in a backup of the ledger, which can then tell that the reply is out."""
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{turn} {thread}").hex


@action("reply", Verb("Posts the turn's final message, wherever its comments were written."))
def reply(act: Act) -> None:
    turn, text = act.occasion.ended_turn, act.occasion.result.reply.strip()
    if turn and text:
        for thread in turn.threads or [act.draft.own.ref.number]:
            _send(act.draft, REPLY, thread, text, reply_key(turn.id, thread))


@action("post", Verb("Posts this notice where the comment in hand is, or on the item. Once for each step.", "notice"))
def post(act: Act) -> None:
    """A hundred comments given up together get one notice."""
    draft = act.draft

    def thread_of(effect: Effect) -> int:
        comment = draft.comment_of(effect.member)
        return comment.thread if comment else draft.own.ref.number

    thread = thread_of(act.effect)
    alike = [effect for effect in act.alike() if thread_of(effect) == thread]
    if act.effect is alike[0]:
        comments = [draft.comment_of(effect.member) for effect in alike]
        _notify(act, act.argument, thread, [each for each in comments if each])


@action("announce", Verb("Posts the `announce` notice, if `routing.announce` is enabled."))
def announce(act: Act) -> None:
    if act.draft.policy.config.routing.announce.enabled:
        _notify(act, names.ANNOUNCE_NOTICE, act.draft.own.ref.number, [])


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
        after = reply_key(turn.id, comment.thread) if turn else ""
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


def _notify(act: Act, name: str, thread: int, comments: list[Comment]) -> None:
    draft = act.draft
    values = act.template_values() | {
        "comments": [{"author": comment.author, "url": comment.url} for comment in comments],
        "command": act.command,
        "reason": next((each.argument for each in act.beside("reject")), ""),
        "cause": next((each.argument for each in act.beside("blame")), act.occasion.result.cause),
        "detail": textwrap.indent("\n".join(act.occasion.quoted.splitlines()), "    "),
        "attempts": act.attempts,
    }
    try:
        body = texts.render(draft.policy.rulebook.notices[name], values)
    except Failure as failure:
        log(act, "action.failed", detail=f"notice {name}: {failure}")
        return
    if body:
        _send(draft, name, thread, body, draft.new_id().hex)


def _send(draft: Draft, name: str, thread: int, body: str, key: str) -> None:
    own = draft.own
    serial = own.posts.get(thread, 0) + 1
    own.posts = own.posts | {thread: serial}
    recorded = inputs.recorded_rank(draft.snapshot)
    control = Control(own.control.command, recorded) if own.control and recorded else None
    receipt = Receipt(serial, own.newest, min(ranks_of(draft.waiting()), default=None), control)
    draft.jobs.append(SendPost(name, thread, body, key, receipt))
