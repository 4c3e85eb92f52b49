"""Workspaces on workers. The daemon keeps each branch's standing and saved work, and alone pushes."""

import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from loop_machines.adapters.remote import bundles, messages
from loop_machines.adapters.remote.line import Line
from loop_machines.adapters.remote.messages import Change, Fault, Sighting, Tenancy, WorkspaceAnswer, WorkspaceErrand
from loop_machines.adapters.remote.parcels import Files
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.branch import Branch, Host, Survey
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.adapters.workspaces.standing import Standing, saved_between
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.record import LOCAL, Place
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.ports.workers import OutOfReach
from loop_machines.ports.workspace import Saved, Workspace

Lines = Callable[[Place], Line]
_LEFT_BEHIND = "whatever was not saved when its machine was lost. Redo what this workspace lacks"
# What a worktree changes. The rest, such as the branch that is pushed to, is not a worker's to say.
_COMMITS = frozenset(
    {"saved", "settled", "pushed", "shared", "landed", "squashed", "tainted", "vouched"}
    | {"merging", "merging_from", "merging_drops"}
)
_NOTES = frozenset({"local", "unfinished", "unsaved", "is_verifying", "is_failing", "strays", "left_out", "warnings"})


def _ask(
    line: Line,
    errand: WorkspaceErrand,
    desk: Path,
    files: Files | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> WorkspaceAnswer:
    try:
        return line.ask(f"{errand.home}/workspace", errand, WorkspaceAnswer, desk, files, cancelled)
    except OutOfReach:
        if not cancelled():
            raise
    with suppress(OutOfReach):
        line.ask(f"{errand.home}/workspace", messages.CallOff(errand.home), messages.Done, desk)
    raise Failure("it was called off")


def _checked(answer: WorkspaceAnswer) -> WorkspaceAnswer:
    if answer.fault:
        raise answer.fault.failure()
    return answer


def _outline(item: Item, secrets: Secrets) -> Item:
    """All that a checkout needs of it."""
    return Item(item.ref, title=secrets.redact(item.title), closed=item.closed, pull=item.pull)


class RemoteDirectories(Directories):
    def __init__(self, config: Config, secrets: Secrets, lines: Lines) -> None:
        super().__init__(config, secrets)
        self.lines = lines

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None:
        line = self.lines(workspace.worker)
        with line.desk() as desk:
            errand = messages.SetUp(item=_outline(workspace.item, self.secrets), home=workspace.home)
            _checked(_ask(line, errand, desk, cancelled=cancelled))

    def release(self, workspace: Workspace) -> None:
        super().release(workspace)
        if workspace.worker:
            line = self.lines(workspace.worker)
            with line.desk() as desk:
                errand = messages.Release(item=_outline(workspace.item, self.secrets), home=workspace.home)
                _checked(_ask(line, errand, desk))


class RemoteWorktrees(Worktrees):
    """A workspace from before there were workers is here until its next turn."""

    def __init__(self, config: Config, secrets: Secrets, host: Host, lines: Lines) -> None:
        super().__init__(config, secrets, host)
        self.lines = lines

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        branch, line = self._branch(workspace), self.lines(workspace.worker)
        line.present()
        branch.provide()
        if not self._is_held(workspace) or self._worktree(workspace).was_used:
            self._begin_tenancy(workspace, line.name)
        answer = self._check_out_there(workspace, merge_base, cancelled)
        if answer.is_stranger:  # its folder was deleted
            self._begin_tenancy(workspace, line.name, is_lost=True)
            answer = self._check_out_there(workspace, merge_base, cancelled)
        branch.standing.change(is_set_up=answer.is_set_up)
        return answer.checked_out

    def _begin_tenancy(self, workspace: Workspace, worker: str, is_lost: bool = False) -> None:
        """Whoever has the workspace hands over all its work first, if they can."""
        standing = self._branch(workspace).standing
        if self._worktree(workspace).was_used:
            super().release(workspace)
        elif (holder := standing.read().holder) and not is_lost:
            with suppress(OutOfReach, Failure):
                self.release(workspace._replace(worker=holder))
            is_lost = bool(standing.read().holder)
        left_out = [_LEFT_BEHIND] if is_lost and standing.read().heard else standing.read().left_out
        standing.change(holder=worker, tenancy=uuid.uuid4().hex, heard=0, is_withheld=False, left_out=left_out)

    def _check_out_there(self, workspace: Workspace, merges: bool, cancelled: Callable[[], bool]) -> WorkspaceAnswer:
        branch = self._branch(workspace)
        try:
            survey = branch.survey(cancelled)
        except Failure as failure:  # a workspace that is there can do without
            fault = Fault.of(failure, self.secrets.redact)
            errand = messages.CheckOut(merges, None, fault, **self._about(workspace))
            answer = self._exchange(workspace, errand, cancelled=cancelled)
            if answer.fault:
                raise
            return answer
        refs = survey.mirror.digest()
        sighting = Sighting(survey.origin, survey.standing, survey.tip, survey.base, survey.default, refs)
        errand = messages.CheckOut(merges, sighting, None, **self._about(workspace, survey.tip, survey.base))
        with self.lines(workspace.worker).desk() as desk:
            return _checked(self._exchange(workspace, errand, _for_newcomer(branch, survey, desk), cancelled))

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None:
        if not self._branch(workspace).standing.read().is_set_up:
            _checked(self._exchange(workspace, messages.SetUp(**self._about(workspace)), cancelled=cancelled))

    def has_unsaved(self, workspace: Workspace) -> bool:
        if workspace.worker == LOCAL:
            return super().has_unsaved(workspace)
        if not self._is_held(workspace):
            return False
        return _checked(self._exchange(workspace, messages.Inspect(**self._about(workspace)))).has_unsaved

    def save(self, workspace: Workspace, message: str) -> Saved:
        if workspace.worker == LOCAL:
            return super().save(workspace, message)
        return self._save_there(workspace, message, verifies=True)

    def save_unverified(self, workspace: Workspace) -> Saved:
        if workspace.worker == LOCAL:
            return super().save_unverified(workspace)
        return self._save_there(workspace, "", verifies=False)

    def _save_there(self, workspace: Workspace, message: str, verifies: bool) -> Saved:
        """Judged here, since the worker may have saved it for an errand whose answer was lost."""
        if not self._is_held(workspace):
            return Saved()
        standing = self._branch(workspace).standing
        before = standing.read()
        errand = messages.Save(self.secrets.redact(message), verifies, **self._about(workspace))
        if _checked(self._exchange(workspace, errand)).is_stranger:
            raise Failure(f"the worker {workspace.worker} no longer has the workspace", "its workspace was deleted")
        return saved_between(before, standing.read())

    def release(self, workspace: Workspace) -> None:
        if workspace.worker == LOCAL:
            super().release(workspace)
        elif self._is_held(workspace):
            _checked(self._exchange(workspace, messages.Release(**self._about(workspace))))
            self._branch(workspace).standing.change(holder="", is_withheld=False)

    def _is_held(self, workspace: Workspace) -> bool:
        return bool(workspace.worker) and self._branch(workspace).standing.read().holder == workspace.worker

    def _about(self, workspace: Workspace, *seen: str) -> dict[str, Any]:
        """The fields that every errand has."""
        branch = self._branch(workspace)
        standing, author = branch.standing.read(), branch.author
        if not author.identity:
            author = replace(author, identity="{} <{}>".format(*branch.clone.identity().values()))
        work = branch.clone.commit_of(branch.saved_ref)
        tenancy = Tenancy(standing, author, work, list(filter(None, [work, standing.saved, standing.pushed, *seen])))
        return {"item": _outline(workspace.item, self.secrets), "home": workspace.home, "tenancy": tenancy}

    def _exchange(
        self,
        workspace: Workspace,
        errand: WorkspaceErrand,
        files: Files | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> WorkspaceAnswer:
        """Even a failure brings what the worker has stored and changed."""
        branch, line = self._branch(workspace), self.lines(workspace.worker)
        with line.desk() as desk:
            answer = _ask(line, errand, desk, files, cancelled)
            if answer.work:
                bundles.unbundle(branch, answer.work, desk)
        for change in answer.changes:
            _check(change)
        branch.standing.rewrite(lambda standing: _after(standing, answer))
        return answer


def _for_newcomer(branch: Branch, survey: Survey, desk: Path) -> Files:
    """A worker that is new to the item gets the work that the remote lacks."""
    standing = branch.standing.read()
    work = "" if standing.heard else branch.clone.commit_of(branch.saved_ref)
    if not work:
        return {}
    commits = bundles.present_among(branch.clone, [work, standing.saved, standing.shared, standing.landed])
    return bundles.bundle(branch, commits, list(filter(None, [survey.tip, survey.base])), desk)


def _check(change: Change) -> None:
    for name, value in change.fields.items():
        is_commit = name in _COMMITS and re.fullmatch(r"([0-9a-f]{40})?", str(value))
        if not (is_commit or name in _NOTES):
            raise Failure(f"its worker tried to change {name!r}, which is not a worker's to say")


def _after(standing: Standing, answer: WorkspaceAnswer) -> Standing:
    for change in answer.changes:
        if change.number > standing.heard:
            standing = replace(standing.changed(change.if_still, change.fields), heard=change.number)
    return msgspec.convert(msgspec.to_builtins(replace(standing, is_withheld=answer.is_withheld)), Standing)
