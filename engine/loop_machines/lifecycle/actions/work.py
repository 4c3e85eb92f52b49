"""Actions on workspaces, branches and pull requests, and on the operator's machine."""

from loop_machines.core.model import Verb
from loop_machines.lifecycle.actions.declaring import Act, action
from loop_machines.lifecycle.inputs import PUBLISHING_OUTCOMES
from loop_machines.lifecycle.jobs import Compare, FindPulls, Publish, Push, Release, RunCommand, WriteOff

FOLLOW_CHECKS = "followChecks"
PASS_AFTER = "passAfter"
PASS_WITHOUT_CHECKS = "passWithoutChecks"
USE_BRANCH = "useBranch"


def publishing_step(name: str, lane: str, means: str) -> Verb:
    return Verb(means, answers=tuple(f"publishing.{outcome}" for outcome in PUBLISHING_OUTCOMES[name]), lane=lane)


@action(
    "publish",
    publishing_step(
        "publish",
        Publish.lane,
        "Commits changed files, runs `workspace.verify` on them, and saves the item's branch for publishing.",
    ),
)
def publish(act: Act) -> None:
    own = act.draft.own
    has_command = own.worker_verifies if own.worker else bool(act.draft.policy.config.workspace.verify)
    act.draft.jobs.append(Publish(own.subject, own.commit_message, has_command=has_command))


@action(
    "publishUnverified",
    publishing_step(
        "publish", Publish.lane, "Saves for publishing the work that has just failed `workspace.verify`."
    )._replace(goes_ahead=True),
)
def publish_unverified(act: Act) -> None:
    act.draft.jobs.append(Publish(act.draft.own.subject, verifies=False))


@action(
    "push",
    publishing_step("push", Push.lane, "Joins the saved work to what people pushed, and pushes it, never by force."),
)
def push(act: Act) -> None:
    act.draft.jobs.append(Push())


@action("writeOff", Verb("Stops trying to push work whose branch is `barred`. It stays in the clone."))
def write_off(act: Act) -> None:
    act.draft.jobs.append(WriteOff())


@action("compare", publishing_step("compare", Compare.lane, "Finds whether the pushed work conflicts with its base."))
def compare(act: Act) -> None:
    act.draft.jobs.append(Compare())


@action("fetchAndCompare", publishing_step("compare", Compare.lane, "As `compare`, but first asks git for the base."))
def fetch_and_compare(act: Act) -> None:
    act.draft.jobs.append(Compare(fetches=True))


@action("mergeBase", Verb("The turn that takes the comment in hand begins with a merge of the base.", per_member=True))
def merge_base(act: Act) -> None:
    own, comment = act.draft.own, act.comment
    still_waiting = [each.key for each in act.draft.waiting() if each.key in own.merge_for]
    own.merge_for = (*still_waiting, *([comment.key] if comment else []))


@action("release", Verb("Saves the work on the item's branch, then removes the workspace."))
def release(act: Act) -> None:
    act.draft.jobs.append(Release())


@action("link", Verb("Records that the pull request belongs to the issue."))
def link(act: Act) -> None:
    act.draft.own.parent = act.occasion.issue


@action("findPulls", Verb("Raises `link.adopted` for each open pull request from the issue's own branches."))
def find_pulls(act: Act) -> None:
    act.draft.jobs.append(FindPulls())


@action(FOLLOW_CHECKS, Verb("Answers `checks.polled`: the pull request's checks are to be read."))
def follow_checks(act: Act) -> None:
    """`questions.patience_for_checks` looks for it."""


@action(PASS_AFTER, Verb("With `followChecks`: checks pass only once they have not changed for this long.", "duration"))
def pass_after(act: Act) -> None:
    """Likewise."""


@action(
    PASS_WITHOUT_CHECKS,
    Verb("With `followChecks`: after `awaitChecks`, a commit that has no checks for this long passes.", "duration"),
)
def pass_without_checks(act: Act) -> None:
    """Likewise."""


@action(USE_BRANCH, Verb("Answers `link.placed`: the pull request's own branch, not the issue's."))
def use_branch(act: Act) -> None:
    """`questions.subject_of` looks for it."""


@action(
    "run",
    Verb(
        "Runs this fixed argv beside `loop.yaml`, with `LOOP_WORK_ITEM` set, for up to a minute. An item's machine "
        "that handles `runSucceeded` and `runFailed` is told which.",
        "argv",
    ),
)
def run(act: Act) -> None:
    answers = act.draft.program.vocabulary.actions[act.effect.action.verb].answers
    act.draft.jobs.append(RunCommand(list(act.argument), answers[0].partition(".")[0] if answers else ""))
