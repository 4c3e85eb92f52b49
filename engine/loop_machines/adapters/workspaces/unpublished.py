"""What a worktree holds that no commit on the item's branch can."""

import os
from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path

from loop_machines.adapters.workspaces import committing, submodules
from loop_machines.adapters.workspaces.checkout import Checkout

_LARGEST_KEPT = 5 << 20  # of an ignored file or folder: past this it is taken for a build or its dependencies


def changed_submodules(checkout: Checkout) -> list[str]:
    changed = [module for module in submodules.reclaim_all(checkout) if committing.changes_in(module.checkout)]
    return [str(module.checkout.tree.relative_to(checkout.tree)) for module in changed]


def worth_keeping(checkout: Checkout) -> Iterator[str]:
    """When the worktree is removed."""
    tree, git = checkout.tree, checkout.git
    yield from changed_submodules(checkout)
    yield from committing.changes_in(checkout).repositories
    managed = [module.declared.path for module in submodules.submodules_of(checkout) if module.is_checked_out]
    for path in submodules.gitlinks(git, ["."]):
        if path not in managed and os.path.lexists(tree / path / ".git"):
            yield path
    for name in git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        if _is_small(tree / name):
            yield name


def _is_small(path: Path) -> bool:
    inside = [] if path.is_symlink() else path.rglob("*")
    sizes = accumulate(each.lstat().st_size for each in chain([path], inside))
    return all(size <= _LARGEST_KEPT for size in sizes)
