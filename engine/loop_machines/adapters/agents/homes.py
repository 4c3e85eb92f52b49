"""The home that a sandboxed program has, and what it gets there from the operator's."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from loop_machines.adapters.agents.files import text_within
from loop_machines.adapters.workspaces.files import remove

_LINKED = (".asdf", ".rustup", ".tool-versions")  # that tools look for in whatever home they have
_SETTING = re.compile(r"""(?:key|token|secret|password|access|refresh)["']?\s*[:=]\s*["']?(\w[^\s"',]{15,})""", re.I)
_PACKAGES = "node_modules"


def furnish(home: Path, names: Iterable[str]) -> None:
    """Those of the operator's are copied anew, so that no change of the agent's to them lasts."""
    home.mkdir(parents=True, exist_ok=True)
    _cleared(home, ".gitconfig").write_text(_git_identity(), encoding="utf-8")
    for name in [name for name in _LINKED if (Path.home() / name).exists()]:
        _cleared(home, name).symlink_to(Path.home() / name)
    for name in names:
        original, copy = Path.home() / name, _cleared(home, name)
        if original.is_dir():
            shutil.copytree(original, copy, ignore=_uncopyable)
        elif original.exists():
            shutil.copy(original, copy)


def secrets_among(names: Iterable[str]) -> Iterator[str]:
    """In those files and folders of the operator's, the values of settings that are named like a secret."""
    for path in (path for name in names for path in _files_in(Path.home() / name)):
        values = _SETTING.findall(text_within(Path("/"), path))
        yield from (value for value in values if re.search(r"\d", value))  # else it names a variable


def _files_in(path: Path) -> Iterator[Path]:
    yield path
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if name != _PACKAGES]
        yield from (Path(folder, name) for name in files)


def _uncopyable(folder: str, names: list[str]) -> list[str]:
    """Sockets, and links that lead nowhere."""
    return [name for name in names if not (Path(folder, name).is_file() or Path(folder, name).is_dir())]


def _git_identity() -> str:
    """As git finds it for the operator, whose config may include files that only their home has."""
    if not shutil.which("git"):
        return ""
    argv = ["git", "config", "--get-regexp", r"^user\.(name|email)$"]
    found = subprocess.run(argv, cwd="/", capture_output=True, text=True, errors="replace").stdout
    settings = re.findall(r"^user\.(\w+) (.*)", found, re.M)
    return "[user]\n" + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings)


def _cleared(home: Path, name: str) -> Path:
    """Its place there, with no link on the way that the agent may have left."""
    path = home / name
    for folder in reversed(path.parents[: len(Path(name).parts) - 1]):
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
    remove(path)
    return path
