"""What Codex's commands may read, as a list of paths.

A list, and not "/" with denials: Codex cannot open a read-only folder, such as the git data, inside a denied one,
and a denied file shows to a running command as soon as an editor replaces it.
"""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.agents.places import is_shared
from loop_machines.lifecycle.config import Config

SYSTEM_FOLDERS = tuple(map(Path, ("/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr")))  # ":minimal" opens them whole
PATTERN_CHARACTERS = frozenset("*?[]")  # Codex takes a path with one of these for a pattern
_MOUNTED_BY_CODEX = (Path("/dev"), Path("/proc"))
_TOP = Path("/")


class _Bounds(NamedTuple):
    hidden: list[Path]
    closed: list[Path]  # no link may lead through these
    needed: set[Path]  # the folders that lead to a program, or to the operator's home


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


@dataclass
class Cover:
    """The fewest paths that cover everything but the system folders and what is hidden."""

    given: list[Path] = field(default_factory=list)
    lost: list[Path] = field(default_factory=list)  # neither hidden nor given


def all_but(hidden: list[Path], writable: list[Path], config: Config) -> Cover:
    program = shutil.which((config.agent.command or ["codex"])[0]) or "/"
    ends = map(real, (os.path.expanduser("~"), program, *os.get_exec_path()))
    needed = {part for end in ends for part in (end, *end.parents)}
    cover = Cover()
    _extend(cover, _TOP, _Bounds(hidden, [*hidden, *writable, *_MOUNTED_BY_CODEX], needed))
    return cover


def _extend(cover: Cover, folder: Path, bounds: _Bounds) -> None:
    behind_link = folder != real(folder)
    for path in _entries(folder, bounds.needed):
        target = real(path)
        is_hidden = any(target.is_relative_to(each) for each in bounds.hidden)
        if path in SYSTEM_FOLDERS or target in _MOUNTED_BY_CODEX or is_hidden:
            continue
        if not os.path.isdir(path) and not os.path.isfile(path):
            continue
        if not _can_be_given(path, bounds):
            cover.lost.append(path)
        elif not any(each.is_relative_to(target) for each in bounds.hidden):
            cover.given.append(path)
        elif not (behind_link and path.is_symlink()):  # a second such link may lead in a circle
            _extend(cover, path, bounds)


def _can_be_given(path: Path, bounds: _Bounds) -> bool:
    if not (path.name.isprintable() and PATTERN_CHARACTERS.isdisjoint(path.name)):
        return False
    return not path.is_symlink() or (path.parent != _TOP and _is_safe(path, bounds))  # Codex mounts no link in "/"


def _entries(folder: Path, needed: set[Path]) -> list[Path]:
    known = [folder / path.name for path in needed if path.parent == real(folder) and path != _TOP]
    try:
        return sorted(known if is_shared(folder) else folder.iterdir())
    except OSError:  # it may still be passed through
        return sorted(known)


def _is_safe(link: Path, bounds: _Bounds) -> bool:
    """Codex mounts a link's target anew for each command, so no command may be able to redirect it."""
    for step in _steps(link):
        if any(step.is_relative_to(folder) for folder in bounds.closed):
            return False
        if step not in bounds.needed and is_shared(step.parent):
            return False
    return True


def _steps(path: Path) -> Iterator[Path]:
    """Each entry that is passed in resolving `path`."""
    for part in (path, *path.parents):
        step = real(part.parent) / part.name
        yield step
        if step.is_symlink():
            yield from _steps(step.parent / step.readlink())
