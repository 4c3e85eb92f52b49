"""Commits what an agent left in its checkout, unless that is a merge half done."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from loop_machines.adapters.placeholders import PLACEHOLDERS
from loop_machines.adapters.workspaces import markers
from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.files import remove, text_of
from loop_machines.adapters.workspaces.submodules import GITLINK, Submodule

_ABSENT = "000000"
_UNDER_WAY = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_REBASES = ("rebase-merge", "rebase-apply")


@dataclass
class Changes:
    changed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    unmerged: dict[str, list[str]] = field(default_factory=dict)  # by path, the blobs of its sides
    repositories: list[str] = field(default_factory=list)  # nested ones, which are no submodules
    is_staged: bool = False

    def __bool__(self) -> bool:
        return bool(self.changed or self.gone or self.unmerged or self.repositories or self.is_staged)


def changes_in(checkout: Checkout) -> Changes:
    """One pass over the files. It looks inside no nested repository, whose config the agent wrote."""
    found = Changes()
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--ignore-submodules=all", "--no-renames")
    for entry in checkout.git.fields("status", *options):
        match entry.split(" ", {"1": 8, "u": 10}.get(entry[0], 1)):
            case ["?", path] if path.endswith("/"):
                found.repositories.append(path.rstrip("/"))
            case ["?", path]:
                found.changed.append(path)
            case ["u", *_, ours, theirs, path]:
                found.unmerged[path] = [ours, theirs]
            case ["1", marks, _, _, _, mode_on_disk, _, _, path]:
                found.is_staged |= marks[0] != "."
                if marks[1] != ".":
                    (found.gone if mode_on_disk in (_ABSENT, GITLINK) else found.changed).append(path)
    return found


def is_rebasing(checkout: Checkout) -> bool:
    return any((checkout.admin / name).exists() for name in _REBASES)


def unresolved(checkout: Checkout, changes: Changes) -> list[str]:
    """An agent that cannot write to git resolves a path by changing its file."""
    if not changes.unmerged:
        return []
    sizes = markers.sizes_in_worktree(checkout.git, list(changes.unmerged))
    began = next(path for path in (checkout.admin / "MERGE_HEAD", checkout.admin / "index") if path.exists())
    return [
        path
        for path, sides in changes.unmerged.items()
        if markers.count(checkout.git, path, sizes[path]) or _is_untouched(checkout, path, sides, began)
    ]


def stage_bumps(checkout: Checkout, modules: list[Submodule]) -> None:
    for module in modules:
        commit = module.moved_to()
        if commit:
            checkout.git("update-index", "--add", "--cacheinfo", GITLINK, commit, module.declared.path)
            module.pin(commit)


def stage(checkout: Checkout, changes: Changes) -> str:
    """Everything, resolved or not. Returns the tree."""
    git = checkout.git
    files = [path for path in changes.unmerged if not (checkout.tree / path).is_dir()]
    gone = [*changes.gone, *(path for path in changes.unmerged if path not in files), *staged_repositories(checkout)]
    present = [path for path in (*changes.changed, *files) if path not in gone]
    if gone:
        git("update-index", "--force-remove", "-z", "--stdin", feed="\0".join(gone))
    if present:
        git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed="\0".join(present))
    return git("write-tree")


def commit(checkout: Checkout, files: str, message: str, author: Author) -> str:
    """On HEAD, concluding any merge. Returns HEAD."""
    git = checkout.git
    head = git.commit_of("HEAD")
    merged = [each for each in text_of(checkout.admin / "MERGE_HEAD").split() if re.fullmatch(r"[0-9a-f]{40}", each)]
    if merged or not head or files != git.tree_of(head):
        head = author.commit(git, files, message, *filter(None, [head, *merged]))
        git("update-ref", "HEAD", head)
    forget_merge(checkout)
    return head


def forget_merge(checkout: Checkout) -> None:
    for name in _UNDER_WAY:
        remove(checkout.admin / name)


def remove_placeholders(checkout: Checkout, published: list[str]) -> bool:
    """A sandbox that was killed leaves them behind. True if the agent has committed one.

    An empty file of such a name that one of the `published` commits has is the project's own.
    """
    empty = {name for name in PLACEHOLDERS if _is_empty_file(checkout.tree / name)}

    def held_by(commit: str) -> set[str]:
        return set(checkout.git.attempt("ls-tree", "-z", "--name-only", commit, "--", *empty).output.split("\0"))

    strays = empty.difference(*map(held_by, published)) if empty else empty
    for name in strays:
        (checkout.tree / name).unlink()
    return bool(strays and strays & held_by("HEAD"))


def staged_repositories(checkout: Checkout) -> list[str]:
    """A nested repository that was staged by accident: nobody could check out a commit that has no URL."""
    added = checkout.git.attempt("diff-index", "--cached", "-z", "--diff-filter=A", "HEAD").output.split("\0")
    links = [path for about, path in zip(added[::2], added[1::2], strict=False) if f" {GITLINK} " in about]
    if not links:
        return []
    declared = [setting.value for setting in checkout.git.config_entries("--file", checkout.tree / ".gitmodules")]
    return [path for path in links if path not in declared]


def _is_untouched(checkout: Checkout, path: str, sides: list[str], began: Path) -> bool:
    """A binary file, or one that the other side deleted, gets no markers."""
    file = checkout.tree / path
    if file.is_dir() and not file.is_symlink():
        return (file / ".git").exists()
    if not file.exists() and not file.is_symlink():
        return False
    if file.lstat().st_mtime_ns > began.stat().st_mtime_ns:
        return False
    return file.is_symlink() or checkout.git("hash-object", "--", path) in sides


def _is_empty_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path and path.stat().st_size == 0
