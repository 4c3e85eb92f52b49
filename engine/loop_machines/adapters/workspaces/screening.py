"""What must never be pushed. Each test raises a Setback, which the agent can mend."""

from collections.abc import Iterable, Sequence
from itertools import chain

from loop_machines.adapters.workspaces import lfs, submodules
from loop_machines.adapters.workspaces.committing import MARKER
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.mirror import Mirror
from loop_machines.lifecycle.comments import CONFLICT, REFUSAL
from loop_machines.lifecycle.failures import Setback

_NAMED = 50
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
    history = ("log", "--patch", "--text", "--cc", "--unified=0", *_PLAINLY, commit, "--not", *known)
    with clone.stream(*history) as patches:
        if clone.secrets.are_in(chain(patches, *(lfs.content(clone.folder, oid) for oid in oids))):
            detail = "A file or a commit message holds a token or a key from the environment. Remove it."
            raise Setback(REFUSAL, "its commits hold a secret", detail)
    return oids


def _new_against_all(clone: Git, commit: str, known: Sequence[str], *options: str) -> list[str]:
    """The paths that `git diff` names against each known commit. A file that came from one of them is not new."""
    first, *others = (clone.fields("diff-tree", "-r", "-z", "--name-only", each, commit, *options) for each in known)
    return sorted(set(first).intersection(*others))


def _refuse_markers(clone: Git, commit: str, known: Sequence[str]) -> None:
    touched = _new_against_all(clone, commit, known, "--find-renames", "--diff-filter=d", f"-G{MARKER}")
    marked = [path for path in touched if _markers(clone, commit, path) > max(_markers(clone, k, path) for k in known)]
    if marked:
        raise Setback(CONFLICT, "these files hold conflict markers", listing(marked))


def _markers(clone: Git, commit: str, path: str) -> int:
    return int(clone.attempt("grep", "-hcE", MARKER, commit, "--", f":(literal){path}").output or 0)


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
    missing = [oid for oid in oids if not lfs.object_file(clone.folder, oid).exists()]
    if missing:
        raise Setback(REFUSAL, "its commits hold Git LFS pointers to this content, which is missing", listing(missing))
    return oids
