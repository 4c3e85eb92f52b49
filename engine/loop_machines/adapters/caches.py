"""Points build tools at an item's cache, since their own are read-only in a sandbox."""

import os
from collections.abc import Iterable
from pathlib import Path

_FOLDERS = {
    "XDG_CACHE_HOME": "xdg",  # pip, uv, Poetry, Deno, ccache and most others follow this
    "BUN_INSTALL_CACHE_DIR": "bun",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOPATH": "go",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
    "YARN_GLOBAL_FOLDER": "yarn",
    "npm_config_cache": "npm",
}


def cache_variables(cache: Path, named: Iterable[str]) -> dict[str, str]:
    """A variable that the operator set, and `named` in agent.env, keeps its value."""
    kept = {name.upper() for name in named if name in os.environ}  # npm ignores case
    return {name: str(cache / folder) for name, folder in _FOLDERS.items() if name.upper() not in kept}


def make_cache(cache: Path) -> None:
    if cache.exists():  # an agent has had it, so nothing more is written there
        return
    (cache / "cargo").mkdir(parents=True)
    cargo_config = Path.home() / ".cargo/config.toml"  # it names the operator's registry mirrors
    if cargo_config.exists():
        (cache / "cargo/config.toml").symlink_to(cargo_config)
