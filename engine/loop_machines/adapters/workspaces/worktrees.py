"""`workspace.kind: worktree`.

Each repository has a mirror, which is what the remote holds, and a clone, which holds saved work and pushes it. Only
there does git have the token. An item's worktree hangs off a small repository that borrows from the mirror.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import setting_up, submodules, verifying
from loop_machines.adapters.workspaces.branch import Branch, Host, Survey
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.adapters.workspaces.files import overwrite, remove, text_of
from loop_machines.adapters.workspaces.mirror import Mirror
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.adapters.workspaces.unpublished import worth_keeping
from loop_machines.adapters.workspaces.worktree import CHECKED_OUT, READY, Worktree
from loop_machines.lifecycle.branches import beside_a_persons, own_name, round_of
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, Limited, Setback, Unavailable
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.ports.forge import Origin
from loop_machines.ports.workspace import Saved, Workspace

_PULL_TEMPLATE = re.compile(r"pull_request_template(\.md|\.txt)?", re.I)
_NO_LFS = "its Git LFS files are only pointers, since git-lfs is not installed on the operator's machine"
_GONE_UNVERIFIED = "its workspace was deleted before the work could be verified"
_LFS_FAILED = "some of its Git LFS files are only pointers, since their content could not be fetched"


class Worktrees(Directories):
    worktree_kind = Worktree

    def __init__(self, config: Config, secrets: Secrets, host: Host) -> None:
        super().__init__(config, secrets)
        self.host = host

    def _branch(self, workspace: Workspace) -> Branch:
        return Branch(workspace.item, Layout(self.root, workspace.home), self.secrets, self.host, self.config.workspace)

    def _worktree(self, workspace: Workspace) -> Worktree:
        kinds = {agent.kind for agent in (self.config.agent, *self.config.agents.values())}
        return self.worktree_kind(self._branch(workspace), has_placeholders="claude" in kinds)

    def owns(self, issue: Workspace, branch: str) -> bool:
        own = self._branch(issue)
        stem = own.stem(own.standing.read())
        return any(round_of(branch, each) for each in (stem, beside_a_persons(stem))) or super().owns(issue, branch)

    def is_separate(self, issue: Workspace, pull: Item) -> bool:
        origin = self.host.origin(pull, own_name(pull))
        return origin.fork or not self.owns(issue, origin.branch)

    def check_out(self, workspace: Workspace, merge_base: bool, cancelled: Callable[[], bool]) -> CheckedOut:
        worktree = self._worktree(workspace)
        worktree.branch.provide()
        self._take_back(worktree.branch)
        try:
            survey = worktree.branch.survey(cancelled)
        except Failure as failure:
            if not worktree.is_ready:
                raise
            with worktree.held():  # the agent can work without news of the remote
                causes = [] if isinstance(failure, Unavailable) else [failure.cause]
                return _checked_out(worktree, causes)._replace(is_stale=True)
        is_new = not worktree.is_ready
        warnings = list(_fetch_lfs(survey, is_new))
        if is_new:
            self._clear_away(worktree, cancelled)
        with worktree.held():
            worktree.checkout.fetch()
            _name_remote_branches(worktree, survey)
            if is_new:
                overwrite(worktree.mark, CHECKED_OUT)
                worktree.create(survey)
            try:
                worktree.follow(survey, merge_base)
            except Failure as failure:  # the agent may be the one who can mend it
                if is_new:
                    raise
                warnings.append(f"it could not be brought level with the remote, since {failure.cause}")
            vouched = list(filter(None, [survey.base, worktree.standing.read().vouched]))
            warnings += submodules.check_out_all(worktree.checkout, survey.mirror, vouched)
            checked_out = _checked_out(worktree, warnings)
        if is_new and (survey.origin.fork or not self.config.workspace.setup):
            overwrite(worktree.mark, READY)
        return checked_out

    def _take_back(self, branch: Branch) -> None:
        """From a worker, whose worktree is out of date from now on."""
        if branch.standing.read().tenancy:
            branch.standing.change(holder="", tenancy="", is_withheld=False)

    def _clear_away(self, worktree: Worktree, cancelled: Callable[[], bool]) -> None:
        """The repository stays, so that its commits outlive a worktree that was deleted."""
        layout = worktree.layout
        with setting_up.alone(self.config, layout, cancelled):
            if text_of(worktree.mark) == CHECKED_OUT:
                remove(layout.workspace)  # no agent has been there, so it holds only what a failed set-up left
            self.shelves.keep_whole(layout.workspace, layout.home)
            worktree.handover.forget()

    def set_up(self, workspace: Workspace, cancelled: Callable[[], bool]) -> None:
        worktree = self._worktree(workspace)
        if not worktree.is_ready:
            with setting_up.alone(self.config, worktree.layout, cancelled) as lock:
                setting_up.run(self.config, self.secrets, workspace.item.ref, worktree.layout, lock, cancelled)
            worktree.handover.remember()
            with worktree.held():
                worktree.handover.disown_leftovers()
            overwrite(worktree.mark, READY)

    def has_unsaved(self, workspace: Workspace) -> bool:
        worktree = self._worktree(workspace)
        if not worktree.is_ready:
            return False
        with worktree.held():
            return worktree.has_unsaved()

    def save(self, workspace: Workspace, message: str) -> Saved:
        worktree = self._worktree(workspace)
        if not worktree.is_ready:
            if self._save_without_files(worktree):
                raise Failure(f"{worktree.layout.workspace} is gone; a comment makes it again", _GONE_UNVERIFIED)
            return Saved()
        try:
            with worktree.held():
                verifying.tidy(worktree, self.shelves)
                has_changed, standing = worktree.commit_unsaved(message), worktree.standing.read()
                if not ((has_changed or standing.is_failing) and self.config.workspace.verify) or standing.barred:
                    return worktree.save()
                if standing.unfinished:  # the push reports that, and the merge must stay as it is
                    return Saved()
                worktree.store()
                worktree.standing.change(is_verifying=True, is_failing=True, unsaved="")
            return self._verify(worktree)
        except Setback:
            raise
        except Failure as failure:
            worktree.standing.change(unsaved=str(failure))
            raise

    def _verify(self, worktree: Worktree) -> Saved:
        try:
            verifying.run(self.config, self.secrets, worktree)
        finally:
            with worktree.held():
                verifying.tidy(worktree, self.shelves)
        with worktree.held():
            return worktree.save()

    def save_unverified(self, workspace: Workspace) -> Saved:
        worktree = self._worktree(workspace)
        if not worktree.is_ready:
            return self.save(workspace, "")
        with worktree.held():
            return worktree.save(is_failing=True)

    def is_failing(self, workspace: Workspace) -> bool:
        return self._branch(workspace).standing.read().is_failing

    def with_moved_bases(self, workspaces: Sequence[Workspace]) -> list[Workspace]:
        branches = {workspace: self._branch(workspace) for workspace in workspaces}
        standings = {workspace: branch.standing.read() for workspace, branch in branches.items()}
        standings = {workspace: standing for workspace, standing in standings.items() if standing.is_comparable}
        if not standings:
            return []
        first = branches[next(iter(standings))]
        mirror = Mirror(first.mirrored, Remote(self.host.clone_url(first.item.ref.repo), self.host.token))
        bases = mirror.current({standing.base for standing in standings.values()})
        return [workspace for workspace, each in standings.items() if bases[each.base] not in ("", each.compared)]

    def _save_without_files(self, worktree: Worktree) -> bool:
        """The commits of a worktree that was deleted. True if they must wait for the next turn's verification."""
        if not (worktree.was_used and worktree.layout.git_dir.is_dir()) or worktree.layout.workspace.exists():
            return False
        with worktree.held():
            work, saved = worktree.git.commit_of(f"refs/heads/{worktree.local}"), worktree.standing.read().saved
            is_unverified = bool(self.config.workspace.verify) and work != saved
            worktree.store()
            worktree.standing.change(saved=saved if is_unverified else work, unfinished="", merging="")
        remove(worktree.layout.workspace)  # holding it made the folder again
        worktree.mark.unlink()
        return is_unverified

    def is_owed(self, workspace: Workspace) -> bool:
        return self._branch(workspace).is_owed()

    def push(self, workspace: Workspace) -> bool:
        return self._branch(workspace).push()

    def write_off(self, workspace: Workspace) -> None:
        self._branch(workspace).write_off()

    def open_pull(self, workspace: Workspace, open_for: Callable[[Origin], None]) -> None:
        self._branch(workspace).open_pull(open_for)

    def compare(self, workspace: Workspace) -> None:
        self._branch(workspace).compare()

    def release(self, workspace: Workspace) -> None:
        worktree = self._worktree(workspace)
        layout = worktree.layout
        if worktree.is_ready:
            with worktree.held():
                worktree.store_everything()
                unsaved = list(worth_keeping(worktree.checkout))
            self.shelves.keep(layout.workspace, unsaved, layout.home)
            overwrite(worktree.mark, CHECKED_OUT)
        else:
            self._save_without_files(worktree)
        if text_of(worktree.mark) != CHECKED_OUT:
            self.shelves.keep_whole(layout.workspace, layout.home)
        modules = worktree.checkout.admin / "modules"
        if modules.is_dir() and not modules.is_symlink():
            self.shelves.keep_whole(worktree.parked_submodules, layout.home)
            modules.rename(worktree.parked_submodules)
        self.shelves.discard({"workspace": layout.workspace, "git": layout.git_dir, "cache": layout.cache}, layout.home)
        worktree.mark.unlink(missing_ok=True)


