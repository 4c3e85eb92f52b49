"""The events and facts that machines can name. `loop docs` prints these texts."""

from loop_machines.core.model import Signal, Term
from loop_machines.lifecycle.inputs import TURN_OUTCOMES, is_stale

REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")

_OF_A_PULL = ("closesIssue", "closesMissing", "vouched")
_EARLY_IN_A_READ = ("comment.seen",)
_UNANSWERED = tuple(f"turn.{outcome}" for outcome in TURN_OUTCOMES if outcome != "answered")
_SAVED = ("publishing.saved", "publishing.unchanged")
_FAILING = ("ownWorkFails", "linkedWorkFails")
_AT_FIRST = ("firstRead",)

EVENTS = {
    "item.observed": Signal(
        "The item was read. Its new comments follow, if it is then `watched`.", anytime=True, facts=_OF_A_PULL
    ),
    "link.observed": Signal("The same moment, just after.", anytime=True, facts=_OF_A_PULL),
    "comment.seen": Signal("A comment or an activity that the ledger does not have.", True),
    "item.caughtUp": Signal("The last comment of a read, or a terminal command, has been judged.", anytime=True),
    "item.imported": Signal(
        "The first read after `loop import`, or a read in which loop's own posts show another command than the ledger "
        "has. That command is the comment in hand.",
        True,
        before=_EARLY_IN_A_READ,
    ),
    "item.edited": Signal(
        "After `item.observed`: the title or the body is not what `pin` kept.", before=_EARLY_IN_A_READ
    ),
    "item.behind": Signal(
        "The thread has posts of loop's own that the ledger does not know of.", before=_EARLY_IN_A_READ
    ),
    "item.merged": Signal(
        "After a read: the item is a merged pull request, or a linked one is.", facts=("pullsOpen", "laterPull")
    ),
    "item.removed": Signal("The item's repository was taken out of `repositories`."),
    "item.hampered": Signal(
        "A submodule or Git LFS content is missing from the checkout. Raised once for each cause.",
        facts=("remoteUnread",),
        before=("turn.ready", "turn.outdated"),
    ),
    "item.workerLost": Signal("A job waits for the item's worker, which has been silent for `workers.awaySeconds`."),
    "item.workerDrained": Signal(
        "A turn waits for the item's worker, which is drained, or no longer has its repository or tags."
    ),
    "link.adopted": Signal(
        "loop opened this pull request, or an imported record links it.", facts=_OF_A_PULL, before=("item.observed",)
    ),
    "link.placed": Signal(
        "A question, which changes nothing: is a comment on this pull request worked on its branch?", is_question=True
    ),
    "delivery.authorRemoved": Signal("The comment's author is no longer authorized.", True),
    "delivery.answeredBefore": Signal(
        "A post of loop's that the ledger lacks shows that it was answered.", True, before=_EARLY_IN_A_READ
    ),
    "delivery.elsewhere": Signal(
        "Just before `turn.ready`: the comment, or one before it, is about another branch than the workspace has.",
        True,
        facts=("remoteUnread",),
        before=("turn.ready",),
    ),
    "item.actionFailed": Signal(
        "`publish`, `release`, `run`, `retract` or `findPulls` failed.", facts=("searchFailed", "retractFailed")
    ),
    "checks.polled": Signal(
        "A question, which changes nothing: are this watched pull request's checks to be read?", is_question=True
    ),
    "turn.ready": Signal("A slot is free and the workspace exists.", facts=("remoteUnread",)),
    "turn.unready": Signal("The workspace could not be made.", facts=("newToWorker",)),
    "turn.outdated": Signal(
        "The workspace is ready, but the queue now needs another one, or a merge in it.", facts=("remoteUnread",)
    ),
    "turn.received": Signal(
        "The turn did not succeed, but the agent's history holds its prompt. Its outcome follows.", before=_UNANSWERED
    ),
    "turn.answered": Signal("The turn succeeded.", facts=("workChanged",)),
    "turn.failed": Signal("The turn failed or timed out.", facts=("newToWorker",)),
    "turn.interrupted": Signal("The turn died with its runner, as in a reboot."),
    "turn.limited": Signal("The model refused for a usage limit, a rate limit or an overload."),
    "turn.spent": Signal("The model's credit or quota is spent, or the turn's own budget."),
    "turn.occupied": Signal("Something else holds the agent."),
    "turn.overspent": Signal("The turn cannot begin, since the day's turns have cost `agent.dollarsPerDay`."),
    "turn.vanished": Signal("The conversation to resume is gone."),
    "publishing.saved": Signal(
        "The work is committed and saved, and something of it is still to be published.", facts=_FAILING
    ),
    "publishing.unchanged": Signal("Nothing is to be published.", facts=_FAILING),
    "publishing.unsaved": Signal("The workspace could not be committed. `item.actionFailed` comes with it."),
    "publishing.strayed": Signal(
        "The turn left work off the item's branch. The outcome of `publish` follows.",
        before=_SAVED,
    ),
    "verification.passed": Signal(
        "New or failing work has passed `workspace.verify`, or needs none. The outcome of `publish` follows.",
        facts=_FAILING,
        before=_SAVED,
    ),
    "readiness.saved": Signal("All that the last turn left is saved. The outcome of `publish` follows."),
    "publishing.baseMoved": Signal("The base of an open pull request has commits that `compare` has not seen."),
    "publishing.pushed": Signal("The remote has all the saved work.", facts=("pullRejected",)),
    "publishing.partlyPushed": Signal("One of the item's branches was pushed, and another could not be."),
    "publishing.barred": Signal("Work is on a branch that loop never pushes to. The remote has the rest."),
    "publishing.opened": Signal("The pushed work has a pull request."),
    "publishing.mergeable": Signal("The pushed work does not conflict with its base."),
    "publishing.delayed": Signal("An outage, a rate limit, a bad token, or a person's push in the same moment."),
    "publishing.declined": Signal("A refusal that no change to the files can mend, such as a lack of permission."),
    "posting.sent": Signal("The item's next post, label or change to its pull request went out."),
    "posting.delayed": Signal("It met an outage or a bad token, and did not arrive. It stalls until a rule moves it."),
    "posting.throttled": Signal("The forge answered that it came too quickly. It stalls likewise."),
    "posting.unsure": Signal(
        "It got no clear answer, and the thread does not show it. It stalls likewise.", facts=("listBehind",)
    ),
    "posting.refused": Signal("The forge refused it. It stalls likewise."),
    "dismissed": Signal("`loop dismiss`, to every machine that handles it."),
    "retry": Signal("`loop retry`, to every machine that handles it."),
    "freed": Signal("`loop attach` ended; to every machine that handles it."),
    "upgraded": Signal("Another version of loop opened the ledger; to every machine that handles it."),
    "peopleChanged": Signal("`routing.authorizedUsers` changed; to every machine that handles it."),
    "budgetChanged": Signal("`agent.dollarsPerDay` or `turnsPerHour` changed; to every machine that handles it."),
    "restarted": Signal("The daemon started; to every machine that handles it."),
}

