"""Tells a squash, which drops commits and keeps their files, from a rewrite that goes back to older files.

Both lack commits of the base. Only in the first did the agent mean each way in which its files differ from theirs.
"""

from pathlib import Path

from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.git import Git


def is_squash(checkout: Checkout, shared: str, work: str, taken: str, level_since_ns: int) -> bool:
    """`work` was rewritten from `shared`, without the commit `taken` of another branch."""
    git = checkout.git
    fork = git.merge_base(shared, work) or git("hash-object", "-t", "tree", "/dev/null")
    # Going back to the fork writes each of these anew.
    if any(_is_older(checkout.tree / path, level_since_ns) for path in _differing(git, fork, shared)):
        return True
    brought = _differing(git, fork, taken)
    kept = brought - _differing(git, taken, work)
    return len(kept) > len(brought) / 2


def _differing(git: Git, one: str, other: str) -> set[str]:
    return set(git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other))


def _is_older(file: Path, moment_ns: int) -> bool:
    return file.is_file() and file.lstat().st_mtime_ns < moment_ns
