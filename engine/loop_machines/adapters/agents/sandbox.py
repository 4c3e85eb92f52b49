"""bubblewrap around a command of loop's own choosing, which then reads no more than a sandboxed agent does."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from loop_machines.adapters.agents.places import (
    Obstacle,
    exposed_secret,
    folders_of_secrets,
    hidden_paths,
    is_common,
)
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure

_APART = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_TEMPORARY = ("/tmp", "/var/tmp")
_EMPTIED = (*_TEMPORARY, "/run")  # other programs' sockets are there
_RESOLVER = "/etc/resolv.conf"  # often a link into /run
CANNOT_RUN = "its sandbox cannot run on the operator's machine"
NO_PROGRAM = "bwrap: execvp "  # begins what it writes when it works, and the command cannot be run


def sandboxed(
    config: Config,
    argv: list[str],
    read_only: list[Path],
    writable: list[Path],
    options: Sequence[str] = (),
    has_network: bool = False,
) -> list[str]:
    """It runs in the first of `writable`, unless bubblewrap's further `options` say where."""
    hidden = hidden_paths(config)
    if found := _obstacle(hidden):
        raise Failure(str(found), CANNOT_RUN)
    mounts = [
        *_SYSTEM,
        *(word for path in _EMPTIED if os.path.isdir(path) for word in ("--tmpfs", os.path.realpath(path))),
    ]
    mounts += [word for path in _installations(argv) for word in _bound("--ro-bind", path)]
    mounts += _hiding(config, hidden)
    if has_network:
        mounts += ["--share-net", *_bound("--ro-bind-try", Path(os.path.realpath(_RESOLVER)))]
    mounts += [word for path in read_only for word in _bound("--ro-bind-try", path)]
    mounts += [word for path in writable for word in _bound("--bind", path)]
    where = [] if "--chdir" in options else ["--chdir", str(writable[0])]
    return [os.path.abspath(shutil.which("bwrap") or ""), *_APART, *mounts, *where, *options, "--", *argv]


def rebuilt(folder: Path, leaves_out: Callable[[Path], bool], option: str) -> Iterator[str]:
    """An empty folder in its place, and its entries in that. A file that is saved anew then stays out."""
    yield from ("--tmpfs", str(folder))
    for entry in sorted(folder.iterdir()) if os.access(folder, os.R_OK) else ():
        if entry.is_symlink():
            yield from ("--symlink", os.readlink(entry), str(entry))
        elif not leaves_out(entry):
            yield from _bound(option, entry)


def _installations(argv: list[str]) -> list[Path]:
    """The entries of temporary folders that hold the program or its script, and so perhaps their libraries."""
    named = [
        path for path in (shutil.which(argv[0]), *argv[1:2]) if path and os.path.isabs(path) and os.path.isfile(path)
    ]
    paths = [Path(form(path)) for path in named for form in (os.path.normpath, os.path.realpath)]
    temporary = {Path(os.path.realpath(folder)) for folder in _TEMPORARY}
    return sorted({entry for path in paths for entry in (path, *path.parents) if entry.parent in temporary})


def _obstacle(hidden: list[Path]) -> Obstacle | None:
    if not shutil.which("bwrap"):
        return Obstacle("bubblewrap is not installed", "install it, on Linux")
    return exposed_secret(hidden)


def _hiding(config: Config, hidden: list[Path]) -> Iterator[str]:
    """Outer paths come first, since a later mount lies over an earlier one."""
    present = {path for path in hidden if os.path.exists(path)}
    folders = {folder for folder in folders_of_secrets(config, hidden) if not is_common(folder)}
    for path in sorted(present | folders):
        if not present.isdisjoint(path.parents):
            continue
        if path not in present:
            yield from rebuilt(path, present.__contains__, "--ro-bind-try")
        elif path.is_dir():
            yield from ("--tmpfs", str(path))
        elif path.parent not in folders:  # a socket
            yield from ("--ro-bind", os.devnull, str(path))


def _bound(option: str, path: Path) -> list[str]:
    return [option, str(path), str(path)]
