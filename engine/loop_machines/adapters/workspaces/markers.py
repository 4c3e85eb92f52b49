"""Conflict markers. As for git, the attribute `conflict-marker-size` says how long a file's are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from loop_machines.adapters.workspaces.git import Git

ANY_SIZE = r"^(<{3,}|>{3,})( |$)"
_USUAL_SIZE = 7


def sizes_in_worktree(git: Git, paths: Sequence[str]) -> dict[str, int]:
    return _sizes(git, paths)


def sizes_in_commit(git: Git, commit: str, paths: Sequence[str]) -> dict[str, int]:
    """Before 2.40, git reads a commit's attributes only through an index."""
    with TemporaryDirectory() as scratch:
        indexed = replace(git, variables={"GIT_INDEX_FILE": str(Path(scratch, "index"))})
        indexed("read-tree", commit)
        return _sizes(indexed, paths, "--cached")


def count(git: Git, path: str, size: int, commit: str = "") -> int:
    """In the worktree's file, unless a commit is given."""
    where = [commit] if commit else []
    pattern = rf"^(<{{{size}}}|>{{{size}}})( |$)"
    found = git.attempt("grep", "--text", "-hcE", pattern, *where, "--", f":(literal){path}")
    return int(found.output.partition("\n")[0] or 0)


def _sizes(git: Git, paths: Sequence[str], *options: str) -> dict[str, int]:
    answers = git("check-attr", *options, "-z", "--stdin", "conflict-marker-size", feed="\0".join(paths)).split("\0")
    values = answers[2::3]  # each answer is a path, the attribute's name and its value
    return {path: int(value) if value.isdigit() else _USUAL_SIZE for path, value in zip(paths, values, strict=True)}
