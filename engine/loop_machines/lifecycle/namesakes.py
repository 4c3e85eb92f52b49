"""Names that were free in 0.1.0 and are loop's now. A user's own of such a name moves aside, in files and ledger."""

from collections.abc import Container

SUFFIX = "_own"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def moved_aside(name: str, taken: Container[str]) -> str:
    return name + SUFFIX if name in taken else name


MACHINES = frozenset({"posting", "publishing", "readiness", "verification"})
_FLAGS = _names(
    "deferred lagging leftConflicting linkedPullFails markedReady overtaken ownPullFails recalled tidied unposted"
)
_COUNTERS = {"faults", "looks", "mends", "outages", "repairs"}
_DEFINITIONS = {"forLoop", "oneWordStarts", "vouches"}
_FACTS = _names("""
    activity afterClose answeredBefore assignedToBot assigneeIsBot beforeRecovery firstRead furtherChecks
    givenUpByImport importPlaced labelled laterPull listBehind listedByImport mentioned newToWorker onLinkedPull
    onOwnPull overlong ownCommand pullRejected pullsOpen pushRefused recordedBefore remoteUnread repeatedPost
    retractFailed searchFailed setback spawnAlways spawnNever toFork undeliveredByImport undone verdict
    verifyFailed workChanged linkedWorkFails ownWorkFails
""")
_MEMORIES = {"consulting", "done", "green", "postStalled", "revoked", "unlanded", "unpushed", "unverified"}

CELLS = MACHINES | _FLAGS | _COUNTERS | _DEFINITIONS | _FACTS  # that no machine, flag or counter can have
OBSERVATIONS = CELLS | _MEMORIES  # that no fact or memory can have
STATES = frozenset({"comment.letGo", "turn.overspent"})
EVENTS = _names("""
    checks.polled comment.withdrawn delivery.answeredBefore delivery.authorRemoved delivery.elsewhere
    delivery.unaffordable delivery.withdraw item.assigned item.behind item.commentEdited item.edited
    item.hampered item.labeled item.merged item.pullMerged item.pushed item.removed item.reviewed
    item.unassigned item.unlabeled item.workerDrained item.workerLost link.placed turn.lapse
    turn.outdated turn.overspent turn.spent
""")
EVENTS_OF_ANY_MACHINE = frozenset({"budgetChanged", "dismissed", "peopleChanged", "runFailed", "runSucceeded"})
PROMPTS = frozenset({"checkout"})
NOTICES = _names("""
    barred conflicting hampered overlong overspent pull-body pull-warning push-refused status-comment strayed
    unpublished verification-failed verification-passed worker-drained worker-lost
""")
