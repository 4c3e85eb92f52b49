"""The ACP agents that loop knows by name: where each keeps its login, and how to keep a checkout's settings from it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.agents.files import LONGEST_TEXT, text_within


class SettingsFile(NamedTuple):
    variable: str  # that names it
    content: Mapping[str, Any]


class Program(NamedTuple):
    name: str
    files: tuple[str, ...] = ()  # in a home, its settings and its login
    guides: tuple[str, ...] = ()  # a checkout's instructions, which it does not read in one that it distrusts
    variables: Mapping[str, str] = {}
    settings: tuple[SettingsFile, ...] = ()
    rewrites: tuple[str, ...] = ()  # folders of a checkout that it would change unasked
    plugins: Callable[[Path], Iterable[Path]] = (
        lambda workspace: ()
    )  # a checkout's, that no setting keeps it from running


def _opencode_plugins(workspace: Path) -> Iterator[Path]:
    yield from (workspace / ".opencode" / name for name in ("plugin", "plugins"))
    for folder in (workspace, workspace / ".opencode"):
        for path in [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]:
            text = text_within(workspace, path)
            if (
                re.search(r'plugins?"|\\u', text) or len(text) == LONGEST_TEXT
            ):  # a key may be escaped, or lie further on
                yield path


_QWEN_SETTINGS = {
    "security": {"folderTrust": {"enabled": True}},
    "tools": {"todoWrite": {"enabled": True}},  # for the status comment's plan
    # Each asks the model again after a turn, for something that nobody would see.
    "ui": {"enableFollowupSuggestions": False},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
}
_KNOWN = (
    Program(
        "qwen",
        files=(".qwen/settings.json", ".qwen/.env", ".qwen/oauth_creds.json", ".qwen/QWEN.md"),
        guides=("QWEN.md", "AGENTS.md"),
        rewrites=(".qwen",),
        settings=(
            SettingsFile("QWEN_CODE_SYSTEM_SETTINGS_PATH", _QWEN_SETTINGS),
            SettingsFile("QWEN_CODE_TRUSTED_FOLDERS_PATH", {"/": "DO_NOT_TRUST"}),
        ),
    ),
    Program(
        "gemini",
        files=(".gemini/settings.json", ".gemini/.env", ".gemini/oauth_creds.json", ".gemini/GEMINI.md"),
        guides=("GEMINI.md", "AGENTS.md"),
        variables={"GEMINI_CLI_TRUST_WORKSPACE": "false"},
    ),
    Program(
        "opencode",
        files=(".config/opencode", ".local/share/opencode/auth.json"),
        guides=("AGENTS.md", "CLAUDE.md"),
        variables={"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        plugins=_opencode_plugins,
    ),
)


def program_in(command: Sequence[str]) -> Program:
    """By the program's own name or its package's, which may follow `npx` or `node`."""
    for word in command:
        for program in _KNOWN:
            if re.search(rf"(^|/){program.name}(-(code|cli|ai)(@[^/]*|/.*)?)?$", word):
                return program
    return Program("agent")
