"""The sandbox around a whole agent program."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from loop_machines.adapters.agents.dialect import NOT_INSTALLED
from loop_machines.adapters.agents.homes import furnish
from loop_machines.adapters.agents.places import Places
from loop_machines.adapters.agents.sandbox import CANNOT_RUN, NO_PROGRAM, sandboxed
from loop_machines.adapters.caches import cache_variables, make_cache
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure

_XDG = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}


class Confinement:
    """Each item has its own home, since a program keeps all its conversations in one."""

    def __init__(self, config: Config, places: Places, program: str) -> None:
        self.config, self.places, self.home = config, places, places.homes / program
        self.is_on = config.agent.is_sandboxed
        # Agents find a conversation by its folder, so a linked pull request's workspace shows in the item's place.
        self.folder = places.own_workspace if self.is_on else places.checkout.workspace

    def prepare(self, usual_files: Iterable[str] = ()) -> None:
        if not self.is_on:
            return
        for name in self.config.agent.files:
            if not (Path.home() / name).exists():
                raise Failure(f"{self.config.where('agent.files')}: there is no {Path.home() / name}")
        make_cache(self.places.checkout.cache)
        furnish(self.home, [*usual_files, *self.config.agent.files])

    def around(self, argv: list[str], mounts: Sequence[str] = ()) -> list[str]:
        if not self.is_on:
            return argv
        places, layout = self.places, self.places.checkout
        variables = {"HOME": self.home, "TMPDIR": "/tmp", **{name: self.home / path for name, path in _XDG.items()}}
        variables |= cache_variables(layout.cache, self.config.agent.env)
        options = [word for name, value in variables.items() for word in ("--setenv", name, str(value))]
        options += ["--bind", str(layout.workspace), str(self.folder), "--chdir", str(self.folder)]
        options += mounts
        writable = [layout.workspace, layout.cache, places.report_folder, self.home]
        writable += [layout.git_dir] if layout.git_dir.exists() else []
        return sandboxed(self.config, argv, [places.thread_folder, layout.mirror], writable, options, has_network=True)

    def _as_shown(self, path: Path) -> str:
        """Empty unless it leads to something in the workspace."""
        workspace, real = self.places.checkout.workspace.resolve(), Path(os.path.realpath(path))
        return (
            str(self.folder / real.relative_to(workspace)) if real.is_relative_to(workspace) and real.exists() else ""
        )

    def freezing(self, path: Path) -> list[str]:
        """The mount that makes it read-only."""
        shown = self._as_shown(path)
        return ["--ro-bind", os.path.realpath(path), shown] if shown else []

    def emptying(self, path: Path) -> list[str]:
        """The mount that makes it seem empty."""
        shown = self._as_shown(path)
        if not shown:
            return []
        if path.is_dir():
            return ["--tmpfs", shown]
        empty = self.places.scratch / "empty"  # not /dev/null, which would make `git add` fail
        empty.touch()
        return ["--ro-bind", str(empty), shown]


def cause_in(errors: str) -> str:
    """Empty unless the sandbox, and not the agent, wrote them."""
    if errors.startswith(NO_PROGRAM):
        return NOT_INSTALLED
    return CANNOT_RUN if errors.startswith("bwrap: ") else ""
