"""Brings an edited copy of an earlier bundled file up to date, in memory.

It gets each change that the bundled file has had since,
and keeps each of its own. Where both changed one value, or one line of a template, its own wins.
"""

from typing import Any, NamedTuple

from loop_machines.core.document import Document, Trail, pointer
from loop_machines.lifecycle import texts
from loop_machines.rulebook.text_merging import merged_text

_IDENTIFYING = ("name", "why", "when")  # what an edited promise or rule is known by


class Node(NamedTuple):
    """A value in a document."""

    document: Document
    trail: Trail
    value: Any

    def child(self, key: str | int) -> "Node":
        return Node(self.document, (*self.trail, key), self.value[key])


class Merged(NamedTuple):
    origin: Node
    children: "dict[str, Merged] | list[Merged] | None" = None  # None: the origin's own


def upgraded(own: Document, released: Document, current: Document) -> Document:
    merged = _merge(released.data, Node(own, (), own.data), Node(current, (), current.data))
    lines: dict[str, int | str] = {}
    return Document(own.name, _flatten(merged, (), own, lines), lines)


def _merge(released: Any, own: Node, current: Node) -> Merged:
    kinds = {type(released), type(own.value), type(current.value)}
    if current.value == released:
        return Merged(own)
    if kinds == {dict}:
        return Merged(own, _merge_keys(released, own, current))
    if kinds == {list} and own.value == released and not any(isinstance(each, dict) for each in released):
        return Merged(current)
    if kinds == {list} and len({type(each) is list for each in (*own.value, *current.value)}) == 1:
        return Merged(own, _merge_lists(released, own, current))
    if kinds == {str} and own.value != released and own.trail[0] in texts.VARIABLES:
        return Merged(own._replace(value=_merge_template(released, own, current)))
    return Merged(current if own.value == released else own)


def _merge_template(released: str, own: Node, current: Node) -> str:
    """Two changes that are each sound may not be so together."""
    merged = merged_text(released, own.value, current.value)
    return str(own.value) if any(texts.problems("", str(own.trail[0]), merged)) else merged


def _merge_keys(released: dict[str, Any], own: Node, current: Node) -> dict[str, Merged]:
    merged = {}
    for key in {**current.value, **own.value}:
        if key in own.value and key in current.value:
            merged[key] = _merge(released.get(key), own.child(key), current.child(key))
        elif key in own.value and own.value[key] != released.get(key, ...):
            merged[key] = Merged(own.child(key))
        elif key in current.value and key not in released:
            merged[key] = Merged(current.child(key))
    return merged


def _merge_lists(released: list[Any], own: Node, current: Node) -> list[Merged]:
    """An entry that the bundled list gained goes after the one that it follows there."""
    own_of, current_of = _pairs(released, own.value), _pairs(released, current.value)
    entries = {at: Merged(own.child(at)) for at in range(len(own.value))}
    for was, at in own_of.items():
        if was in current_of:
            entries[at] = _merge(released[was], own.child(at), current.child(current_of[was]))
        elif own.value[at] == released[was]:
            del entries[at]
    places = {now: own_of.get(was) for was, now in current_of.items()}
    gained: dict[int, list[Merged]] = {}
    place = -1
    for now, value in enumerate(current.value):
        if now not in places and value not in own.value:
            gained.setdefault(place, []).append(Merged(current.child(now)))
        elif (own_place := places.get(now)) is not None:
            place = own_place
    merged = gained.get(-1, [])
    for at in range(len(own.value)):
        if at in entries:
            merged.append(entries[at])
        merged += gained.get(at, [])
    return merged


def _pairs(before: list[Any], after: list[Any]) -> dict[int, int]:
    """For each entry of `before` that is still there, edited or not, its place in `after`."""
    pairs: dict[int, int] = {}
    for key in (None, *_IDENTIFYING):
        for was, old in enumerate(before):
            alike = (at for at, new in enumerate(after) if at not in pairs.values() and _is_alike(old, new, key))
            if was not in pairs and (at := next(alike, None)) is not None:
                pairs[was] = at
    return pairs


def _is_alike(old: Any, new: Any, key: str | None) -> bool:
    if key is None:
        return bool(old == new)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    if key == "when":  # two rules without guards are each the last resort; a promise has a name
        return old.get(key) == new.get(key) and "name" not in old and bool(old.keys() & {"to", "do", "send", "why"})
    return key in old and old[key] == new.get(key)


def _flatten(merged: Merged, trail: Trail, own: Document, lines: dict[str, int | str]) -> Any:
    """The plain value, with each part's place noted in `lines`."""
    origin, children = merged
    place = origin.document.where(*origin.trail)
    lines[pointer(trail)] = int(place.rpartition(":")[2]) if origin.document is own else place
    if isinstance(origin.value, dict):
        keyed = children if isinstance(children, dict) else {key: Merged(origin.child(key)) for key in origin.value}
        return {key: _flatten(child, (*trail, key), own, lines) for key, child in keyed.items()}
    if isinstance(origin.value, list):
        listed = (
            children if isinstance(children, list) else [Merged(origin.child(at)) for at in range(len(origin.value))]
        )
        return [_flatten(child, (*trail, at), own, lines) for at, child in enumerate(listed)]
    return origin.value
