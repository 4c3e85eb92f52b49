"""A parsed YAML file: plain data that remembers its line numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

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
