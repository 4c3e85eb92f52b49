"""Worktrees on a worker. They differ from the daemon's own in who surveys the remote, and who keeps the standing."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.remote import bundles
from loop_machines.adapters.remote.messages import CheckOut, Tenancy, WorkspaceErrand
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.branch import Branch, Host, Survey
from loop_machines.adapters.workspaces.locking import writing
from loop_machines.adapters.workspaces.mirror import Mirror
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.adapters.workspaces.worktree import Worktree
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.ports.workspace import Workspace
from loop_machines.rulebook.config_file import is_loopback
from loop_machines.worker.journal import Journal


def _only_the_daemon(*_: object) -> NoReturn:
    raise Failure("a worker asks the forge nothing, and pushes nothing")


_NO_FORGE = Host(_only_the_daemon, _only_the_daemon, _only_the_daemon, _only_the_daemon)


def require_repository(config: Config, repo: str) -> None:
    if repo not in config.repositories:
        raise Failure(f"{repo} is not among its worker's repositories", "its worker no longer takes this repository")


def remote_of(config: Config, repo: str, named: str = "") -> Remote:
    """The worker's own config says where that is. Only a GitHub on loopback may have `named` another place there."""
    address, forge = urlsplit(named), urlsplit(config.site.api_url)
    is_beside = address.scheme == "file" or (address.scheme == "http" and is_loopback(address.hostname or ""))
    if is_beside and config.forge == "github" and is_loopback(forge.hostname or ""):
        url = named
    else:
        url = f"{config.gitea.url or f'{forge.scheme}://{config.host}'}/{repo}.git"
    token = os.environ.get(config.site.token_env, "").strip()
    return Remote(url, (lambda: token) if token else None)


class GuestBranch(Branch):
    """For one errand."""

    def __init__(self, config: Config, secrets: Secrets, errand: WorkspaceErrand, tenancy: Tenancy, desk: Path) -> None:
        super().__init__(errand.item, Layout(config.root, errand.home), secrets, _NO_FORGE, config.workspace)
        self.config, self.errand, self.tenancy, self.desk = config, errand, tenancy, desk
        self.standing = self.journal = Journal(self.clone, errand.item.ref.number, tenancy.standing)

    @property
    def author(self) -> Author:
        return self.tenancy.author

    def survey(self, cancelled: Callable[[], bool] = lambda: False) -> Survey:
        """With the commits that the daemon saw, so that it has all that the work builds on."""
        assert isinstance(self.errand, CheckOut)
        sighting, fault = self.errand.sighting, self.errand.fault
        if not sighting:
            raise fault.failure() if fault else Failure("the errand has no sighting")
        origin, commits = sighting.origin, {sighting.tip, sighting.base} - {""}
        mirror = Mirror(
            replace(self.mirrored, cancelled=cancelled), remote_of(self.config, self.item.ref.repo, origin.url)
        )
        is_current = mirror.digest() == sighting.refs
        if not is_current:
            mirror.refresh()
        if origin.fork:
            mirror.fetch(origin.head, origin.head)
        if (origin.fork or not is_current) and set(bundles.present_among(mirror.git, list(commits))) != commits:
            raise Unavailable("the remote was rewritten between two fetches", "the repository changed meanwhile")
        mirror.point_at(origin.default)
        if self.tenancy.work and not (self.tenancy.standing.heard or self.journal.unheard):
            bundles.unbundle(self, self.tenancy.work, self.desk)
        standing = self.journal.upon(sighting.standing)
        return Survey(origin, mirror, standing, sighting.tip, sighting.base, sighting.default)


class GuestWorktree(Worktree):
    def commit(self, message: str = "") -> list[str]:
        strays = super().commit(message)
        standing = self.standing.read()
        if standing.is_withheld and not standing.unfinished:
            self._fold_withheld()
        return strays

    def _fold_withheld(self) -> None:
        """A secret that the agent has removed is still in its history, so what has not left becomes one commit."""
        assert isinstance(self.branch, GuestBranch)
        git, ref, standing = self.git, f"refs/heads/{self.local}", self.standing.read()
        work = git.commit_of(ref)
        outside = [self.branch.journal.told.saved, standing.pushed, f"refs/remotes/origin/{standing.base}"]
        taken = [commit for other in outside if other and (commit := git.merge_base(work, other))]
        independent = git("merge-base", "--independent", *taken).split() if taken else []
        parents = [commit for commit in dict.fromkeys(taken) if commit in independent]
        if work not in parents:
            git("update-ref", ref, self.branch.author.commit(git, git.tree_of(work), self.branch.message, *parents))


class GuestWorktrees(Worktrees):
    worktree_kind = GuestWorktree

    def __init__(self, branch: GuestBranch) -> None:
        super().__init__(branch.config, branch.clone.secrets, _NO_FORGE)
        self.branch = branch

    def _branch(self, workspace: Workspace) -> Branch:
        return self.branch

    def _take_back(self, branch: Branch) -> None:
        """It is this worker's own."""

    def is_set_up(self, workspace: Workspace) -> bool:
        return self._worktree(workspace).is_ready

    def adopt(self, workspace: Workspace) -> None:
        """The item has been elsewhere since any worktree here was made, so that is set aside."""
        branch, layout = self.branch, self.branch.layout
        branch.provide()
        self._worktree(workspace).mark.unlink(missing_ok=True)
        for folder in (layout.workspace, layout.git_dir):
            self.shelves.keep_whole(folder, layout.home)
        with writing(branch.clone) as clone:
            clone("update-ref", "-d", branch.saved_ref)
        branch.journal.adopt()
