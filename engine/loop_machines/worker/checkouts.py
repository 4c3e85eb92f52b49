"""Answers an errand about a workspace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import assert_never

from loop_machines.adapters.remote import bundles, messages
from loop_machines.adapters.remote.messages import Fault, Tenancy, WorkspaceAnswer, WorkspaceErrand
from loop_machines.adapters.remote.parcels import Files
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.adapters.workspaces.screening import holds_secret
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, file_errors_as_failures
from loop_machines.ports.workspace import Workspace
from loop_machines.worker.worktrees import GuestBranch, GuestWorktrees, require_repository


class CheckoutErrand:
    def __init__(self, config: Config, secrets: Secrets, errand: WorkspaceErrand, desk: Path) -> None:
        self.config, self.secrets, self.errand, self.desk = config, secrets, errand, desk
        self.workspace, self.answer = Workspace(errand.item, errand.home), WorkspaceAnswer()
        self.files: Files = {}

    def run(self, cancelled: Callable[[], bool]) -> None:
        """Leaves `answer` and its `files`."""
        with self._noting_faults():
            if isinstance(self.errand, messages.CheckOut | messages.SetUp):
                require_repository(self.config, self.errand.item.ref.repo)
            if self.errand.tenancy:
                self._in_worktree(self.errand.tenancy, cancelled)
            else:
                self._perform(Directories(self.config, self.secrets), cancelled)

    def _in_worktree(self, tenancy: Tenancy, cancelled: Callable[[], bool]) -> None:
        branch = GuestBranch(self.config, self.secrets, self.errand, tenancy, self.desk)
        worktrees = GuestWorktrees(branch)
        if branch.journal.is_stranger:
            if tenancy.standing.heard or not isinstance(self.errand, messages.CheckOut):
                self.answer.is_stranger = True
                return
            worktrees.adopt(self.workspace)
        with self._noting_faults():  # work that fails its verification is sent too
            self._perform(worktrees, cancelled)
        self.answer.is_set_up = worktrees.is_set_up(self.workspace)
        self._add_work(branch)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            with file_errors_as_failures():
                yield
        except Failure as failure:
            self.answer.fault = Fault.of(failure, self.secrets.redact)

    def _perform(self, workspaces: Directories, cancelled: Callable[[], bool]) -> None:
        workspace = self.workspace
        match errand := self.errand:
            case messages.CheckOut():
                self.answer.checked_out = workspaces.check_out(workspace, errand.merges_base, cancelled)
            case messages.SetUp():
                workspaces.set_up(workspace, cancelled)
            case messages.Inspect():
                self.answer.has_unsaved = workspaces.has_unsaved(workspace)
            case messages.Save():
                if errand.verifies:
                    workspaces.save(workspace, errand.message)
                else:
                    workspaces.save_unverified(workspace)
            case messages.Release():
                workspaces.release(workspace)
            case _:
                assert_never(errand)

    def _add_work(self, branch: GuestBranch) -> None:
        """The daemon cannot know this machine's secrets, so they are looked for before anything leaves it."""
        clone, standing, known = branch.clone, branch.standing.read(), branch.tenancy.known
        work = clone.commit_of(branch.saved_ref)
        new = [commit for commit in dict.fromkeys([work, standing.saved]) if commit and commit not in known]
        if new:
            known = bundles.present_among(clone, known)
            public = [*known, *filter(None, [branch.mirrored_base()])]
            if holds_secret(clone, new, public, bundles.own_content(clone, new, public)):
                self.answer.is_withheld = True
                return
            self.files = bundles.bundle(branch, new, known, self.desk)
        self.answer.work = work if work != branch.tenancy.work else ""
        self.answer.changes = branch.journal.unheard
