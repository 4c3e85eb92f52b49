"""Workspaces on workers. The daemon keeps each branch's standing and saved work, and alone pushes."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from loop_machines.adapters.remote import bundles, messages
from loop_machines.adapters.remote.line import Line
from loop_machines.adapters.remote.messages import Fault, Sighting, Tenancy, WorkspaceAnswer, WorkspaceErrand
from loop_machines.adapters.remote.parcels import Files
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.branch import Branch, Host, Survey
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.adapters.workspaces.locking import writing
from loop_machines.adapters.workspaces.screening import holds_secret
from loop_machines.adapters.workspaces.standing import Standing, saved_between
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.record import LOCAL, Place
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.ports.workers import OutOfReach, Presence
from loop_machines.ports.workspace import Saved, Workspace

Lines = Callable[[Place], Line]
_LEFT_BEHIND = "whatever had to stay on the machine that you worked on before. Redo what this workspace lacks"
# What a worktree changes. The rest, such as the branch that is pushed to, is not a worker's to say.
_WORKTREES_OWN = frozenset(
    {"saved", "settled", "pushed", "shared", "landed", "squashed", "tainted", "vouched", "local"}
    | {"merging", "merging_from", "merging_drops", "unfinished", "unsaved", "is_verifying", "is_failing"}
    | {"strays", "left_out", "warnings"}
)


def _ask(
    line: Line,
    errand: WorkspaceErrand,
    desk: Path,
    files: Files | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> WorkspaceAnswer:
    try:
        answer = line.ask(f"{errand.home}/workspace", errand, WorkspaceAnswer, desk, files, cancelled)
        answer.fault = answer.fault and answer.fault.met_on(line.name)
        return answer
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
        worker = line.present()
        branch.provide()
        if not self._is_held(workspace):
            self._begin_tenancy(workspace, worker, is_whole=self._hand_over(workspace))
        elif not branch.standing.read().tenancy.startswith(worker.id):  # another machine has taken its name
            self._begin_tenancy(workspace, worker, is_whole=False)
        answer = self._check_out_there(workspace, merge_base, cancelled)
        if answer.is_stranger:  # its files were deleted, or are older than what it has sent
            self._begin_tenancy(workspace, worker, is_whole=False)
            answer = self._check_out_there(workspace, merge_base, cancelled)
        branch.standing.change(is_set_up=answer.is_set_up)
        return answer.checked_out

    def _hand_over(self, workspace: Workspace) -> bool:
        """Whoever has the workspace gives up all its work. False if they cannot."""
        standing = self._branch(workspace).standing.read()
        if self._worktree(workspace).was_used:
            super().release(workspace)
        elif standing.holder:
            try:
                self.release(workspace._replace(worker=standing.holder))
            except OutOfReach:
                if self.lines(standing.holder).presence() or not self.lines(workspace.worker).presence():
                    raise  # that worker is not gone, or the server is
                return False
            except Failure:
                return False
        return True

    def _begin_tenancy(self, workspace: Workspace, worker: Presence, is_whole: bool) -> None:
        branch = self._branch(workspace)
        before = branch.standing.read()
        is_whole = self._keep_back_secrets(branch) and (is_whole or not before.heard)
        branch.standing.change(
            holder=worker.name,
            tenancy=f"{worker.id} {uuid.uuid4().hex}",
            heard=0,
            is_withheld=False,
            left_out=before.left_out if is_whole else [_LEFT_BEHIND],
        )

    def _keep_back_secrets(self, branch: Branch) -> bool:
        """False if the work holds one of the daemon's. It then stays in the clone, and the worker begins without it."""
        clone, standing = branch.clone, branch.standing.read()
        commits = _work_of(branch)
        if not commits:
            return True
        public = bundles.present_among(clone, [standing.pushed, branch.mirrored_base()])
        if not holds_secret(clone, commits, public, bundles.own_content(clone, commits, public)):
            return True
        with writing(clone) as locked:
            locked("update-ref", f"refs/items/{branch.item.ref.number}/kept/{commits[0][:12]}/withheld", commits[0])
            locked("update-ref", "-d", branch.saved_ref)
        pushed = standing.pushed
        branch.standing.change(saved=pushed, settled=pushed, shared=pushed, tainted="")
        return False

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
            answer = _checked(self._exchange(workspace, messages.Release(**self._about(workspace))))
            self._branch(workspace).standing.change(holder="", is_withheld=False)
            if answer.is_withheld:
                message = f"its last work holds a secret, and stays in the clone on the worker {workspace.worker}"
                raise Failure(message, "its last work holds a secret, and so stays on the machine that made it")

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
        if foreign := {name for change in answer.changes for name in change.fields} - _WORKTREES_OWN:
            raise Failure(f"its worker tried to change {min(foreign)!r}, which is not a worker's to say")
        branch.standing.rewrite(lambda standing: _after(standing, answer))
        return answer


def _work_of(branch: Branch) -> list[str]:
    """The item's branch, and then the commits that its standing needs. None if it has no branch here."""
    work, standing = branch.clone.commit_of(branch.saved_ref), branch.standing.read()
    return bundles.present_among(branch.clone, [work, standing.saved, standing.shared, standing.landed]) if work else []


def _for_newcomer(branch: Branch, survey: Survey, desk: Path) -> Files:
    """A worker that is new to the item gets the work that the remote lacks."""
    commits = [] if branch.standing.read().heard else _work_of(branch)
    return bundles.bundle(branch, commits, list(filter(None, [survey.tip, survey.base])), desk) if commits else {}


def _after(standing: Standing, answer: WorkspaceAnswer) -> Standing:
    for change in answer.changes:
        if change.number > standing.heard:
            standing = replace(standing.changed(change.if_still, change.fields), heard=change.number)
    return msgspec.convert(msgspec.to_builtins(replace(standing, is_withheld=answer.is_withheld)), Standing)
