"""A parsed YAML file: plain data that remembers its line numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from loop_machines.core.problems import Invalid

Trail = tuple[str | int, ...]


class Document(NamedTuple):
    name: str
    data: Any
    lines: Mapping[str, int | str]  # a line, or the whole place of a value that came from another file

    def where(self, *trail: str | int) -> str:
        """`file:line` of the value at `trail`, or of its nearest parent."""
        while trail and pointer(trail) not in self.lines:
            trail = trail[:-1]
        place = self.lines.get(pointer(trail), 1)
        return place if isinstance(place, str) else f"{self.name}:{place}"


def pointer(trail: Trail) -> str:
    return "/".join(map(str, trail))


def listed(value: Any) -> list[Any]:
    """One value may stand wherever a list is expected."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def cases_in(value: Any, where: str = "") -> list[list[str]]:
    """From texts that hold together, or from lists of them, of which any one is enough."""
    nested = {isinstance(each, list) for each in listed(value)}
    if len(nested) > 1:
        raise Invalid(f"{where}: write either names or lists of them here, not both")
    return [listed(value)] if nested == {False} else listed(value)
