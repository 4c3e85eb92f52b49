"""Turns YAML into a Document, or says where it cannot."""

from collections.abc import Iterator

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from loop_machines.core.document import Document, Trail, pointer
from loop_machines.core.problems import Invalid

MAX_BYTES = 128 * 1024
MAX_DEPTH = 24

_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_HINTS = {
    "'\\t'": "indent with spaces, not tabs",
    "'@'": "drop the @, or put the value in quotes",
    "mapping values": "check the indentation, and quote any value that holds ': '",
}


def parse(name: str, content: bytes) -> Document:
    if len(content) > MAX_BYTES:
        raise Invalid(f"{name}:1: the file is larger than the limit of {MAX_BYTES // 1024} KiB")
    try:
        return _Builder(name).build(content)
    except MarkedYAMLError as error:
        hint = next((f" ({text})" for sign, text in _HINTS.items() if sign in str(error.problem)), "")
        mark = error.problem_mark or error.context_mark
        raise Invalid(f"{name}:{mark.line + 1}: not valid YAML: {error.problem}{hint}") from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise Invalid(f"{name}:1: not YAML in UTF-8: {str(error).splitlines()[0]}") from None


class _Builder:
    """Builds from parser events, so that an alias or deep nesting is refused before it costs anything."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.yaml = YAML(typ="safe", pure=True)
        self.lines: dict[str, int] = {}

    def build(self, content: bytes) -> Document:
        self.events = iter(self.yaml.parse(content))
        roots: list[object] = []
        for event in self.events:
            if isinstance(event, events.NodeEvent):
                if roots:
                    raise self.refusal(event, "a file holds one YAML document; remove the '---' above this line")
                roots.append(self.value(event, ()))
        return Document(self.name, roots[0] if roots and roots[0] is not None else {}, self.lines)

    def refusal(self, event: events.Event, message: str) -> Invalid:
        return Invalid(f"{self.name}:{event.start_mark.line + 1}: {message}")

    def value(self, event: events.NodeEvent, trail: Trail) -> object:
        self.lines.setdefault(pointer(trail), event.start_mark.line + 1)
        if isinstance(event, events.AliasEvent):
            raise self.refusal(event, "aliases are not allowed; write the value out")
        if isinstance(event, events.ScalarEvent | events.CollectionStartEvent) and event.tag is not None:
            raise self.refusal(event, "'!' starts a YAML tag; negate a fact with 'not', or quote the text")
        if len(trail) > MAX_DEPTH:
            raise self.refusal(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(event, events.ScalarEvent):
            return self.scalar(event)
        if isinstance(event, events.SequenceStartEvent):
            return [self.value(child, (*trail, at)) for at, child in enumerate(self.children())]
        mapping = {}
        for key in self.children():
            if not isinstance(key, events.ScalarEvent):
                raise self.refusal(key, "a key must be plain text; quote a value that begins with '{'")
            if key.value in mapping:
                raise self.refusal(key, f"{key.value!r} appears twice")
            self.lines[pointer((*trail, key.value))] = key.start_mark.line + 1
            mapping[key.value] = self.value(next(self.events), (*trail, key.value))
        return mapping

    def children(self) -> Iterator[events.NodeEvent]:
        for event in self.events:
            if isinstance(event, events.CollectionEndEvent):
                return
            yield event

    def scalar(self, event: events.ScalarEvent) -> object:
        """Only JSON's types: a date stays text."""
        tag = str(self.yaml.resolver.resolve(ScalarNode, event.value, event.implicit))
        if "\0" in event.value:
            raise self.refusal(event, "text cannot hold a NUL character")
        if tag not in _TYPED:
            return event.value.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON writes an emoji as two halves
        value = self.yaml.constructor.construct_object(ScalarNode(tag, event.value))
        if isinstance(value, float) and not abs(value) < 1e18:  # NaN too
            return event.value
        return value
