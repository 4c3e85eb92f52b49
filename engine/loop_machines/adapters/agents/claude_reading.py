"""On Linux, a denied file shows to a running command as soon as an editor replaces it, or git renews a login.

So the folder that holds it is denied, and its other entries are given back.
"""

import glob
import os
import re
import shlex
import stat
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from loop_machines.lifecycle.failures import Failure

_SYSTEM_FOLDERS = (Path("/"), Path("/etc"))
_MOST_BYTES = 100_000  # Claude starts each command's sandbox from one argument, which Linux limits to 128 KiB
_BYTES_AROUND_A_PATH = 20


class Reading(NamedTuple):
    denied: list[Path]
    given_back: list[Path]
    links: list[Path]  # Claude gives none back

    def making_links(self) -> str:
        """For a shell in the sandbox, where a denied folder is an empty one of its own."""
        pairs = (shlex.join([os.readlink(link), str(link)]) for link in self.links)
        return "".join(f"ln -sT -- {pair} 2>/dev/null\n" for pair in pairs)


def around(hidden: list[Path], beside_config: Path, operators_rules: Iterable[str]) -> Reading:
    if sys.platform != "linux":
        return Reading([], [], [])
    parents = {Path(os.path.realpath(beside_config)), *(path.parent for path in hidden if os.path.isfile(path))}
    closed = [*(glob.escape(str(path)) for path in hidden), *map(_pattern, operators_rules)]
    folders = sorted(each for each in parents if _is_own(each) and not _is_in(each, closed))
    entries = [entry for folder in folders for entry in sorted(folder.iterdir())]
    links = [entry for entry in entries if entry.is_symlink()]
    given_back = [each for each in entries if each not in {*folders, *links} and not _is_in(each, closed)]
    if sum(2 * len(os.fsencode(each)) + _BYTES_AROUND_A_PATH for each in (*given_back, *links)) > _MOST_BYTES:
        fullest = max(folders, key=lambda folder: sum(entry.parent == folder for entry in entries))
        raise Failure(f"Claude must be given each entry of {fullest}, which are too many; move some into a subfolder")
    return Reading(folders, given_back, links)


def _is_own(folder: Path) -> bool:
    """Not the system's, nor shared like /tmp."""
    is_listable = os.access(folder, os.R_OK)
    return is_listable and folder not in _SYSTEM_FOLDERS and not folder.stat().st_mode & stat.S_ISVTX


def _is_in(path: Path, patterns: list[str]) -> bool:
    return any(fnmatchcase(str(part), pattern) for part in (path, *path.parents) for pattern in patterns)


def _pattern(rule: str) -> str:
    """For one of the operator's own denials, which giving back the same path would lift."""
    path = re.sub(r"^Read\((.*)\)$", r"\1", rule).replace("//", "/")
    path = re.sub(r"/\**$", "", path).replace("/**/", "/*")
    return os.path.realpath(os.path.expanduser(path)) if path.startswith(("/", "~")) else ""
