"""A document as a tree that can be changed, in which each value keeps the place where it was written."""

from dataclasses import dataclass
from typing import Any

from loop_machines.core.document import Document, Trail, pointer


@dataclass(eq=False)
class Placed:
    value: Any  # a scalar, or a list or a mapping of Placed
    where: str

    @classmethod
    def of(cls, document: Document, trail: Trail = (), value: Any = ...) -> "Placed":
        value = document.data if value is ... else value
        if isinstance(value, dict):
            value = {key: cls.of(document, (*trail, key), each) for key, each in value.items()}
        elif isinstance(value, list):
            value = [cls.of(document, (*trail, at), each) for at, each in enumerate(value)]
        return cls(value, document.where(*trail))

    @property
    def plain(self) -> Any:
        return self._flattened((), {})

    def section(self, key: str) -> "Placed":
        """The mapping under that key, which is made if it is missing."""
        found: Placed = self.value.setdefault(key, Placed({}, self.where))
        return found

    def keyed(self, key: str) -> dict[str, "Placed"]:
        entries: dict[str, Placed] = self.section(key).value
        return entries

    def listed(self, key: str) -> list["Placed"]:
        """The list under that key, which is made of one value or of none."""
        found = self.value.setdefault(key, Placed([], self.where))
        if not isinstance(found.value, list):
            found.value = [Placed(found.value, found.where)]
        entries: list[Placed] = found.value
        return entries

    def as_document(self, name: str) -> Document:
        lines: dict[str, int | str] = {}
        return Document(name, self._flattened((), lines), lines)

    def _flattened(self, trail: Trail, lines: dict[str, int | str]) -> Any:
        lines[pointer(trail)] = self.where
        if isinstance(self.value, dict):
            return {key: each._flattened((*trail, key), lines) for key, each in self.value.items()}
        if isinstance(self.value, list):
            return [each._flattened((*trail, at), lines) for at, each in enumerate(self.value)]
        return self.value
