"""One item's worktree: making it, keeping it level with the remote, and saving its work in the clone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from loop_machines.adapters.workspaces import combining, committing, lfs, submodules
from loop_machines.adapters.workspaces.branch import Branch, Survey
from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.directory import ready_mark
from loop_machines.adapters.workspaces.files import overwrite, remove, text_of
from loop_machines.adapters.workspaces.git import Setting
from loop_machines.adapters.workspaces.handover import Handover
from loop_machines.adapters.workspaces.locking import writing
from loop_machines.adapters.workspaces.rewrites import Rewrites
from loop_machines.adapters.workspaces.screening import listing
from loop_machines.adapters.workspaces.standing import saved_between
from loop_machines.adapters.workspaces.unpublished import changed_submodules
from loop_machines.lifecycle.branches import own_name
from loop_machines.ports.workspace import Saved

# What the ready mark says.
CHECKED_OUT, READY = "checked out", "worktree 2"
_BORROWS_FROM_CLONE = "worktree"  # as 0.1.0 left it
_MERGE_MESSAGE = "Merge, and resolve the conflicts"
_MERGED_FILES = "refs/loop/merged-files"


class Worktree:
    def __init__(self, branch: Branch, has_placeholders: bool) -> None:
        self.branch, self.layout, self.standing = branch, branch.layout, branch.standing
        layout = self.layout
        self.checkout = Checkout(
            branch.clone.secrets, layout.workspace, layout.git_dir, layout.worktree_dir, layout.mirror
        )
        self.git, self.mark = self.checkout.git, ready_mark(layout)
        self.handover = Handover(self.checkout, self.standing.path.with_suffix(".set-up"), has_placeholders)
        self.rewrites = Rewrites(branch, self.checkout, self.mark)
        self.parked_submodules = self.standing.path.with_suffix(".submodules")

    @property
    def is_ready(self) -> bool:
        return self.was_used and self.layout.workspace.is_dir()

    @property
    def was_used(self) -> bool:
        return text_of(self.mark) in (READY, _BORROWS_FROM_CLONE)

    @property
    def local(self) -> str:
        return self.standing.read().local

    @contextmanager
    def held(self) -> Iterator[None]:
        """loop's git may run in it, until it is handed back."""
        self.branch.provide()
        if text_of(self.mark) == _BORROWS_FROM_CLONE:
            self._stop_borrowing_from_clone()
        has_lost_head = self.was_used and not (self.checkout.admin / "HEAD").is_file()
        self.checkout.reclaim()
        self.handover.take()
        try:
            if has_lost_head:  # the files are still the agent's, so only git's own data is made again
                self._put_head_on(self._last_known())
                self.git("read-tree", "HEAD")
            yield
        finally:
            self.handover.give(self._settings())
            self._make_room_for_fetching()

    def _make_room_for_fetching(self) -> None:
        """A sandbox can open only what exists."""
        for folder in self.layout.fetched_into:
            if not folder.is_dir():
                remove(folder)
                folder.mkdir(parents=True)
        link = self.checkout.admin / "FETCH_HEAD"
        remove(link)
        link.symlink_to(self.layout.fetch_head)

    def _settings(self) -> list[Setting]:
        local = self.local
        settings = [
            Setting(f"branch.{local}.remote", "origin"),
            Setting(f"branch.{local}.merge", f"refs/heads/{local}"),
            *self.branch.author.settings(),
        ]
        for module in submodules.submodules_of(self.checkout):
            if module.is_checked_out:
                settings += module.settings
        return settings

    def _stop_borrowing_from_clone(self) -> None:
        self.checkout.reclaim(lenders=[self.layout.clone])
        self.git("repack", "-a", "-d", "--quiet")
        current = self.git.attempt("symbolic-ref", "--quiet", "--short", "HEAD").output.strip()
        self.standing.change(local=current if self.branch.item.pull and current else own_name(self.branch.item))
        head, own = self.git.commit_of("HEAD"), self.git.commit_of(f"refs/heads/{self.local}")
        if head and head != own and not committing.is_rebasing(self.checkout):  # 0.1.0 published HEAD
            if own:
                self.git("update-ref", f"refs/heads/stray-{own[:8]}", own)
            self._put_head_on(head)
        overwrite(self.mark, READY)

    def create(self, survey: Survey) -> None:
        """From what is left of an earlier one, else from the saved work, else from the remote."""
        git, clone = self.git, self.branch.clone
        if self.branch.item.pull and not survey.origin.fork and not self.local:
            self.standing.change(vouched=survey.tip)
        self.standing.change(local=self.local or survey.origin.branch, unfinished="", merging="")
        start = self._last_known()
        if not start:
            start = survey.tip or survey.base
            self.standing.change(saved=start, settled=start)
        if self.parked_submodules.exists() and not (self.checkout.admin / "modules").exists():
            self.parked_submodules.rename(self.checkout.admin / "modules")
        self._keep_detached_head(start)
        self._put_head_on(start)
        committing.forget_merge(self.checkout)
        if lfs.stored(clone.folder):
            lfs.copy(lfs.needed_by(git, start), clone.folder, self.checkout.common)
        self.checkout.show(start)
        if start not in (survey.tip, survey.base):
            self.store()

    def _last_known(self) -> str:
        """The item's branch: in its own repository, else in the clone. Empty if it is in neither."""
        git, clone, saved = self.git, self.branch.clone, self.branch.saved_ref
        own = git.commit_of(f"refs/heads/{self.local}")
        if not own and clone.commit_of(saved):
            git("fetch", "--quiet", "--no-tags", clone.folder, f"+{saved}:refs/loop/saved")
            return git.commit_of("refs/loop/saved")
        return own or git.commit_of(self.standing.read().saved)

    def _put_head_on(self, commit: str) -> None:
        self.git("update-ref", f"refs/heads/{self.local}", commit)
        self.git("symbolic-ref", "HEAD", f"refs/heads/{self.local}")

    def follow(self, survey: Survey, merge_base: bool) -> None:
        """Brings in what people pushed. On a conflict it begins the merge, for the agent to finish."""
        self._take_name(survey.origin.branch)
        work = self.git.commit_of(f"refs/heads/{self.local}")
        tip_is_in = self.git.contains(work, survey.tip) and survey.standing.shared in (survey.tip, "")
        is_level = tip_is_in if survey.tip else work == survey.base or not self.git.contains(survey.base, work)
        if is_level and not (merge_base or survey.standing.landed or survey.standing.unfinished):
            self._note_level(survey, work, work == survey.standing.saved)
            return
        was_merging = self.standing.read().merging
        self.commit_unsaved()
        standing = self.standing.read()
        if standing.unfinished:
            return
        if was_merging:  # concluding it changed what is shared
            survey = survey._replace(standing=standing)
        work = self.git.commit_of("HEAD")
        try:
            # A tainted commit is folded away only when it is pushed, so that the agent's history stays as it knows it.
            lines = replace(self.branch.lines(self.git, work, survey), tainted="", squashed=standing.squashed)
            combined = lines.combined()
        except combining.Dropped as dropped:
            self._begin_merge(dropped.merge, dropped.theirs)
            return
        except combining.Conflict as conflict:
            self._begin_merge(conflict.merge, conflict.theirs)
            self.standing.change(merging=conflict.theirs, merging_from=work, merging_drops=conflict.dropped)
            return
        if combined != work:
            self.store()
            self._move_to(combined)
            if self.git.contains(work, standing.tainted) and not self.git.contains(combined, standing.tainted):
                self.standing.change(tainted=combined)  # it has the same files under another name
        self._note_level(survey, combined, work == standing.saved)
        if merge_base and not self.git.contains(combined, survey.base):
            merged = combining.merge(self.git, "HEAD", f"refs/remotes/origin/{survey.origin.base}")
            if merged.unmerged:
                self._begin_merge(merged, survey.base)
            else:  # a merge driver in .gitattributes, which a forge does not apply, has resolved it
                message = f"Merge {survey.origin.base}"
                self._move_to(self.branch.author.commit(self.git, merged.files, message, combined, survey.base))

    def _move_to(self, commit: str) -> None:
        self.checkout.show(commit)
        self.git("update-ref", "HEAD", commit)

    def _take_name(self, name: str) -> None:
        local = self.local
        if local != name:
            if self.git.commit_of(f"refs/heads/{local}"):
                self.git("branch", "--move", "--force", "--", local, name)
            self.standing.change(local=name)

    def _note_level(self, survey: Survey, work: str, was_saved: bool) -> None:
        """Work that was not saved stays so: a push that is owed must not carry what a rule still holds back."""
        self.rewrites.note_level()
        before = survey.standing
        level = {"shared": survey.tip, "pushed": survey.tip, "landed": ""} if survey.tip else {"landed": ""}
        has_moved = before.landed or (survey.tip and before.shared != survey.tip)
        if work == (survey.tip or survey.base):
            level |= {"saved": work, "settled": work, "tainted": ""}
        elif has_moved and (before.saved == before.settled or not was_saved):
            level |= dict.fromkeys(("saved", "settled"), survey.base if before.landed else survey.tip)
        elif has_moved:
            level["saved"] = work
        if level.get("saved", before.saved) != before.saved:
            self.store()
        self.standing.change({"shared": before.shared}, **level)

    def _begin_merge(self, merged: combining.Merge, theirs: str) -> None:
        git = self.git
        self.checkout.bring_lfs(theirs)
        git("read-tree", "--reset", "-u", merged.files)
        removals = [f"0 {'0' * 40}\t{path}" for path in merged.conflicts]
        git("update-index", "-z", "--index-info", feed="\0".join([*removals, *merged.unmerged, ""]))
        git("update-ref", _MERGED_FILES, merged.files)
        overwrite(self.checkout.admin / "MERGE_MSG", f"{_MERGE_MESSAGE}\n")
        overwrite(self.checkout.admin / "MERGE_HEAD", f"{theirs}\n")

    def conflicts(self) -> list[str]:
        if not (self.checkout.admin / "MERGE_HEAD").exists():
            return []
        return committing.unresolved(self.checkout, committing.changes_in(self.checkout))

    def commit(self, message: str = "") -> list[str]:
        """What is left goes on HEAD, and HEAD back on the item's branch. Returns where else there is work."""
        checkout, git, branch = self.checkout, self.git, f"refs/heads/{self.local}"
        if committing.is_rebasing(checkout):
            self.standing.change(unfinished="Finish the rebase, or abort it.")
            return []
        self._rejoin(branch)
        is_home = git.attempt("symbolic-ref", "--quiet", "HEAD").output.strip() == branch
        self._stage_submodules()
        self._remove_placeholders()
        changes = committing.changes_in(checkout)
        unresolved = committing.unresolved(checkout, changes) if is_home else []
        if unresolved:
            was_dropped = self._drop_untouched_merge(changes)
            self.standing.change(unfinished="" if was_dropped else listing(unresolved))
            return []
        nested = [*changes.repositories, *committing.staged_repositories(checkout)]
        usual = _MERGE_MESSAGE if (checkout.admin / "MERGE_HEAD").exists() else self.branch.message
        head = committing.commit(checkout, committing.stage(checkout, changes), message or usual, self.branch.author)
        stray = "" if is_home else self._return_to(branch, head)
        self.rewrites.put_on_true_base(branch)
        work = self._stamped(branch)
        self._note_merge_ended(work)
        self.rewrites.note_squash(work)
        elsewhere = [f"the branch {stray}"] if stray else []
        return elsewhere + [f"the nested git repository {path}" for path in nested]

    def _stamped(self, branch: str) -> str:
        """The branch's commit, once all that is new on it has the sign-off and signature that the settings ask for."""
        work, standing = self.git.commit_of(branch), self.standing.read()
        made = self.branch.author.stamp(self.git, work, standing.saved, standing.shared)
        if work in made:
            self.standing.change(tainted=made.get(standing.tainted, standing.tainted))
            self.git("update-ref", branch, made[work])
        return made.get(work, work)

    def _remove_placeholders(self) -> None:
        standing = self.standing.read()
        published = [standing.pushed, standing.merging, f"refs/remotes/origin/{standing.base or 'HEAD'}"]
        if committing.remove_placeholders(self.checkout, list(filter(None, published))) and not standing.tainted:
            self.standing.change(tainted=self.git.commit_of("HEAD"))

    def _stage_submodules(self) -> None:
        modules = [module for module in submodules.submodules_of(self.checkout) if module.is_checked_out]
        for module in modules:
            module.checkout.reclaim()
        committing.stage_bumps(self.checkout, modules)

    def _rejoin(self, branch: str) -> None:
        """HEAD is as good as on the branch if it is at the same commit, or if the branch was renamed."""
        head, own = self.git.commit_of("HEAD"), self.git.commit_of(branch)
        if head and not own:
            self.git("update-ref", branch, head)
        if head == own or not own:
            self.git("symbolic-ref", "HEAD", branch)

    def _return_to(self, branch: str, head: str) -> str:
        git = self.git
        is_elsewhere = git("rev-list", "--max-count=1", head, "--not", branch, "--remotes")
        stray = git.attempt("symbolic-ref", "--quiet", "--short", "HEAD").output.strip() or self._keep_detached_head(
            branch
        )
        self.checkout.show(branch)
        git("symbolic-ref", "HEAD", branch)
        return stray if is_elsewhere else ""

    def _keep_detached_head(self, leaving_for: str) -> str:
        """Commits that only HEAD holds get a branch. Returns its name."""
        head = self.git.commit_of("HEAD")
        if not head or not self.git("rev-list", "--max-count=1", head, "--not", leaving_for, "--branches", "--remotes"):
            return ""
        self.git("update-ref", f"refs/heads/stray-{head[:8]}", head)
        return f"stray-{head[:8]}"

    def _drop_untouched_merge(self, changes: committing.Changes) -> bool:
        """One that loop began and nobody worked on would only stand in the way of later work."""
        began = self.git.attempt("rev-parse", "--verify", "--quiet", _MERGED_FILES).output.strip()
        if not began or self._snapshot(changes) != began:
            return False
        self.checkout.show("HEAD")
        committing.forget_merge(self.checkout)
        self.standing.change(merging="")
        return True

    def _snapshot(self, changes: committing.Changes) -> str:
        """The files as a tree, with the index left as it is."""
        index = self.checkout.admin / "index"
        original = index.with_name("index.original")
        remove(original)
        original.hardlink_to(index)  # git replaces the index, and never writes into it
        try:
            return committing.stage(self.checkout, changes)
        finally:
            original.replace(index)
            remove(original)

    def _note_merge_ended(self, work: str) -> None:
        standing = self.standing.change(unfinished="")
        if standing.merging and work != standing.merging_from and self.git.contains(work, standing.merging):
            shared = "" if standing.landed else standing.merging
            self.store()
            tainted = standing.merging_drops or standing.tainted
            self.standing.change(saved=work, shared=shared, pushed=shared, landed="", tainted=tainted)
        self.standing.change(merging="")

    def has_unsaved(self) -> bool:
        self._stage_submodules()
        self._remove_placeholders()
        has_commits = self.git.commit_of(f"refs/heads/{self.local}") != self.standing.read().saved
        changes = replace(committing.changes_in(self.checkout), repositories=[])
        return has_commits or bool(changes) or bool(self.git.attempt("diff-index", "--cached", "--quiet", "HEAD").code)

    def commit_unsaved(self, message: str = "") -> bool:
        """Even the end of a merge is left for `save`. True if the branch then has work that is not saved."""
        before = self.standing.read()
        strays = self.commit(message)
        if self.standing.read().saved != before.saved:
            self.standing.change(saved=before.merging, settled=before.merging)
        standing = self.standing.change(strays=list(dict.fromkeys([*before.strays, *strays])))
        return self.git.commit_of(f"refs/heads/{self.local}") != standing.saved

    def save(self, is_failing: bool = False) -> Saved:
        """What is committed."""
        work, before = self.git.commit_of(f"refs/heads/{self.local}"), self.standing.read()
        restored = self.rewrites.dropped(work)
        left_out = [*before.strays]
        left_out += [
            f"its return to before some commits of origin/{name}, which are merged back in" for name in restored
        ]
        left_out += [f"uncommitted changes in the submodule {path}" for path in changed_submodules(self.checkout)]
        news = [place for place in left_out if place not in before.left_out]
        if work != before.saved or news:
            self.store()
        after = self.standing.change(saved=work, left_out=left_out, strays=[], unsaved="", is_failing=is_failing)
        return saved_between(before, after)

    def store(self) -> None:
        """Copies the work into the clone: the item's branch, and every branch and stash beside it."""
        git, number = self.git, self.branch.item.ref.number
        work = git.commit_of(f"refs/heads/{self.local}")
        for stash in git("stash", "list", "--format=%H").split():
            git("update-ref", f"refs/stashes/{stash}", stash)
        others = [f"+refs/{kind}/*:refs/items/{number}/kept/{work[:12]}/{kind}/*" for kind in ("heads", "stashes")]
        own = f"+refs/heads/{self.local}:{self.branch.saved_ref}"
        with writing(self.branch.clone) as clone:
            clone("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", self.checkout.common, own, *others)
            made = [oid for oid in lfs.stored(self.checkout.common) if not _has_lfs(self.layout.mirror, oid)]
            lfs.copy(made, self.checkout.common, clone.folder)

    def store_everything(self) -> None:
        """Before it is removed. A merge or a rebase that is half done goes on a branch of its own."""
        self.commit()
        if self.standing.read().unfinished:
            files = self._snapshot(committing.changes_in(self.checkout))
            snapshot = self.git.new_commit(files, "Unfinished", self.git.commit_of("HEAD"))
            self.git("update-ref", f"refs/heads/unfinished-{snapshot[:8]}", snapshot)
            self.standing.change(unfinished="", merging="")
        self.store()


def _has_lfs(repository: Path, oid: str) -> bool:
    return lfs.object_file(repository, oid).exists()
