"""Joins an item's work to what the remote holds, always so that the remote can take it without force."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.git import Git


class Merge(NamedTuple):
    files: str  # a tree, with markers where it conflicts
    unmerged: list[str]  # entries for the index, as `git update-index --index-info` takes them

    @property
    def conflicts(self) -> list[str]:
        return list(dict.fromkeys(entry.partition("\t")[2] for entry in self.unmerged))


class Conflict(Exception):
    def __init__(self, merge: Merge, theirs: str, dropped: str = "") -> None:
        self.merge = merge
        self.theirs = theirs
        self.dropped = dropped  # a commit that the remote has got rid of, and must not get back


class Dropped(Conflict):
    """With commits of another branch that a rewrite dropped, and not with the remote's branch."""


def merge(git: Git, ours: str, theirs: str) -> Merge:
    done = git.attempt("merge-tree", "--write-tree", "--no-messages", "--allow-unrelated-histories", "-z", ours, theirs)
    if done.code not in (0, 1) or not done.output:
        git("merge-tree", "--write-tree", ours, theirs)  # raises with git's reason
    files, *unmerged = done.output.rstrip("\0").split("\0")
    return Merge(files, unmerged)


def dropped_from(git: Git, other: str, shared: str, work: str) -> str:
    """The last commit that `shared` took from another branch, if the work was rewritten without it."""
    taken = git.merge_base(shared, other)
    return taken if taken and not git.contains(work, taken) else ""


@dataclass(frozen=True)
class Lines:
    """Commits, any of which but `work` and `base` may be empty."""

    git: Git
    work: str  # the item's branch
    tip: str  # the remote's branch of that name
    base: str
    default: str  # the repository's default branch
    pushed: str  # what loop last saw or left as `tip`
    shared: str  # the last commit of the work whose content reached the remote's branch
    landed: str  # likewise, where it has since been merged into the base
    squashed: str  # a commit of the work that has the files of all that it dropped, as far as the agent wants them
    tainted: str  # a commit that must not be pushed, though what was made of it may be
    message: str
    author: Author
    folds_tainted: bool = False  # even when nothing has been added to it

    def combined(self) -> str:
        """The commit that both sides should now be at. Raises Conflict."""
        git = self.git
        if self.landed:
            return self._replayed(self.landed, self.base)
        if not self.tip:
            return self.base if git.contains(self.base, self.work) else self._untainted(self.work, "")
        shared = self.pushed if git.contains(self.work, self.pushed) else self.shared
        if shared and not git.contains(self.work, shared):
            return self._with_others_kept(shared)._replayed(shared, self.tip)
        if shared and not git.contains(self.tip, shared):
            return self._replayed(shared, self.tip)
        if git.contains(self.tip, self.work):
            return self.tip
        if git.contains(self.work, self.tip):
            return self._untainted(self.work, self.tip)
        merged = merge(git, self.work, self.tip)
        if merged.unmerged:
            raise Conflict(merged, self.tip)
        joined = self._commit(merged.files, "Merge commits pushed meanwhile", self.work, self.tip)
        return self._untainted(joined, self.tip)

    def _with_others_kept(self, shared: str) -> "Lines":
        """A rewrite gets back what it dropped of other branches. Pushed without force, it would undo that there."""
        git, work = self.git, self.work
        if git.contains(work, self.squashed):
            return self
        for other in filter(None, (self.base, self.default)):
            if taken := dropped_from(git, other, shared, work):
                merged = merge(git, work, taken)
                if merged.unmerged:
                    raise Dropped(merged, taken)
                work = self._commit(merged.files, self.message, work, taken)
        return replace(self, work=work)

    def _replayed(self, since: str, onto: str) -> str:
        """One side rewrote history. Only the changes since `since` go on top, so what either removed stays out."""
        git = self.git
        if self.work == since:
            return onto
        if git.contains(self.work, onto) and not git.contains(self.work, since) and not git.contains(since, onto):
            return self._untainted(self.work, onto)  # the agent has already moved its work there
        ours = git.new_commit(git.tree_of(self.work), "Our changes", since)
        theirs = git.new_commit(git.tree_of(onto), "Their changes", since)
        merged = merge(git, ours, theirs)
        if merged.unmerged:
            raise Conflict(merged, onto, dropped="" if git.contains(onto, since) else since)
        return self._single(merged.files, onto, since)

    def _untainted(self, commit: str, onto: str) -> str:
        """An agent that cannot rewrite history mends a bad commit with another, so the two go out as one."""
        if (commit == self.tainted and not self.folds_tainted) or not self.git.contains(commit, self.tainted):
            return commit
        onto = onto or self.git.merge_base(commit, self.base) or self.base
        return self._single(self.git.tree_of(commit), onto, onto)

    def _single(self, files: str, onto: str, since: str) -> str:
        git, parents = self.git, [onto]
        # Without this parent, whatever the work took from the base would conflict with it again.
        taken = git.merge_base(self.work, self.base)
        if taken and not git.contains(onto, taken):
            parents.append(taken)
        if parents == [onto] and files == git.tree_of(onto):
            return onto
        own = git("rev-list", "--max-count=2", self.work, "--not", since, *parents).split()
        message = git("log", "-1", "--format=%B", own[0]) if len(own) == 1 else self.message
        return self._commit(files, message, *parents)

    def _commit(self, files: str, message: str, *parents: str) -> str:
        return self.author.commit(self.git, files, message, *parents, dated_as=self.work)
