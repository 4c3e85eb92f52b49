"""Hands Claude Code the instructions and skills that it would find only by also obeying settings files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.adapters.agents.claude_settings import claude_home
from loop_machines.adapters.agents.files import replace_file, text_within
from loop_machines.adapters.agents.places import Places

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?P<front>.*?)\n---[ \t]*(?:\n|\Z)", re.S)
_HARMLESS_KEYS = ("argument-hint", "description", "disable-model-invocation", "user-invocable", "when_to_use")
_NESTED = "Before you work in a folder of the checkout, read any CLAUDE.md in it or above it in the checkout."


class _Source(NamedTuple):
    plugin: str  # the prefix of its skills' names
    folder: Path  # a `.claude` folder
    boundary: Path  # no link is followed out of this


def _sources(places: Places) -> list[_Source]:
    workspace = places.checkout.workspace
    return [_Source("project", workspace / ".claude", workspace), _Source("user", claude_home(), Path("/"))]


def plugin_folders(places: Places) -> list[Path]:
    return [places.scratch / source.plugin for source in _sources(places)]


def write_guidance(places: Places) -> None:
    project, user = _sources(places)
    # Claude itself loads the checkout's CLAUDE.md and its rules without `paths`, and this file.
    parts = [_NESTED, text_within(user.boundary, user.folder / "CLAUDE.md"), *_rules(user)]
    parts += [rule for rule in _rules(project) if "paths" in _front_matter(rule)]
    replace_file(places.thread_folder / "CLAUDE.md", "\n\n".join(map(_with_scope, parts)))
    for source in (project, user):
        _write_plugin(source, places.scratch / source.plugin)


def _rules(source: _Source) -> Iterator[str]:
    for path in sorted((source.folder / "rules").rglob("*.md")):
        yield text_within(source.boundary, path)


def _with_scope(rule: str) -> str:
    paths = _front_matter(rule).get("paths")
    scope = f"For files that match {json.dumps(paths, default=str)}:\n" if paths else ""
    return scope + _FRONT_MATTER.sub("", rule)


def _write_plugin(source: _Source, plugin: Path) -> None:
    (plugin / ".claude-plugin").mkdir(parents=True, exist_ok=True)
    (plugin / ".claude-plugin/plugin.json").write_text(json.dumps({"name": source.plugin}))
    for path in source.folder.glob("skills/*/SKILL.md"):
        text = text_within(source.boundary, path)
        if text:
            copy = plugin / "skills" / path.parent.name
            copy.mkdir(parents=True, exist_ok=True)
            replace_file(copy / "SKILL.md", _disarmed(text, path.parent))


def _disarmed(skill: str, folder: Path) -> str:
    """Without the hooks, servers and permissions that its front matter could bring."""
    front = _front_matter(skill)
    lines = [f"{key}: {json.dumps(front[key])}" for key in _HARMLESS_KEYS if isinstance(front.get(key), str | bool)]
    body = _FRONT_MATTER.sub("", skill).replace("${CLAUDE_SKILL_DIR}", str(folder))
    whereabouts = f"This is a copy. The skill's other files are in {folder}."
    return "\n".join(["---", f"name: {json.dumps(folder.name)}", *lines, "---", body, whereabouts, ""])


def _front_matter(text: str) -> dict[str, Any]:
    from ruamel.yaml import YAML

    found = _FRONT_MATTER.match(text)
    if not found:
        return {}
    try:
        front = YAML(typ="safe").load(found["front"])
    except Exception:  # of any kind, on a stranger's text; Claude accepts a bare colon in a description
        front = dict(re.findall(r"^(description|paths): *(.+)$", found["front"], re.M))
    return front if isinstance(front, dict) else {}