FACTS = {
    "requireStart": Term("Commands are enabled and `routing.control.requireStartCommand` is on."),
    "closed": Term("The item is closed, deleted or transferred."),
    "labelled": Term("The item carries `routing.autoExecuteLabel`."),
    "spawnAlways": Term("`routing.spawnOnUnmatched` is `always`."),
    "spawnNever": Term("`routing.spawnOnUnmatched` is `never`."),
    "assignedToBot": Term("The bot is among the item's assignees: the login in `routing.mention`, else the token's."),
    "authorAuthorized": Term("An authorized person opened the item."),
    "closesIssue": Term("In `link.observed`: the pull request has a closing keyword for a watched issue."),
    "closesMissing": Term(
        "In `link.observed`: its closing keywords name only items that do not exist.", needs=("not closesIssue",)
    ),
    "vouched": Term("In `link.observed`: one of its new comments `vouches`.", needs=("closesIssue",)),
    "pullsOpen": Term("In `item.merged`: one of the item's linked pull requests is open."),
    "laterPull": Term("In `item.merged`: the item's newest linked pull request is not merged."),
    "remoteUnread": Term("In `turn.ready`: the git host could not be read, so the workspace has what it had before."),
    "pullRejected": Term(
        "In `publishing.pushed`: the item's newest linked pull request was closed unmerged.", lasts=True
    ),
    "newToWorker": Term(
        "In `turn.unready` and `turn.failed`: the item is on a worker that has no conversation of its."
    ),
    "workChanged": Term("In `turn.answered`: the workspace has changes that `publish` has not saved."),
    "ownWorkFails": Term("After `publish`: the last verification of the item's own branch failed."),
    "linkedWorkFails": Term("After `publish`: that of a person's linked pull request did."),
    "listBehind": Term("In `posting.unsure`: the item counts more comments than its thread lists."),
    "searchFailed": Term("In `item.actionFailed`: the action was `findPulls`."),
    "retractFailed": Term("In `item.actionFailed`: the action was `retract`.", needs=("not searchFailed",)),
    "authorized": Term("The comment's author is in `routing.authorizedUsers`, or is the operator.", True),
    "byItemAuthor": Term("The comment's author opened the item.", True),
    "mentioned": Term("The comment holds `routing.mention`, outside quotes and code.", True),
    "selfAuthored": Term("The comment carries loop's marker outside a quote.", True),
    "firstRead": Term(
        "The comment was there when its thread was first read, or the activity before a rule asked for its kind.", True
    ),
    "onLinkedPull": Term(
        "The comment is on a pull request that is linked to the item, or the setback on a person's.", True
    ),
    "recordedBefore": Term("In a first read: an imported record had given the item a command.", True, needs=_AT_FIRST),
    "importPlaced": Term(
        "In a first read: an imported record says which of the thread's comments were seen.", True, needs=_AT_FIRST
    ),
    "listedByImport": Term(
        "The comment is no newer than the newest one in an imported record.", True, needs=("importPlaced",)
    ),
    "givenUpByImport": Term("An imported record lists the comment as given up.", True, needs=("listedByImport",)),
    "undeliveredByImport": Term(
        "An imported record lists the comment as not yet delivered.", True, needs=("listedByImport",)
    ),
    "beforeRecovery": Term(
        "In a first read: the comment or command is older than `loop recover`.", True, needs=_AT_FIRST
    ),
    "answeredBefore": Term("A post of loop's that the ledger lacks shows that the comment was dealt with.", True),
    "afterClose": Term("The comment is on a thread that loop had already seen closed.", True),
    "repeatedPost": Term("The comment is a second copy of one of loop's own posts.", True, needs=("selfAuthored",)),
    "command": Term("The comment gives exactly one command. `command.NAME` says which.", True),
    "ownCommand": Term("The command is one of your own, and like no bundled one.", True, is_for_edits=True),
    "ambiguous": Term("The comment gives a command and names a different one too, or is `overlong`.", True),
    "overlong": Term("A keyword opens a line past the comment's first 2,000.", True),
    "hasText": Term("The command comes with further text.", True),
    "stale": Term("The comment is older than the recorded command.", True, is_stale),
    "fromTerminal": Term("The command came from the terminal, not the thread.", True),
    "checksFailed": Term("It is no comment, but a commit's failed checks.", True),
    "checksPassed": Term("It is no comment, but a commit's passed checks.", True),
    "furtherChecks": Term("Other checks of that commit had failed before these, which are no re-run.", True),
    "onOwnPull": Term("The comment is on the pull request from the item's own branch.", True, needs=("onLinkedPull",)),
    "setback": Term("It is no comment, but a conflict, a refused push or a failed verification.", True),
    "verifyFailed": Term("The setback is a failure of `workspace.verify`, so `publish` has saved nothing.", True),
    "pushRefused": Term("The setback is a refused push.", True),
    "activity": Term("It is no comment, but one of the activities below. Its author is who did it.", True),
    "activity.push": Term("Someone but loop pushed to the pull request.", True),
    "activity.edit": Term("A comment was edited. It has the new text, and that comment's author.", True),
    "activity.label": Term("A label was added.", True),
    "activity.unlabel": Term("A label was removed.", True),
    "activity.assign": Term("The item was assigned to someone.", True),
    "activity.unassign": Term("Someone is no longer assigned.", True),
    "activity.verdict": Term("A review approved the pull request, or asked for changes.", True),
    "activity.merge": Term("The pull request was merged.", True),
    "undone": Term("The same read shows a later change of that label or assignee.", True, needs=("activity",)),
    "toFork": Term("The push went to a fork.", True, needs=("activity.push",)),
    "assigneeIsBot": Term("The activity assigns or unassigns the bot.", True, needs=("activity",)),
}
