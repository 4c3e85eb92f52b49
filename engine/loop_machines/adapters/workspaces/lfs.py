"""Git LFS: which content a commit needs, and copying it between loop's repositories and an agent's."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from loop_machines.adapters.workspaces.git import CHUNK_BYTES, Git, Setting

_POINTER = re.compile(r"version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n")
_OID = re.compile(r"[0-9a-f]{64}")


def is_installed() -> bool:
    return bool(shutil.which("git-lfs"))


def is_used(git: Git, commit: str) -> bool:
    attributes = ":(glob)**/.gitattributes"
    return git.attempt("grep", "--quiet", "--basic-regexp", "^[^#].*filter=lfs", commit, "--", attributes).code == 0


def settings(mirror: Path) -> list[Setting]:
    """For a checkout, whether or not the operator ran `git lfs install`. They overrule its `.lfsconfig`."""
    if not is_installed():
        return []
    return [
        Setting("filter.lfs.clean", "git-lfs clean -- %f"),
        Setting("filter.lfs.smudge", "git-lfs smudge -- %f"),
        Setting("filter.lfs.process", "git-lfs filter-process"),
        Setting("filter.lfs.required", "true"),
        Setting("lfs.url", mirror.as_uri()),
        Setting("lfs.skipdownloaderrors", "true"),  # an old commit's files stay pointers
    ]


def object_file(repository: Path, oid: str) -> Path:
    return repository / "lfs/objects" / oid[:2] / oid[2:4] / oid


def stored(repository: Path) -> list[str]:
    return [path.name for path in repository.glob("lfs/objects/*/*/*") if _OID.fullmatch(path.name)]


def needed_by(git: Git, commit: str) -> list[str]:
    return [line.partition(" ")[0] for line in git("lfs", "ls-files", "--long", commit).splitlines()]


def added_by(git: Git, commit: str, known: Sequence[str]) -> list[str]:
    """The content behind each pointer that `commit`'s history holds and that of `known` does not."""
    small = ("--filter=blob:limit=1024", "--filter=object:type=blob", "--filter-provided-objects")
    blobs = git("rev-list", "--objects", "--no-object-names", *small, commit, "--not", *known).split()
    oids: dict[str, None] = {}
    for at in range(0, len(blobs), 1000):
        contents = git("cat-file", "--batch=", feed="\n".join(blobs[at : at + 1000]))
        oids |= dict.fromkeys(_POINTER.findall(contents))
    return list(oids)


def content(repository: Path, oid: str) -> Iterator[bytes]:
    with object_file(repository, oid).open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def copy(oids: Iterable[str], source: Path, target: Path) -> None:
    """Those that `source` has whole. git-lfs would make hard links, which let an agent change the original."""
    for oid in oids:
        original, copied = object_file(source, oid), object_file(target, oid)
        if copied.exists() or not original.is_file():
            continue
        copied.parent.mkdir(parents=True, exist_ok=True)
        partial = shutil.copyfile(original, copied.with_suffix(".partial"))
        with partial.open("rb") as file:
            is_whole = hashlib.file_digest(file, "sha256").hexdigest() == oid
        if is_whole:
            partial.rename(copied)
        else:
            partial.unlink()
