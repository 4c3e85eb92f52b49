"""What Claude's commands may read: a folder that holds a secret is denied, and its other entries are given back."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.agents.places import (
    Obstacle,
    exposed_secret,
    folders_of_secrets,
    hidden_paths,
    is_common,
    too_many_entries,
)
from loop_machines.lifecycle.config import Config

_MOST_BYTES = 100_000  # Claude starts each command's sandbox from one argument, which Linux limits to 128 KiB
_BYTES_AROUND_A_PATH = 20


class Reading(NamedTuple):
    hidden: list[Path]
    folders: list[Path]  # that hold one of those
    given_back: list[Path]
    links: list[Path]  # Claude gives none back

    def obstacle(self) -> Obstacle | None:
        entries = [*self.given_back, *self.links]
        if sum(2 * len(os.fsencode(each)) + _BYTES_AROUND_A_PATH for each in entries) <= _MOST_BYTES:
            return exposed_secret(self.hidden)
        return too_many_entries("Claude", entries)

    def making_links(self) -> str:
        """For a shell in the sandbox, where a denied folder is an empty one of its own."""
        pairs = (shlex.join([os.readlink(link), str(link)]) for link in self.links)
        return "".join(f"ln -sT -- {pair} 2>/dev/null\n" for pair in pairs)


def around(config: Config, operators_rules: Iterable[str]) -> Reading:
    hidden = hidden_paths(config)
    if sys.platform != "linux":
        return Reading(hidden, [], [], [])
    closed = [*(glob.escape(str(path)) for path in hidden), *map(_pattern, operators_rules)]
    folders = {each for each in folders_of_secrets(config, hidden) if not is_common(each) and not _is_in(each, closed)}
    entries = sorted(entry for folder in folders if os.access(folder, os.R_OK) for entry in folder.iterdir())
    links = [entry for entry in entries if entry.is_symlink()]
    given_back = [each for each in entries if not (each in folders or each.is_symlink() or _is_in(each, closed))]
    return Reading(hidden, sorted(folders), given_back, links)


def _is_in(path: Path, patterns: list[str]) -> bool:
    return any(fnmatchcase(str(part), pattern) for part in (path, *path.parents) for pattern in patterns)


def _pattern(rule: str) -> str:
    """For one of the operator's own denials, which giving back the same path would lift."""
    path = re.sub(r"^Read\((.*)\)$", r"\1", rule).replace("//", "/")
    path = re.sub(r"/\**$", "", path).replace("/**/", "/*")
    return os.path.realpath(os.path.expanduser(path)) if path.startswith(("/", "~")) else ""
