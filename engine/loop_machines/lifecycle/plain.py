"""Items and comments as JSON: by name and without defaults, so that a later version can add fields."""

from collections.abc import Mapping
from typing import Any

from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref

_DEFAULTS = {kind: [kind._field_defaults.get(name, ...) for name in kind._fields] for kind in (Item, Comment)}


def plain(thing: Item | Comment) -> dict[str, Any]:
    fields = zip(thing._fields, thing, _DEFAULTS[type(thing)], strict=True)
    return {name: value for name, value, default in fields if value != default and name != "ref"}


def item_from(ref: Ref, fields: Mapping[str, Any]) -> Item:
    return Item(**{**_with_tuples(fields), "ref": ref})


def comment_from(fields: Mapping[str, Any]) -> Comment:
    return Comment(**_with_tuples(fields))


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
