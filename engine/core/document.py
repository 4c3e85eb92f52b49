"""A parsed YAML file: plain data that remembers its line numbers."""

from typing import Any, NamedTuple

Trail = tuple[str | int, ...]


class Document(NamedTuple):
    name: str
    data: Any
    lines: dict[str, int]

    def where(self, *trail: str | int) -> str:
        """`file:line` of the value at `trail`, or of its nearest parent."""
        while trail and pointer(trail) not in self.lines:
            trail = trail[:-1]
        return f"{self.name}:{self.lines.get(pointer(trail), 1)}"


def pointer(trail: Trail) -> str:
    return "/".join(map(str, trail))


def listed(value: Any) -> list[Any]:
    """One value may stand wherever a list is expected."""
    return value if isinstance(value, list) else [] if value is None else [value]
