"""Codex's settings for a turn, as `-c` options, which outrank its config files."""

import json
import os
import shutil
import stat
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop_machines.adapters.agents.places import Places, hidden_paths, home_of
from loop_machines.adapters.caches import cache_variables
from loop_machines.lifecycle.config import Config

_MOUNTED_BY_CODEX = (Path("/dev"), Path("/proc"))
_MINIMAL = ("/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr")  # what ":minimal" opens whole
PATTERN_CHARACTERS = frozenset("*?[]")  # Codex takes a path with one of these for a pattern
_MOST_PER_FOLDER = 200  # the whole profile must fit in one argument


def codex_home() -> Path:
    return Path(os.path.realpath(home_of("CODEX_HOME", ".codex")))


def operators_config(name: str = "config.toml") -> dict[str, Any]:
    """Empty when it cannot be read, which Codex reports itself."""
    try:
        return tomllib.loads((codex_home() / name).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def options(config: Config, places: Places) -> list[str]:
    workspace = places.checkout.workspace
    cache = places.checkout.cache
    filesystem = _filesystem(config, places)
    variables = cache_variables(cache, config.agent.env)
    if filesystem.get(str(_temporary_folder())) != "write":
        variables["TMPDIR"] = str(cache)
    settings = {
        "default_permissions": "loop",
        "permissions.loop": {"filesystem": filesystem, "network": {"enabled": bool(config.agent.allowed_hosts)}},
        # Trust would load the checkout's config, hooks and servers, and can come from a folder above.
        "projects": {str(workspace): {"trust_level": "untrusted"}},
        "shell_environment_policy.exclude": _withheld(),
        "shell_environment_policy.set": variables,
    }
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _withheld() -> list[str]:
    """The variables that the program has and its commands do not."""
    names = ["OPENAI_*", "CODEX_*KEY*", "CODEX_*TOKEN*", "ANTHROPIC_*", "AWS_BEARER_TOKEN_BEDROCK"]
    for path in codex_home().glob("*config.toml"):  # a profile is such a file too
        for provider in operators_config(path.name).get("model_providers", {}).values():
            names += provider.get("env_http_headers", {}).values()
            if "env_key" in provider:
                names.append(provider["env_key"])
    return names


def _temporary_folder() -> Path:
    return Path(os.path.realpath(os.environ.get("TMPDIR") or "/tmp"))


def _filesystem(config: Config, places: Places) -> dict[str, str]:
    """Lists what may be read: Codex cannot open a read-only folder, such as the git data, inside a denied one."""
    checkout = places.checkout
    hidden = [path for path in hidden_paths(config) if os.path.exists(path)]
    readable = [*_all_but(hidden, _needed(config), Path("/")), checkout.git_dir, checkout.mirror, places.thread_folder]
    readable += [codex_home() / "packages", codex_home() / "skills"]  # its own installer puts it in the first
    writable = [checkout.workspace, checkout.cache]
    for folder in (Path("/tmp").resolve(), _temporary_folder()):
        if not any(path.is_relative_to(folder) for path in (config.root, config.folder.resolve(), codex_home())):
            writable.append(folder)
    # While a profile denies anything, no rule of the operator's runs a command outside the sandbox.
    denied = [config.root / "ledger.sqlite"]
    opened = [*map(Path, _MINIMAL), *writable]
    denied += [path for path in hidden if any(path.is_relative_to(folder) for folder in opened)]
    access = {":minimal": "read"}  # for the links /bin and /lib
    access |= {str(path): "read" for path in readable if os.path.exists(path)}
    access |= {str(path): "write" for path in writable}
    return access | {str(path): "deny" for path in denied}


def _all_but(hidden: list[Path], needed: set[Path], folder: Path) -> Iterator[Path]:
    """The fewest paths that cover what `folder` holds and nothing hidden. Codex mounts no link."""
    for path in _entries(folder, needed):
        if path in hidden or path in _MOUNTED_BY_CODEX or os.path.islink(path):
            continue
        if any(each.is_relative_to(path) for each in hidden):
            yield from _all_but(hidden, needed, path)
        elif os.path.isdir(path) or os.path.isfile(path):
            yield path


def _needed(config: Config) -> set[Path]:
    """The folders that lead to a program, or to the operator's home."""
    program = shutil.which((config.agent.command or ["codex"])[0]) or "/"
    paths = [Path(os.path.realpath(path)) for path in (os.path.expanduser("~"), program, *os.get_exec_path())]
    return {part for path in paths for part in (path, *path.parents)}


def _entries(folder: Path, needed: set[Path]) -> list[Path]:
    try:
        paths = list(folder.iterdir())
        shared = folder.stat().st_mode & stat.S_ISVTX
    except OSError:  # it may still be passed through
        return [path for path in needed if path.parent == folder]
    if shared:  # such as /tmp, where anyone can put a link in an entry's place
        return [path for path in paths if path in needed]
    paths = [path for path in paths if path.name.isprintable() and PATTERN_CHARACTERS.isdisjoint(path.name)]
    paths.sort(key=lambda path: (path not in needed, not path.name.startswith("."), path.name))
    return paths[:_MOST_PER_FOLDER]
