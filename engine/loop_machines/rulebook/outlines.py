"""All that merged machine files say, as lines under headings, so that two sets of them can be compared."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from loop_machines.core.compiler import rule_name
from loop_machines.core.document import Document, Trail, cases_in, listed
from loop_machines.rulebook.bundled import INVARIANTS, REPLACEABLE
from loop_machines.rulebook.deriving import rules_in

_DECLARING = ("flags", "counters", "logins", "moved")
_SECTIONS = (*REPLACEABLE, "facts", "verdicts", "agents", "renamed")


class Line(NamedTuple):
    text: str
    where: str
    name: str = ""  # of a rule


Outline = dict[str, list[Line]]  # by heading


def outline_of(documents: Mapping[str, Document]) -> Outline:
    outline: Outline = defaultdict(list)
    for name, document in documents.items():
        for heading, line in _promises(document) if name == INVARIANTS else _machine_file(document):
            outline[heading].append(line)
    return dict(outline)


def texts_of(outline: Outline) -> dict[str, list[str]]:
    return {heading: [line.text for line in lines] for heading, lines in outline.items()}


def _machine_file(document: Document) -> Iterator[tuple[str, Line]]:
    data = document.data
    for section in _SECTIONS:
        for name in data.get(section, {}):
            yield from _settings(f"{section}: {name}", document, (section, name), data[section][name])
    yield from ((f"forget: {name}", Line(name, document.where("forget"))) for name in listed(data.get("forget")))
    if "machine" not in data:
        return
    machine = data["machine"]
    yield from _settings(machine, document, (), {key: data[key] for key in ("means", "per", "initial") if key in data})
    for section in _DECLARING:
        yield from _settings(f"{machine} {section}", document, (section,), data.get(section, {}))
    for name, state in data["states"].items():
        yield f"{machine}.{name}", Line("(a state)", document.where("states", name))
        yield from _settings(
            f"{machine}.{name}", document, ("states", name), {k: v for k, v in state.items() if k != "on"}
        )
        yield from _rules(f"{machine}.{name}", document, ("states", name, "on"), state.get("on", {}))
    yield from _rules(machine, document, ("on",), data.get("on", {}))


def _settings(heading: str, document: Document, trail: Trail, value: Any) -> Iterator[tuple[str, Line]]:
    if isinstance(value, dict):
        yield from (
            (heading, Line(f"{key}: {_flow(value[key])}", document.where(*trail, key))) for key in sorted(value)
        )
    else:
        yield from ((heading, Line(text, document.where(*trail))) for text in str(value).split("\n"))


def _rules(path: str, document: Document, trail: Trail, on: Mapping[str, Any]) -> Iterator[tuple[str, Line]]:
    for event, handler in on.items():
        edits = [rule.get("edit", 0) for rule in rules_in(handler)]
        for at, rule in enumerate(rules_in(handler)):
            said = {
                key: rule[key] if key in ("to", "why") else listed(rule[key])
                for key in ("when", "to", "do", "send", "why")
                if rule.get(key)
            }
            where = ", amended at ".join([document.where(*trail, event, at), *rule.get("amended", ())])
            also = "and apart from those: " if said and at and edits[at] != edits[at - 1] else ""
            yield f"{path}.{event}", Line(also + _flow(said) if said else "ignore", where, rule_name(rule))


def _promises(document: Document) -> Iterator[tuple[str, Line]]:
    for at, spec in enumerate(document.data["invariants"]):
        heading = f"promise: {spec['name']}"
        yield from _settings(
            heading, document, ("invariants", at), {k: v for k, v in spec.items() if k not in ("name", "unless")}
        )
        where = document.where("invariants", at, "unless")
        yield from ((heading, Line(f"unless: {_flow(case)}", where)) for case in cases_in(spec.get("unless"), where))
    for about, memories in document.data.get("memory", {}).items():
        for name, spec in memories.items():
            yield from _settings(f"memory: {name}", document, ("memory", about, name), spec)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)
