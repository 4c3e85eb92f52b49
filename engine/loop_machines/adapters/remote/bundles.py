"""An item's work on its way between two clones: a git bundle, and the LFS content that it adds."""

from collections.abc import Sequence
from pathlib import Path

from loop_machines.adapters.remote.parcels import Files
from loop_machines.adapters.workspaces import lfs
from loop_machines.adapters.workspaces.branch import Branch
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.locking import writing

_BUNDLE = "work.bundle"
_MOST_PACKS = 40


def present_among(git: Git, commits: Sequence[str]) -> list[str]:
    found = git("cat-file", "--batch-check=%(objectname)", feed="\n".join(filter(None, commits)))
    return [line for line in found.splitlines() if " " not in line]


def own_content(clone: Git, commits: Sequence[str], known: Sequence[str]) -> list[str]:
    """Of the LFS content that they add, what was made here. The rest is on the server."""
    if not (clone.folder / "lfs").exists():
        return []
    added = {oid for commit in commits for oid in lfs.added_by(clone, commit, known)}
    return [oid for oid in added if lfs.object_file(clone.folder, oid).exists()]


def bundle(branch: Branch, commits: Sequence[str], known: Sequence[str], desk: Path) -> Files:
    """Leaves out what `known` holds, which may be all."""
    clone = branch.clone
    if not clone("rev-list", "--max-count=1", *commits, "--not", *known):
        return {}
    refs = {f"refs/items/{branch.item.ref.number}/sent/{at}": commit for at, commit in enumerate(commits)}
    with writing(clone) as locked:  # a bundle is made of refs
        locked("update-ref", "--stdin", feed="".join(f"update {ref} {commit}\n" for ref, commit in refs.items()))
    clone("bundle", "create", "--quiet", desk / _BUNDLE, *refs, "--not", *known)
    content = [lfs.object_file(clone.folder, oid) for oid in own_content(clone, commits, known)]
    return {_BUNDLE: desk / _BUNDLE} | {str(path.relative_to(clone.folder)): path for path in content}


def unbundle(branch: Branch, work: str, desk: Path) -> None:
    """No ref is taken from the bundle, so its sender can move no other item's branch."""
    branch.provide()
    with writing(branch.clone) as clone:
        if (desk / _BUNDLE).exists():
            clone("bundle", "unbundle", desk / _BUNDLE)
        lfs.copy(lfs.stored(desk), desk, clone.folder)
        clone("update-ref", branch.saved_ref, work)
        if len(list(clone.folder.glob("objects/pack/*.pack"))) > _MOST_PACKS:  # each bundle leaves one
            clone("repack", "--quiet", "-d", "-l", "--geometric=2", "--no-write-bitmap-index")
