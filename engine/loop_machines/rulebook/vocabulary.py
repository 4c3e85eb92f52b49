"""The events, facts and actions that machines can name. `loop docs` prints these texts."""

from typing import Any

from loop_machines.core.model import Signal, Term, Verb
from loop_machines.lifecycle.inputs import PUBLISHING_OUTCOMES, TURN_OUTCOMES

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
    "item.imported": Signal(
        "The first read after `loop import`, or a read in which loop's own posts show a newer command than the ledger "
        "has. That command is the comment in hand.",
        True,
    ),
    "item.behind": Signal("The thread has posts of loop's own that the ledger does not know of."),
    "item.merged": Signal("After a read: the item is a merged pull request, or its newest linked one is."),
    "item.removed": Signal("The item's repository was taken out of `repositories`."),
    "item.hampered": Signal("A submodule or Git LFS content is missing from the checkout. Raised once for each cause."),
    "link.adopted": Signal("loop opened this pull request, or an imported record links it."),
    "delivery.withdraw": Signal(
        "The comment's author is no longer authorized, or loop's own posts show that it was answered.", True
    ),
    "delivery.elsewhere": Signal(
        "Just before `turn.ready`: the comment, or one before it, is about another branch than the workspace has.", True
    ),
    "item.actionFailed": Signal("`publish`, `release` or `run` failed."),
    "turn.ready": Signal("A slot is free and the workspace exists."),
    "turn.unready": Signal("The workspace could not be made."),
    "turn.received": Signal("The turn did not succeed, but the agent's history holds its prompt. Its outcome follows."),
    "turn.answered": Signal("The turn succeeded."),
    "turn.failed": Signal("The turn failed or timed out."),
    "turn.interrupted": Signal("The turn died with its runner, as in a reboot."),
    "turn.limited": Signal("The model refused for a usage limit, a rate limit or an overload."),
    "turn.spent": Signal("The model's credit or quota is spent, or the turn's own budget."),
    "turn.occupied": Signal("Something else holds the agent."),
    "turn.vanished": Signal("The conversation to resume is gone."),
    "publishing.saved": Signal("The work is committed and saved, and something of it is still to be published."),
    "publishing.unchanged": Signal("Nothing is to be published."),
    "publishing.unsaved": Signal("The workspace could not be committed. `item.actionFailed` comes with it."),
    "publishing.strayed": Signal("The turn left work off the item's branch. The outcome of `publish` follows."),
    "publishing.pushed": Signal("The remote has all the saved work."),
    "publishing.barred": Signal("Work is on a branch that loop never pushes to. The remote has the rest."),
    "publishing.opened": Signal("The pushed work has a pull request."),
    "publishing.mergeable": Signal("The pushed work does not conflict with its base."),
    "publishing.delayed": Signal("An outage, a rate limit, a bad token, or a person's push in the same moment."),
    "publishing.declined": Signal("A refusal that no change to the files can mend, such as a lack of permission."),
    "posting.sent": Signal("The item's next post or label went out."),
    "posting.delayed": Signal("It met an outage or a bad token, and did not arrive. It stalls until a rule moves it."),
    "posting.throttled": Signal("GitHub answered that it came too quickly. It stalls likewise."),
    "posting.unsure": Signal("It got no clear answer, and the thread does not show it. It stalls likewise."),
    "posting.refused": Signal("GitHub refused it. It stalls likewise."),
    "dismissed": Signal("`loop dismiss`, to every machine that handles it."),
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
    "imported": Term(
        "The comment is no newer than the newest one in an imported record, or loop's own posts show that an earlier "
        "ledger dealt with it.",
        True,
    ),
    "wasGivenUp": Term("An imported record lists the comment as given up or undelivered.", True),
    "afterClose": Term("The comment is on a thread that loop had already seen closed.", True),
    "repeatedPost": Term("The comment is a second copy of one of loop's own posts.", True),
    "command": Term("The comment gives exactly one command. `command.NAME` says which.", True),
    "ambiguous": Term("The comment gives a command and names a different one too, or is `overlong`.", True),
    "overlong": Term("A keyword opens a line past the comment's first 2,000.", True),
    "hasText": Term("The command comes with further text.", True),
    "stale": Term("The comment is older than the recorded command.", True, _stale),
    "fromTerminal": Term("The command came from the terminal, not the thread.", True),
    "checksFailed": Term("It is no comment, but a commit's failed checks.", True),
    "checksPassed": Term("It is no comment, but a commit's passed checks.", True),
    "setback": Term("It is no comment, but a conflict or a refused push: the outcome of `push` or `compare`.", True),
    "pushRefused": Term("The setback is a refused push.", True),
}

