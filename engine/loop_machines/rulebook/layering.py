"""Lays some settings over others, section by section. A list takes the place of a list."""

from typing import Any

from loop_machines.core.document import Document, Trail
from loop_machines.rulebook import bundled
from loop_machines.rulebook.placed import Placed

_OF_ONE_KIND = ("command", "model", "args", "allowedHosts", "sandbox", "files")  # meaningless to another kind of agent


def laid_over(under: Document, settings: Any, source: Document, trail: Trail, onto: str = "") -> Document:
    """`settings` are at `trail` in `source`. With `onto`, they are for that section alone."""
    over = Placed.of(source, trail, settings)
    laid = Placed.of(under)
    _lay(laid, Placed({onto: over}, over.where) if onto else over)
    return laid.as_document(under.name)


def _lay(under: Placed, over: Placed) -> None:
    for key, value in over.value.items():
        if key == "agent" and "kind" in value.value:
            _leave_kind(under.keyed(key), value.value["kind"].value)
        if isinstance(value.value, dict) and key in under.value:
            _lay(under.value[key], value)
        else:
            under.value[key] = value


def _leave_kind(agent: dict[str, Placed], kind: str) -> None:
    usual = bundled.schema("config")["properties"]["agent"]["properties"]["kind"]["default"]
    if kind != (agent["kind"].value if "kind" in agent else usual):
        for key in _OF_ONE_KIND:
            agent.pop(key, None)