def _fetch_lfs(survey: Survey, is_new: bool) -> Iterator[str]:
    """The base's too, so that the agent can merge it."""
    try:
        for commit in filter(None, [survey.tip, survey.base]):
            if not survey.mirror.fetch_lfs(commit):
                yield _NO_LFS
                return
    except Limited:
        if is_new:
            raise
    except Failure:
        yield _LFS_FAILED


def _name_remote_branches(worktree: Worktree, survey: Survey) -> None:
    git = worktree.git
    git.attempt("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{survey.origin.default}")
    if survey.tip:  # refused, harmlessly, where the remote has a branch of that name
        git.attempt("update-ref", "refs/remotes/origin/item", survey.tip, "")


def _checked_out(worktree: Worktree, warnings: list[str]) -> CheckedOut:
    known = worktree.standing.read().warnings
    standing = worktree.standing.change(warnings=warnings)
    news = [warning for warning in warnings if warning not in known]
    checked_out = CheckedOut(standing.local, standing.base, worktree.conflicts(), warnings, news, standing.left_out)
    return checked_out._replace(pull_template=_pull_template(worktree.layout.workspace))


def _pull_template(workspace: Path) -> str:
    """A file, or a folder of several, wherever a forge looks for one."""
    for folder in (".github", ".", "docs"):
        found = sorted(path for path in (workspace / folder).glob("[pP]*") if _PULL_TEMPLATE.fullmatch(path.name))
        if found:
            return str(found[0].relative_to(workspace))
    return ""
