"""Codex's settings for a turn, as `-c` options, which outrank its config files."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from loop_machines.adapters.agents.codex_reading import PATTERN_CHARACTERS, SYSTEM_FOLDERS, all_but, real
from loop_machines.adapters.agents.codex_shadow import Shadow
from loop_machines.adapters.agents.places import (
    Obstacle,
    Places,
    exposed_secret,
    folders_of_secrets,
    hidden_paths,
    home_of,
    too_many_entries,
)
from loop_machines.adapters.caches import cache_variables
from loop_machines.lifecycle.config import Config

# Codex hands the whole profile to each command's sandbox as JSON in one argument, which Linux limits to 128 KiB.
_MOST_BYTES = 120_000
_BYTES_AROUND_A_PATH = 55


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
        "tools.update_plan.enabled": True,  # for the status comment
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


def _writable_temporary_folders(config: Config, hidden: list[Path]) -> list[Path]:
    """Codex is given each whole, so none that has a secret's folder in it."""
    own = (config.root, codex_home(), *folders_of_secrets(config, hidden))
    folders = (real("/tmp"), _temporary_folder())
    return [folder for folder in folders if not any(path.is_relative_to(folder) for path in own)]


def _filesystem(config: Config, places: Places) -> dict[str, str]:
    access = _outside_the_root(config)
    access |= {str(path): "read" for path in _read_only(places) if os.path.exists(path)}
    return access | {str(path): "write" for path in _writable(places)}


def _read_only(places: Places) -> list[Path]:
    return [places.checkout.git_dir, places.checkout.mirror, places.thread_folder]


def _writable(places: Places) -> list[Path]:
    fetched = [path for path in places.checkout.fetched_into if path.is_dir() and real(path) == path]
    return [places.checkout.workspace, places.checkout.cache, places.report_folder, *fetched]


def _hidden(config: Config) -> list[Path]:
    return [path for path in hidden_paths(config) if os.path.exists(path)]


def unseen(config: Config) -> list[Path]:
    """What its commands lack though it is no secret. The system's own links, such as /lib32, do not count."""
    hidden = _hidden(config)
    lost = all_but(hidden, _writable_temporary_folders(config, hidden), config).lost
    return [path for path in lost if path.parent != Path("/") or _is_operators_folder(real(path))]


def _is_operators_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_relative_to("/usr")


def _outside_the_root(config: Config) -> dict[str, str]:
    """The part of the profile that is the same for every item."""
    hidden = _hidden(config)
    writable = _writable_temporary_folders(config, hidden)
    readable = all_but(hidden, writable, config).given
    readable += [codex_home() / "packages", codex_home() / "skills"]  # its own installer puts it in the first
    # While a profile denies anything, no rule of the operator's runs a command outside the sandbox.
    denied = [config.root / "ledger.sqlite"]
    shadow = Shadow(config, hidden)
    hidden = [path for path in hidden if not shadow.leaves_out(path)]
    for folder in (*SYSTEM_FOLDERS, *writable):  # where /lib is a link, what /usr/lib holds has two names
        denied += [folder / path.relative_to(real(folder)) for path in hidden if path.is_relative_to(real(folder))]
    access = {":minimal": "read"}  # for the links /bin and /lib
    access |= {str(path): "read" for path in readable if os.path.exists(path)}
    access |= {str(path): "write" for path in writable}
    return access | {str(path): "deny" for path in denied}


def launcher(config: Config, places: Places) -> list[str]:
    return Shadow(config, hidden_paths(config)).argv(_read_only(places), _writable(places))


def obstacle(config: Config) -> Obstacle | None:
    if not PATTERN_CHARACTERS.isdisjoint(str(config.root)):
        return Obstacle(f"Codex takes {config.root} for a pattern", "choose a state.root without *, ?, [ or ]")
    hidden = hidden_paths(config)
    if found := exposed_secret(hidden) or Shadow(config, hidden).obstacle():
        return found
    paths = list(map(Path, _outside_the_root(config)))
    if sum(len(os.fsencode(path)) + _BYTES_AROUND_A_PATH for path in paths) > _MOST_BYTES:
        return too_many_entries("Codex", paths)
    return None
