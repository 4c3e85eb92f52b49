"""What a rewrite of history meant, where its commits and its files disagree about what they have of the base."""

import os
from collections.abc import Iterable
from pathlib import Path

from loop_machines.adapters.workspaces.branch import Branch
from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.combining import dropped_from


class Rewrites:
    def __init__(self, branch: Branch, checkout: Checkout, mark: Path) -> None:
        self.branch, self.standing, self.mark = branch, branch.standing, mark
        self.git, self.tree = checkout.git, checkout.tree

    def note_level(self) -> None:
        """A file that is older than this was left alone by whatever git does next."""
        os.utime(self.mark)

    def put_on_true_base(self, ref: str) -> None:
        """After `reset --soft` onto a base that has moved, the work would merge cleanly and revert what that gained."""
        git, standing = self.git, self.standing.read()
        work, base = git.commit_of(ref), f"refs/remotes/origin/{standing.base}"
        parent = self._true_base(standing.saved, work, base) if standing.saved not in ("", work) else ""
        if parent:
            message = git("log", "--reverse", "--format=%B", work, "--not", base) or self.branch.message
            git("update-ref", ref, self.branch.author.commit(git, git.tree_of(work), message, parent))

    def _true_base(self, before: str, work: str, base: str) -> str:
        """The commit that the files of `work` rest on, if it claims a newer one."""
        git = self.git
        had = git.merge_base(before, base)
        if before != had and git.contains(work, before):
            return ""
        claimed = git.merge_base(work, base)
        if had == claimed or not git.contains(claimed, had):
            return ""
        brought, changed = self._differing(had, claimed), self._differing(before, work)
        others = brought - self._differing(had, before)
        if others:
            return had if len(others - changed) > len(others) / 2 else ""
        # A rebase that kept the agent's side of each conflict looks the same, but has written those files.
        return had if self._is_any_untouched(brought - changed) else ""

    def note_squash(self, work: str) -> None:
        """It drops commits and keeps their files, so the agent meant each way in which those now differ."""
        shared = self.standing.read().shared
        if any(self._is_squash(shared, work, taken) for taken in self.dropped(work).values()):
            self.standing.change(squashed=work)

    def _is_squash(self, shared: str, work: str, taken: str) -> bool:
        fork = self.git.merge_base(shared, work) or self.git("hash-object", "-t", "tree", "/dev/null")
        if self._is_any_untouched(self._differing(fork, shared)):  # going back to the fork writes each of these
            return True
        brought = self._differing(fork, taken)
        return len(brought - self._differing(taken, work)) > len(brought) / 2

    def dropped(self, work: str) -> dict[str, str]:
        """By branch, the last of its commits that a rewrite dropped, and that the push would bring back."""
        git, standing = self.git, self.standing.read()
        shared = standing.shared
        if not shared or standing.landed or git.contains(work, shared) or git.contains(work, standing.squashed):
            return {}
        names = filter(None, (standing.base, standing.default))
        found = {name: dropped_from(git, f"refs/remotes/origin/{name}", shared, work) for name in names}
        return {name: taken for name, taken in found.items() if taken}

    def _differing(self, one: str, other: str) -> set[str]:
        return set(self.git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other))

    def _is_any_untouched(self, paths: Iterable[str]) -> bool:
        level_since, files = self.mark.stat().st_mtime_ns, (self.tree / path for path in paths)
        return any(file.is_file() and file.lstat().st_mtime_ns < level_since for file in files)