_OUTCOMES = tuple(f"turn.{name}" for name in TURN_OUTCOMES)


def _answers(action: str) -> tuple[str, ...]:
    return tuple(f"publishing.{name}" for name in PUBLISHING_OUTCOMES[action])


ACTIONS = {
    "record": Verb("Makes the command in hand the item's control record.", per_member=True, apply=_record),
    "brief": Verb("Makes the command's `prompt` the `brief` of later prompts.", per_member=True),
    "pin": Verb("Keeps the item's title and body as they now are, for as long as its author is not authorized."),
    "settle": Verb("Logs `poll.comment_settled` with this outcome.", "outcome", per_member=True),
    "reject": Verb("Logs `control.rejected` with this reason.", "text", per_member=True),
    "drop": Verb("Logs `dispatch.dropped` with this reason.", "text"),
    "emit": Verb("Logs this event.", "event"),
    "note": Verb("Logs `machine.note` with this text.", "text"),
    "post": Verb("Posts this notice where the comment in hand is, or on the item. Once for each step.", "notice"),
    "announce": Verb("Posts the `announce` notice, if `routing.announce` is enabled."),
    "react": Verb(
        "Reacts to the comment, if `routing.reactions` is enabled, once any `reply` of the same step is out.",
        "reaction",
        per_member=True,
    ),
    "retract": Verb("Deletes the comment in hand, if loop posted it.", per_member=True),
    "resendPost": Verb("Sends the stalled post again, unless the thread shows it."),
    "seekPost": Verb("Only looks for the stalled post on the thread."),
    "keepPost": Verb("Sets the stalled post aside, so that later ones go on."),
    "restorePosts": Verb("Puts the posts that were set aside back in their order."),
    "dropPosts": Verb("Deletes the posts that were set aside."),
    "addLabel": Verb("Adds this label to the item.", "text"),
    "removeLabel": Verb("Removes this label from the item.", "text"),
    "run": Verb("Runs this fixed argv beside `loop.yaml`, with `LOOP_WORK_ITEM` set, for up to a minute.", "argv"),
    "link": Verb("Records that the pull request belongs to the issue."),
    "findPulls": Verb("Raises `link.adopted` for each open pull request from the issue's own branches."),
    "prepare": Verb("Gets a slot and the workspace.", answers=("turn.ready", "turn.unready", "turn.occupied")),
    "include": Verb("Puts the comment's text in the turn that this step begins.", per_member=True),
    "mention": Verb("Counts the comment as part of that turn, without its text.", per_member=True),
    "openConversation": Verb("Runs a turn with this prompt in a new conversation.", "prompt", answers=_OUTCOMES),
    "runTurn": Verb("Runs a turn with this prompt in the same conversation.", "prompt", answers=_OUTCOMES),
    "endTurn": Verb("Ends any turn or preparation, whose outcome is then not raised."),
    "reply": Verb("Posts the turn's final message, wherever its comments were written."),
    "publish": Verb("Commits changed files and saves the item's branch, for the publishing machine to go on."),
    "push": Verb(
        "Joins the saved work to what people pushed, and pushes it, never by force.", answers=_answers("push")
    ),
    "openPull": Verb("Opens a draft pull request for pushed work that has none.", answers=_answers("openPull")),
    "compare": Verb("Finds whether the pushed work conflicts with its base.", answers=_answers("compare")),
    "release": Verb("Saves the work on the item's branch, then removes the workspace."),
}
