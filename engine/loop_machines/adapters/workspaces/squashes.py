"""What a rewrite of history meant, where its commits and its files disagree about what they have of the base."""

from pathlib import Path

from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.git import Git


def is_squash(checkout: Checkout, shared: str, work: str, taken: str, level_since_ns: int) -> bool:
    """`work` was rewritten from `shared` without the commit `taken` of another branch, but kept that commit's files.

    Then the agent meant each way in which they now differ. Otherwise it has gone back to older files.
    """
    git = checkout.git
    fork = git.merge_base(shared, work) or git("hash-object", "-t", "tree", "/dev/null")
    # Going back to the fork writes each of these anew.
    if any(_is_older(checkout.tree / path, level_since_ns) for path in _differing(git, fork, shared)):
        return True
    brought = _differing(git, fork, taken)
    kept = brought - _differing(git, taken, work)
    return len(kept) > len(brought) / 2


def true_base(checkout: Checkout, before: str, work: str, base: str, level_since_ns: int) -> str:
    """The commit of the base that the files of `work` rest on, if it claims a newer one, as after `reset --soft`."""
    git = checkout.git
    had, claimed = git.merge_base(before, base), git.merge_base(work, base)
    if had == claimed or not git.contains(claimed, had) or (before != had and git.contains(work, before)):
        return ""
    brought, changed = _differing(git, had, claimed), _differing(git, before, work)
    others = brought - _differing(git, had, before)
    if others:
        is_stale = len(others - changed) > len(others) / 2
    else:  # a rebase that kept the agent's side of each conflict looks the same, but has written those files
        is_stale = any(_is_older(checkout.tree / path, level_since_ns) for path in brought - changed)
    return had if is_stale else ""


def _differing(git: Git, one: str, other: str) -> set[str]:
    return set(git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other))


def _is_older(file: Path, moment_ns: int) -> bool:
    return file.is_file() and file.lstat().st_mtime_ns < moment_ns
