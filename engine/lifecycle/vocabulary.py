"""The events, facts and actions that machines can name. `loop docs` prints these texts."""

from typing import Any

from engine.core.model import Signal, Term, Verb
from engine.lifecycle.inputs import TURN_OUTCOMES

SETTINGS = (
    "polling.maxRetries",
    "polling.retryDelaySeconds",
    "polling.intervalSeconds",
    "agent.turnsPerHour",
    "agent.timeoutSeconds",
)
REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")
RECORDED = "recorded"  # the root's first cell: the rank of the recorded command


def _record(run: Any, member: Any) -> None:
    if member:
        run.cells[0] = member.rank


def _stale(run: Any, member: Any) -> bool:
    return member is not None and run.cells[0] is not None and bool(member.rank < run.cells[0])


EVENTS = {
    "item.observed": Signal("The item was read. Its new comments follow, if it is then `watched`.", anytime=True),
    "link.observed": Signal("The same moment, just after.", anytime=True),
    "comment.seen": Signal("A comment that the ledger does not have. An edit is not one.", True),
    "item.caughtUp": Signal("The last comment of a read, or a terminal command, has been judged.", anytime=True),
    "item.imported": Signal("The first read after `loop import`. The record's command is the comment in hand.", True),
    "link.adopted": Signal("loop opened this pull request."),
    "item.actionFailed": Signal("`publish`, `release` or `run` failed."),
    "turn.ready": Signal("A slot is free and the workspace exists."),
    "turn.unready": Signal("The workspace could not be made."),
    "turn.received": Signal("The turn did not succeed, but the agent's history holds its prompt. Its outcome follows."),
    "turn.answered": Signal("The turn succeeded."),
    "turn.failed": Signal("The turn failed or timed out."),
    "turn.interrupted": Signal("The turn died with its runner, as in a reboot."),
    "turn.limited": Signal("The model refused for a usage limit or a 429."),
    "turn.occupied": Signal("Something else holds the agent."),
    "turn.vanished": Signal("The conversation to resume is gone."),
    "retry": Signal("`loop retry`, to every machine that handles it."),
    "freed": Signal("`loop attach` ended; to every machine that handles it."),
    "upgraded": Signal("Another version of loop opened the ledger; to every machine that handles it."),
    "restarted": Signal("The daemon started; to every machine that handles it."),
}

FACTS = {
    "requireStart": Term("Commands are enabled and `routing.control.requireStartCommand` is on."),
    "closed": Term("The item is closed, deleted or transferred."),
    "selected": Term("The item carries the label, or `routing.spawnOnUnmatched` is `always`."),
    "spawnAllowed": Term("The item is open and `selected`, and `routing.spawnOnUnmatched` is not `never`."),
    "authorAuthorized": Term("An authorized person opened the item."),
    "closesIssue": Term("In `link.observed`: the pull request has a closing keyword for a watched issue."),
    "closesMissing": Term("In `link.observed`: its closing keywords name only items that do not exist."),
    "vouched": Term("In `link.observed`: an authorized person's start is among its new comments."),
    "authorized": Term("The comment's author is in `routing.authorizedUsers`, or is the operator.", True),
    "byItemAuthor": Term("The comment's author opened the item.", True),
    "selfAuthored": Term("The comment carries loop's marker outside a quote.", True),
    "firstSight": Term("The comment was there when the item's thread was first read.", True),
    "hasControlRecord": Term("A command had been recorded before that first read began.", True),
    "imported": Term("The comment is no newer than the newest one in an imported record.", True),
    "wasGivenUp": Term("An imported record lists the comment as given up.", True),
    "command": Term("The comment gives exactly one command. `command.NAME` says which.", True),
    "ambiguous": Term("The comment gives a command and names a different one too.", True),
    "hasText": Term("The command comes with further text.", True),
    "stale": Term("The comment is older than the recorded command.", True, _stale),
    "fromTerminal": Term("The command came from the terminal, not the thread.", True),
    "checksFailed": Term("It is no comment, but a commit's failed checks.", True),
    "checksPassed": Term("It is no comment, but a commit's passed checks.", True),
}

_OUTCOMES = tuple(f"turn.{name}" for name in TURN_OUTCOMES)

ACTIONS = {
    "record": Verb("Makes the command in hand the item's control record.", per_member=True, apply=_record),
    "brief": Verb("Makes the command's `prompt` the `brief` of later prompts.", per_member=True),
    "settle": Verb("Logs `poll.comment_settled` with this outcome.", "outcome", per_member=True),
    "reject": Verb("Logs `control.rejected` with this reason.", "text", per_member=True),
    "drop": Verb("Logs `dispatch.dropped` with this reason.", "text"),
    "emit": Verb("Logs this event.", "event"),
    "note": Verb("Logs `machine.note` with this text.", "text"),
    "post": Verb("Posts this notice where the comment in hand is, or on the item. Once for each step.", "notice"),
    "announce": Verb("Posts the `announce` notice, if `routing.announce` is enabled."),
    "react": Verb("Reacts to the comment, if `routing.reactions` is enabled.", "reaction", per_member=True),
    "addLabel": Verb("Adds this label to the item.", "text"),
    "removeLabel": Verb("Removes this label from the item.", "text"),
    "run": Verb("Runs this fixed argv beside `loop.yaml`, with `LOOP_WORK_ITEM` set, for up to a minute.", "argv"),
    "link": Verb("Records that the pull request belongs to the issue."),
    "prepare": Verb("Gets a slot and the workspace.", answers=("turn.ready", "turn.unready", "turn.occupied")),
    "include": Verb("Puts the comment's text in the turn that this step begins.", per_member=True),
    "mention": Verb("Counts the comment as part of that turn, without its text.", per_member=True),
    "openConversation": Verb("Runs a turn with this prompt in a new conversation.", "prompt", answers=_OUTCOMES),
    "runTurn": Verb("Runs a turn with this prompt in the same conversation.", "prompt", answers=_OUTCOMES),
    "endTurn": Verb("Ends any turn or preparation, whose outcome is then not raised."),
    "reply": Verb("Posts the turn's final message, wherever its comments were written."),
    "publish": Verb("Commits and pushes changed files, and opens a draft pull request if there is none."),
    "release": Verb("Saves the work on the item's branch, then removes the workspace."),
}
