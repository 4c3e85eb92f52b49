"""The folders that a turn works in, and the paths that its commands must not read."""

import os
import re
import shutil
import stat
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.layout import Layout
from loop_machines.lifecycle.config import Config

_SYSTEM_FOLDERS = tuple(map(Path, ("/", "/etc", "/usr", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin")))
_BESIDE_CONFIG = ("env", ".env", ".envrc", ".git")  # a clone's remote URL may hold a token
_IN_HOME = (
    ".aws",
    ".claude",
    ".claude.json",
    ".codex",
    ".gcm",
    ".gemini",
    ".git-credential-cache",
    ".git-credentials",
    ".netrc",
    ".qwen",
    ".ssh",
    *(".azure", ".gnupg", ".okta", ".terraformrc", ".vault-token"),  # Claude hides these itself, unless given them
)
_IN_CONFIG_HOME = ("anthropic", "gcloud", "gh", "git/credentials", "hub", "opencode")
_SESSION_SOCKETS = ("bus", "gcr", "gnupg", "keyring", "systemd")  # gh may keep its token in the keyring
_NAMED_BY = (
    "AWS_SHARED_CREDENTIALS_FILE",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "GH_CONFIG_DIR",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "SSH_AUTH_SOCK",
)


class Places(NamedTuple):
    checkout: Layout
    thread_folder: Path
    report_folder: Path
    scratch: Path  # for files that the agent's program reads and its commands cannot
    homes: Path  # of the programs that loop sandboxes whole
    own_workspace: Path  # the item's, which `checkout` is too unless that is a linked pull request's


class Obstacle(NamedTuple):
    """Why an agent's commands could not work here, or not safely."""

    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause}; {self.fix}"


def is_shared(folder: Path) -> bool:
    """Such as /tmp, where anyone can put a link in an entry's place."""
    return bool(folder.stat().st_mode & stat.S_ISVTX)


def is_common(folder: Path) -> bool:
    """Every command needs it, so it cannot be hidden."""
    return folder in _SYSTEM_FOLDERS or is_shared(folder)


def folders_of_secrets(config: Config, hidden: list[Path]) -> set[Path]:
    """On Linux, a hidden file shows to a running command as soon as it is saved anew, unless its folder is hidden."""
    return {Path(os.path.realpath(config.folder)), *(path.parent for path in hidden if os.path.isfile(path))}


def exposed_secret(hidden: list[Path]) -> Obstacle | None:
    for path in hidden if sys.platform == "linux" else ():
        if os.path.isfile(path) and is_common(path.parent):
            cause = f"{path} cannot stay hidden from the agent, since every command needs {path.parent}"
            return Obstacle(cause, "move it into a folder of its own")
    return None


def too_many_entries(agent: str, entries: list[Path]) -> Obstacle:
    [(folder, count)] = Counter(entry.parent for entry in entries).most_common(1)
    cause = f"{agent} must be given each of the {count} entries of {folder}, which are too many"
    return Obstacle(cause, "move some into a subfolder")


def home_of(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def hidden_paths(config: Config) -> list[Path]:
    """Resolved, and not all there. An item's own places lie inside the first, the state root."""
    home = Path.home()
    paths = [config.root]
    paths += [config.folder / name for name in _BESIDE_CONFIG]
    paths += [*config.folder.glob(".env.*"), *config.folder.glob("*.env")]
    paths += map(Path, filter(None, [config.github.app.private_key_file, config.workers.tls.key_file]))
    paths += [home / name for name in _IN_HOME]
    paths += home.glob(".claude.json.*")
    for folder in (home / ".config", home_of("XDG_CONFIG_HOME", ".config")):
        paths += [folder / name for name in _IN_CONFIG_HOME]
    paths.append(home_of("XDG_CACHE_HOME", ".cache") / "git/credential")
    paths += [home_of("XDG_DATA_HOME", ".local/share") / name for name in ("keyrings", "opencode")]
    paths += [Path(f"/run/user/{os.getuid()}", name) for name in _SESSION_SOCKETS]
    paths += [Path(os.environ[name]) for name in _NAMED_BY if os.environ.get(name)]
    paths += _git_stores(config.folder)
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))


def _git_stores(folder: Path) -> list[Path]:
    """The files that a `store --file` credential helper names."""
    if not shutil.which("git"):
        return []
    argv = ["git", "config", "--get-regexp", r"^credential\..*helper$"]
    helpers = subprocess.run(argv, cwd=folder, capture_output=True, text=True, errors="replace").stdout
    names = re.findall(r"""store +--file[ =]+("[^"]+"|'[^']+'|\S+)""", helpers)
    return [folder / os.path.expanduser(os.path.expandvars(name.strip("\"'"))) for name in names]
