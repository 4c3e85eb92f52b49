"""Actions on the pull request from an issue's own branch."""

from loop_machines.core.model import Verb
from loop_machines.lifecycle import names
from loop_machines.lifecycle.actions.declaring import Act, action
from loop_machines.lifecycle.actions.posts import notice
from loop_machines.lifecycle.actions.work import publishing_step
from loop_machines.lifecycle.describing import closing_only, note_new_pull
from loop_machines.lifecycle.jobs import AwaitChecks, Describe, OpenPull, PullText, SetDraft
from loop_machines.lifecycle.status import checksum


@action(
    "openPull", publishing_step("openPull", OpenPull.lane, "Opens a draft pull request for pushed work that has none.")
)
def open_pull(act: Act) -> None:
    note_new_pull(act.draft.record)
    text = _text(act)
    if not act.draft.record.open_pull:
        act.draft.own.described = _checksum(text)
    act.draft.jobs.append(OpenPull(text))


@action(
    "describe", Verb("Brings the title and body of the item's pull request up to date, unless a person edited them.")
)
def describe(act: Act) -> None:
    own = act.draft.own
    text = _text(act) if act.draft.record.open_pull else None
    if text and _checksum(text) != own.described:
        own.described = _checksum(text)
        act.draft.jobs.append(Describe(own.pull, text))


@action(
    "awaitChecks",
    Verb("Has the checks of the session's open pull requests read and judged anew."),
)
def await_checks(act: Act) -> None:
    pulls = [entry.item for entry in act.draft.record.entries if entry.item.pull and not entry.item.closed]
    act.draft.jobs += [AwaitChecks(pull.ref.number) for pull in pulls]


@action("markReady", Verb("Marks the item's pull request as ready for review."))
def mark_ready(act: Act) -> None:
    _set_draft(act, False)


@action("markDraft", Verb("Makes the item's pull request a draft again."))
def mark_draft(act: Act) -> None:
    _set_draft(act, True)


def _set_draft(act: Act, is_draft: bool) -> None:
    if act.draft.record.open_pull:
        act.draft.jobs.append(SetDraft(act.draft.own.pull, is_draft))


def _text(act: Act) -> PullText:
    """The keyword comes first, where no unclosed fence can swallow it."""
    own, said = act.draft.own, act.draft.own.description
    body = notice(act, names.PULL_NOTICE, description={"body": said.body, "updates": said.updates})
    title = closing_only(own.ref, said.title or own.as_pinned.title)
    warning = notice(act, names.WARNING_NOTICE)
    return PullText(title, f"Closes #{own.ref.number}\n\n{closing_only(own.ref, body)}", warning)


def _checksum(text: PullText) -> int:
    return checksum(f"{text.title}\n{text.body}\n{text.warning}")
