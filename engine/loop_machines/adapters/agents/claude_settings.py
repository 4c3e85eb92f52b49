"""Claude Code's settings for a turn. It reads no settings file, so nothing but these shapes its sandbox."""

import json
import os
import re
from pathlib import Path
from typing import Any

from loop_machines.adapters.agents import claude_reading
from loop_machines.adapters.agents.files import text_within
from loop_machines.adapters.agents.places import Places, home_of
from loop_machines.lifecycle.config import Config

# Of the operator's own settings, those that say how to log in and how to write. None opens the sandbox.
_CARRIED = (
    "alwaysThinkingEnabled",
    "attribution",
    "awsAuthRefresh",
    "awsCredentialExport",
    "cleanupPeriodDays",
    "effortLevel",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "gcpAuthRefresh",
    "includeCoAuthoredBy",
    "language",
    "model",
    "modelOverrides",
    "theme",
)
_MANAGED = Path("/etc/claude-code")
_DENIALS = (("sandbox", "filesystem", "denyRead"), ("permissions", "deny"))
_KEY_HELPER = "CLAUDE_LOOP_KEY_HELPER"  # its command line may hold the key, so it stays out of argv
_LOGIN_VARIABLE = re.compile(r"ANTHROPIC_\w+|CLAUDE_\w*(KEY|TOKEN|SECRET|PASSPHRASE)\w*|OPENAI_API_KEY|CODEX_API_KEY")
_SECRET_WORD = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|HEADERS")
_BEDROCK_LOGIN = ("AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


def claude_home() -> Path:
    return Path(os.path.realpath(home_of("CLAUDE_CONFIG_DIR", ".claude")))


def _operators(*keys: str, file: Path | None = None) -> Any:
    """A value in the operator's settings.json, or None. Claude too passes over a file that it cannot read."""
    try:
        value = json.loads((file or claude_home() / "settings.json").read_bytes())
        for key in keys:
            value = value[key]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return value


def _operators_variables() -> dict[str, str]:
    given = _operators("env")
    return {name: str(value) for name, value in given.items()} if isinstance(given, dict) else {}


def login_variables() -> dict[str, str]:
    helper = _operators("apiKeyHelper")
    return _operators_variables() | ({_KEY_HELPER: str(helper)} if helper else {})


def login_settings() -> dict[str, Any]:
    carried = {key: _operators(key) for key in _CARRIED}
    if _operators("apiKeyHelper"):
        carried["apiKeyHelper"] = f'eval "${_KEY_HELPER}"'
    return {key: value for key, value in carried.items() if value is not None}


def settings(config: Config, places: Places) -> dict[str, Any]:
    denied = [*(_operators("permissions", "deny") or ()), "Agent(isolation:worktree)"]  # its edits would be lost
    return login_settings() | {
        "disableAllHooks": True,
        "claudeMdExcludes": _unsafe_instructions(places.checkout.workspace),
        # Here and not in an option: an older Claude drops invalid settings whole, and Bash must go with the sandbox.
        "permissions": {"allow": ["Bash", "Skill"], "deny": denied},
        "sandbox": {
            "enabled": True,
            "failIfUnavailable": True,
            "autoAllowBashIfSandboxed": True,
            "allowUnsandboxedCommands": False,
            "network": {"allowedDomains": config.agent.allowed_hosts},
            "filesystem": _filesystem(config, places),
            "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in _withheld()]},
        },
    }


def _unsafe_instructions(workspace: Path) -> list[str]:
    """An older Claude follows a link here out of the checkout."""
    paths = [workspace / "CLAUDE.md", workspace / ".claude/CLAUDE.md"]
    return [str(path) for path in paths if not text_within(workspace, path)]


def reading(config: Config) -> claude_reading.Reading:
    files = [None, _MANAGED / "managed-settings.json", *(_MANAGED / "managed-settings.d").glob("*.json")]
    rules = [rule for file in files for keys in _DENIALS for rule in _operators(*keys, file=file) or ()]
    return claude_reading.around(config, map(str, rules))


def _filesystem(config: Config, places: Places) -> dict[str, list[str]]:
    checkout = places.checkout
    home = claude_home()
    own_history = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(checkout.workspace))  # long outputs go there
    readable = [checkout.workspace, checkout.git_dir, checkout.cache, checkout.mirror, places.thread_folder]
    readable += [places.report_folder, own_history, home / "local", home / "shell-snapshots", home / "skills"]
    around = reading(config)
    denied = [*around.folders, *around.hidden]
    return {
        "denyRead": [*map(str, denied), *(_operators("sandbox", "filesystem", "denyRead") or ())],
        "allowRead": [str(path) for path in (*around.given_back, *readable)],
        "allowWrite": [str(checkout.cache)],
    }


def _withheld() -> list[str]:
    """The variables that the program has and its commands do not."""
    variables = os.environ | login_variables()
    names = {name for name in variables if _LOGIN_VARIABLE.fullmatch(name)}
    names.update(filter(_SECRET_WORD.search, _operators_variables()))
    if variables.get("CLAUDE_CODE_USE_BEDROCK"):
        names.update(_BEDROCK_LOGIN)
    return sorted(names)
