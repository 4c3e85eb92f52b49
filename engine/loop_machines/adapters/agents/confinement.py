"""The sandbox around a whole agent program, and the home that it has there."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from loop_machines.adapters.agents.dialect import NOT_INSTALLED
from loop_machines.adapters.agents.places import Places
from loop_machines.adapters.agents.sandbox import CANNOT_RUN, NO_PROGRAM, sandboxed
from loop_machines.adapters.caches import cache_variables, make_cache
from loop_machines.adapters.workspaces.files import remove
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure

_LINKED = (".gitconfig", ".asdf", ".rustup", ".tool-versions")  # that tools look for in whatever home they have
_XDG = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}


class Confinement:
    """Each item has its own home, since a program keeps all its conversations in one."""

    def __init__(self, config: Config, places: Places, program: str) -> None:
        self.config, self.places, self.home = config, places, places.homes / program
        self.is_on = config.agent.is_sandboxed
        # Agents find a conversation by its folder, so a linked pull request's workspace shows in the item's place.
        self.folder = places.own_workspace if self.is_on else places.checkout.workspace

    def prepare(self, usual_files: Iterable[str] = ()) -> None:
        """They are copied for each turn, so that no change of the agent's to them lasts."""
        if not self.is_on:
            return
        make_cache(self.places.checkout.cache)
        self.home.mkdir(parents=True, exist_ok=True)
        for name in [name for name in _LINKED if (Path.home() / name).exists()]:
            self._cleared(name).symlink_to(Path.home() / name)
        for name in self.config.agent.files:
            if not (Path.home() / name).exists():
                raise Failure(f"{self.config.where('agent.files')}: there is no {Path.home() / name}")
        for name in (*usual_files, *self.config.agent.files):
            original, copy = Path.home() / name, self._cleared(name)
            if original.is_dir():
                shutil.copytree(original, copy, symlinks=True)
            elif original.exists():
                shutil.copy(original, copy)

    def _cleared(self, name: str) -> Path:
        """Its place in the home, with no link on the way that the agent may have left."""
        path = self.home / name
        for folder in reversed(path.parents[: len(Path(name).parts) - 1]):
            if folder.is_symlink() or not folder.is_dir():
                remove(folder)
                folder.mkdir()
        remove(path)
        return path

    def around(self, argv: list[str], hiding: Iterable[Path] = ()) -> list[str]:
        """`hiding` are files and folders in the workspace that are to seem empty."""
        if not self.is_on:
            return argv
        places, layout = self.places, self.places.checkout
        variables = {"HOME": self.home, "TMPDIR": "/tmp", **{name: self.home / path for name, path in _XDG.items()}}
        variables |= cache_variables(layout.cache, self.config.agent.env)
        options = [word for name, value in variables.items() for word in ("--setenv", name, str(value))]
        options += ["--bind", str(layout.workspace), str(self.folder), "--chdir", str(self.folder)]
        options += [word for path in hiding for word in self._emptied(path)]
        writable = [layout.workspace, layout.cache, places.report_folder, self.home]
        writable += [layout.git_dir] if layout.git_dir.exists() else []
        return sandboxed(self.config, argv, [places.thread_folder, layout.mirror], writable, options, has_network=True)

    def _emptied(self, path: Path) -> list[str]:
        workspace, real = self.places.checkout.workspace.resolve(), Path(os.path.realpath(path))
        if not (real.is_relative_to(workspace) and real.exists()):
            return []
        shown = str(self.folder / real.relative_to(workspace))
        if real.is_dir():
            return ["--tmpfs", shown]
        empty = self.places.scratch / "empty"  # not /dev/null, which would make `git add` fail
        empty.touch()
        return ["--ro-bind", str(empty), shown]


def cause_in(errors: str) -> str:
    """Empty unless the sandbox, and not the agent, wrote them."""
    if errors.startswith(NO_PROGRAM):
        return NOT_INSTALLED
    return CANNOT_RUN if errors.startswith("bwrap: ") else ""
