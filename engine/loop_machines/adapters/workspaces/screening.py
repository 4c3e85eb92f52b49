"""What must never be pushed. Each test raises a Setback, which the agent can mend."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

from loop_machines.adapters.workspaces import lfs, markers, submodules
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.mirror import Mirror
from loop_machines.lifecycle.comments import CONFLICT, REFUSAL
from loop_machines.lifecycle.failures import Failure, Setback

_NAMED = 50
_IF_MEANT = "For a file that is meant to show them, set conflict-marker-size=32 in .gitattributes."
_PLAINLY = ("--no-ext-diff", "--no-textconv", "--no-color")


def listing(paths: Iterable[str]) -> str:
    names = [path.encode(errors="replace").decode() for path in paths]
    more = [f"and {len(names) - _NAMED} more"] if len(names) > _NAMED else []
    return "\n".join([*names[:_NAMED], *more])


def screen(clone: Git, mirror: Mirror, commit: str, known: Sequence[str]) -> list[str]:
    """`known` are commits that the remote has. Returns the LFS content that must go up first."""
    _refuse_markers(clone, commit, known)
    _refuse_unknown_submodule_commits(clone, mirror, commit, known)
    oids = _lfs_content(clone, mirror, commit, known)
    if holds_secret(clone, [commit], known, oids):
        raise secret_refusal()
    return oids


def holds_secret(clone: Git, commits: Sequence[str], known: Sequence[str], oids: Iterable[str]) -> bool:
    history = ("log", "--patch", "--text", "--cc", "--unified=0", *_PLAINLY, *commits, "--not", *known)
    with clone.stream(*history) as patches:
        return clone.secrets.are_in(chain(patches, *(lfs.content(clone.folder, oid) for oid in oids)))


def secret_refusal() -> Setback:
    detail = "A file or a commit message holds a token or a key from the environment. Remove it."
    return Setback(REFUSAL, "its commits hold a secret", detail)


def _new_against_all(clone: Git, commit: str, known: Sequence[str], *options: str) -> list[str]:
    """The paths that `git diff` names against each known commit. A file that came from one of them is not new."""
    first, *others = (clone.fields("diff-tree", "-r", "-z", "--name-only", each, commit, *options) for each in known)
    return sorted(set(first).intersection(*others))


def _refuse_markers(clone: Git, commit: str, known: Sequence[str]) -> None:
    touched = _new_against_all(clone, commit, known, "--find-renames", "--diff-filter=d", f"-G{markers.ANY_SIZE}")
    marked = []
    for path, size in markers.sizes_in_commit(clone, commit, touched).items() if touched else ():
        found = markers.count(clone, path, size, commit)
        if found and found > max(markers.count(clone, path, size, each) for each in known):
            marked.append(path)
    if marked:
        raise Setback(CONFLICT, "these files hold conflict markers", f"{listing(marked)}\n\n{_IF_MEANT}")


def _refuse_unknown_submodule_commits(clone: Git, mirror: Mirror, commit: str, known: Sequence[str]) -> None:
    modules = {module.path: module for module in submodules.declared(clone, commit)}
    if not modules:
        return
    unknown = []
    for path in _new_against_all(clone, commit, known, "--diff-filter=d", "--", *(f":(literal){p}" for p in modules)):
        if path not in modules:
            continue
        own, pinned = submodules.mirror_of(modules[path], mirror), clone("rev-parse", f"{commit}:{path}")
        # With no mirror, the URL is the agent's own, and loop does not go where an agent says.
        if own.folder.exists() and not own.offers(pinned):
            own.refresh()
            if not own.offers(pinned):
                unknown.append(path)
    if unknown:
        cause = "these submodules are at commits that their own repositories lack, and loop pushes to no submodule"
        raise Setback(REFUSAL, cause, listing(unknown))


def _lfs_content(clone: Git, mirror: Mirror, commit: str, known: Sequence[str]) -> list[str]:
    if not lfs.is_used(clone, commit) and not (clone.folder / "lfs").exists():
        return []
    oids = [oid for oid in lfs.added_by(clone, commit, known) if not lfs.object_file(mirror.folder, oid).exists()]
    if not all(lfs.object_file(clone.folder, oid).exists() for oid in oids):
        with suppress(Failure):  # the server has an old version that was brought back
            mirror.remote.run(clone, "lfs", "fetch", "origin", commit)
    missing = [oid for oid in oids if not lfs.object_file(clone.folder, oid).exists()]
    if missing:
        raise Setback(REFUSAL, "its commits hold Git LFS pointers to this content, which is missing", listing(missing))
    return oids
