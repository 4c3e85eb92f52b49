"""Codex's settings for a turn, as `-c` options, which outrank its config files."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.agents.codex_reading import PATTERN_CHARACTERS, SYSTEM_FOLDERS, all_but, real
from loop_machines.adapters.agents.places import Places, hidden_paths, home_of
from loop_machines.adapters.caches import cache_variables
from loop_machines.lifecycle.config import Config

_BUBBLEWRAP = ("bwrap", "--unshare-user", "--dev-bind", "/", "/")
# Codex hands the whole profile to each command's sandbox as JSON in one argument, which Linux limits to 128 KiB.
_MOST_BYTES = 120_000
_BYTES_AROUND_A_PATH = 55


class Obstacle(NamedTuple):
    """Why Codex's commands could not work here."""

    cause: str
    fix: str


def codex_home() -> Path:
    return real(home_of("CODEX_HOME", ".codex"))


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
    return real(os.environ.get("TMPDIR") or "/tmp")


def _writable_temporary_folders(config: Config) -> list[Path]:
    own = (config.root, config.folder.resolve(), codex_home())
    folders = (real("/tmp"), _temporary_folder())
    return [folder for folder in folders if not any(path.is_relative_to(folder) for path in own)]


def _filesystem(config: Config, places: Places) -> dict[str, str]:
    access = _outside_the_root(config)
    access |= {str(path): "read" for path in _read_only(places) if os.path.exists(path)}
    return access | {str(path): "write" for path in _writable(places)}


def _read_only(places: Places) -> list[Path]:
    return [places.checkout.git_dir, places.checkout.mirror, places.thread_folder]


def _writable(places: Places) -> list[Path]:
    return [places.checkout.workspace, places.checkout.cache]


def _outside_the_root(config: Config) -> dict[str, str]:
    """The part of the profile that is the same for every item."""
    hidden = [path for path in hidden_paths(config) if os.path.exists(path)]
    writable = _writable_temporary_folders(config)
    readable = all_but(hidden, writable, config)
    readable += [codex_home() / "packages", codex_home() / "skills"]  # its own installer puts it in the first
    # While a profile denies anything, no rule of the operator's runs a command outside the sandbox.
    denied = [config.root / "ledger.sqlite"]
    if _needs_shadow(config):
        hidden = [path for path in hidden if path != config.root]
    for folder in (*SYSTEM_FOLDERS, *writable):  # where /lib is a link, what /usr/lib holds has two names
        denied += [folder / path.relative_to(real(folder)) for path in hidden if path.is_relative_to(real(folder))]
    access = {":minimal": "read"}  # for the links /bin and /lib
    access |= {str(path): "read" for path in readable if os.path.exists(path)}
    access |= {str(path): "write" for path in writable}
    return access | {str(path): "deny" for path in denied}


def _needs_shadow(config: Config) -> bool:
    return sys.platform == "linux" and any(config.root.is_relative_to(folder) for folder in SYSTEM_FOLDERS)


def shadow(config: Config, places: Places) -> list[str]:
    """What to start Codex with, so that a state root that no list can leave out holds only the item's own places."""
    if not _needs_shadow(config):
        return []
    argv = [*_BUBBLEWRAP, "--tmpfs", str(config.root)]
    for path in _read_only(places):
        argv += ["--ro-bind-try", str(path), str(path)]
    for path in _writable(places):
        argv += ["--bind", str(path), str(path)]
    return [*argv, "--"]


def obstacle(config: Config) -> Obstacle | None:
    if not PATTERN_CHARACTERS.isdisjoint(str(config.root)):
        return Obstacle(f"Codex takes {config.root} for a pattern", "choose a state.root without *, ?, [ or ]")
    if _needs_shadow(config) and not _bubblewrap_nests():
        cause = f"Codex needs bubblewrap around its own sandbox to hide {config.root}, and that cannot run"
        return Obstacle(cause, "install bubblewrap, or choose a state.root outside /etc and /usr")
    paths = list(_outside_the_root(config))
    if sum(len(os.fsencode(path)) + _BYTES_AROUND_A_PATH for path in paths) > _MOST_BYTES:
        [(folder, count)] = Counter(map(os.path.dirname, paths)).most_common(1)
        cause = f"Codex must be given each of the {count} entries of {folder}, which are too many"
        return Obstacle(cause, "move some into a subfolder")
    return None


def _bubblewrap_nests() -> bool:
    """AppArmor may allow one sandbox, and not another inside it."""
    if not shutil.which("bwrap"):
        return False
    argv = [*_BUBBLEWRAP, *_BUBBLEWRAP, "true"]
    return subprocess.run(argv, env={"PATH": os.pathsep.join(os.get_exec_path())}, capture_output=True).returncode == 0
