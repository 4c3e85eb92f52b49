"""Says where a Document does not fit a JSON Schema, in words for the person who wrote it."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid, unknown

_KINDS = {
    "object": "keys and values",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}


def validate(document: Document, schema: dict[str, Any]) -> None:
    errors = Draft202012Validator(schema).iter_errors(document.data)
    problems = [problem for error in errors for problem in _describe(document, error, schema)]
    if problems:
        raise Invalid(*sorted(problems, key=lambda problem: _line_of(problem, document)))


def _line_of(problem: str, document: Document) -> int:
    return int(problem[len(document.name) :].split(":")[1])


def _names(schema: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Every key with its section, to catch one that is indented wrongly."""
    for key, inner in schema.get("properties", {}).items():
        yield from (prefix + key, *_names(inner, f"{prefix}{key}."))


def _describe(document: Document, error: ValidationError, whole: dict[str, Any]) -> Iterator[str]:
    trail = tuple(error.absolute_path)
    where = document.where(*trail)
    subject = ".".join(str(key) for key in trail[-3:] if isinstance(key, str))
    schema: Any = error.schema
    rule: Any = error.validator_value
    found: Any = error.instance
    shown = repr(found) if len(repr(found)) <= 60 else repr(found)[:57] + "..."
    match error.validator:
        case "additionalProperties":
            for key in found:
                if key not in schema["properties"]:
                    yield f"{document.where(*trail, key)}: {_unknown_key(key, schema, whole)}"
        case "enum":
            yield f"{where}: {unknown(subject or 'value', found, map(str, rule))}"
        case "type" | "pattern" if "examples" in schema:
            yield f"{where}: {shown} is not valid for {subject}; write it like {schema['examples'][0]!r}"
        case "type":
            wanted = " or ".join(_KINDS[kind] for kind in ([rule] if isinstance(rule, str) else rule))
            yield f"{where}: {subject or 'the file'} must be {wanted}, not {'empty' if found is None else shown}"
        case _:
            message = error.message.replace(repr(found), shown)
            yield f"{where}: {subject}: {message}" if subject else f"{where}: {message}"


def _unknown_key(key: str, schema: dict[str, Any], whole: dict[str, Any]) -> str:
    nested = [name for name in _names(whole) if "." in name]
    near = [name for name in nested if key.lower() in name.rpartition(".")[2].lower()]
    if near and len(key) > 3:
        return f"unknown key {key!r} here; did you mean {near[0]!r}?"
    return unknown("key", key, schema["properties"])
