"""Actions that write to the event log."""

from typing import Any

from loop_machines.core.model import Verb
from loop_machines.lifecycle import catalogue, names
from loop_machines.lifecycle.actions.declaring import Act, action


@action("settle", Verb("Logs `poll.comment_settled` with this outcome.", "outcome", per_member=True))
def settle(act: Act) -> None:
    log(act, "poll.comment_settled", outcome=act.argument)


@action(
    "reject",
    Verb(
        "Logs `control.rejected` with this reason, which the `rejected` notice shows as the end of a sentence.",
        "text",
        per_member=True,
    ),
)
def reject(act: Act) -> None:
    log(act, "control.rejected", reason=act.argument)


@action("drop", Verb("Logs `dispatch.dropped` with this reason.", "text"))
def drop(act: Act) -> None:
    log(act, "dispatch.dropped", reason=act.argument)


@action("emit", Verb("Logs this event.", "event"))
def emit(act: Act) -> None:
    log(act, act.argument)


@action("note", Verb("Logs `machine.note` with this text.", "text"))
def note(act: Act) -> None:
    log(act, "machine.note", detail=act.argument)


def log(act: Act, event: str, /, **given: Any) -> None:
    """With the fields that the catalogue lists. An event about `comments` is logged once for all of them."""
    draft, comment, wanted = act.draft, act.comment, catalogue.EVENTS[event].fields
    if "comments" in wanted:
        alike = act.alike()
        if act.effect is not alike[0]:
            return
        comments = [draft.comment_of(effect.member) for effect in alike]
        given["comments"] = [each.public_id for each in comments if each]
    if "command" in wanted or "commands" in wanted:
        given |= {"command": act.command, "commands": act.commands if comment else None}
    known = {
        "comment_id": comment.public_id if comment else None,
        "actor": (comment or draft.own.item).author,
        "attempt": act.attempts + 1,
        "attempts": act.attempts,
        "will_retry": False,
        "remedy": f"an authorized person comments `{draft.policy.keywords.get(names.DEFAULT_BRIEF, 'a command')}`",
        "reason": act.occasion.result.cause,
        "detail": act.occasion.result.detail,
    } | given
    draft.log(event, **{name: known.get(name) for name in wanted})
