"""Users' facts, as functions of the fields that they test, so that only those which can hold together do."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from loop_machines.check.diagrams import Space, Spread, Truth, Value, Variable
from loop_machines.lifecycle.userfacts import FIELDS, UserFact

KIND = "comment.kind"
CONSTANT = ("item.number", "item.pull")
Schema = dict[str, Any]
Declare = Callable[[str, str, Sequence[Value]], Variable]  # given the field, a name and the values


class OtherText(NamedTuple):
    """Any that no test names. Whether it matches each pattern is a variable of its own."""

    length: int


class Fields:
    """Each field's values fall into a few classes that no test can tell apart within."""

    def __init__(self, space: Space, facts: Sequence[UserFact], declare: Declare) -> None:
        self.space, self.declare = space, declare
        self.values: dict[str, Variable] = {}
        self.unknowns: dict[tuple[str, str], Variable] = {}  # by field and question
        self.named: dict[str, list[Any]] = {}
        for name, field in FIELDS.items():
            parts = [part for fact in facts if name in fact.tests for part in _parts(fact.tests[name].schema)]
            if parts and name != KIND:
                self._declare(name, field.kind, parts)

    def _declare(self, field: str, kind: type, parts: list[Schema]) -> None:
        self.named[field] = named = list(dict.fromkeys(each for part in parts for each in _named(part)))
        if kind is list:
            questions = [f"has {label}" for label in named]
            questions += [
                _question(key, part[key]) for part in parts for key in ("contains", "const", "enum") if key in part
            ]
        else:
            self.values[field] = self.declare(field, field, _classes(kind, named, parts))
            questions = [_question("pattern", part["pattern"]) for part in parts if "pattern" in part]
        for question in dict.fromkeys(questions):
            self.unknowns[field, question] = self.declare(field, f"{field} {question}", (False, True))

    def holds(self, fact: UserFact, value_of: Callable[[Variable], Spread], kind: Spread) -> Truth:
        return self.space.all_of(self._passes(field, test, value_of, kind) for field, test in fact.tests.items())

    def _passes(self, field: str, test: Any, value_of: Callable[[Variable], Spread], kind: Spread) -> Truth:
        space = self.space

        def unknown(question: str) -> Truth:
            return value_of(self.unknowns[field, question])[True]

        def on_list(keyword: str, given: Any) -> Truth:
            if keyword != "contains":
                return unknown(_question(keyword, given))
            named = [label for label in self.named[field] if test.evolve(schema=given).is_valid(label)]
            has_other = space.no if given.keys() & {"const", "enum"} else unknown(_question(keyword, given))
            return has_other | space.any_of(unknown(f"has {label}") for label in named)

        def on_value(value: Value) -> Truth:
            if not isinstance(value, OtherText):
                return space.yes if test.is_valid(value) else space.no
            length = value.length

            def on_text(keyword: str, given: Any) -> Truth:
                if keyword == "pattern":
                    return unknown(_question(keyword, given))
                is_met = (keyword == "minLength" and length >= given) or (keyword == "maxLength" and length <= given)
                return space.yes if is_met else space.no

            return self._combined(test.schema, on_text)

        if FIELDS[field].kind is list:
            return self._combined(test.schema, on_list)
        spread = kind if field == KIND else value_of(self.values[field])
        return space.any_of(where & on_value(value) for value, where in spread.items())

    def _combined(self, schema: Schema, on_keyword: Callable[[str, Any], Truth]) -> Truth:
        found = self.space.yes
        for keyword, given in schema.items():
            if keyword == "not":
                found &= ~self._combined(given, on_keyword)
            elif keyword == "anyOf":
                found &= self.space.any_of(self._combined(each, on_keyword) for each in given)
            else:
                found &= on_keyword(keyword, given)
        return found


def _parts(schema: Schema) -> Iterator[Schema]:
    yield schema
    for part in [*schema.get("anyOf", ()), *(schema[key] for key in ("not", "contains") if key in schema)]:
        yield from _parts(part)


def _named(part: Schema) -> list[Any]:
    named = [*part.get("enum", ()), *([part["const"]] if "const" in part else [])]
    return [each for each in named if not isinstance(each, list)]


def _question(keyword: str, given: Any) -> str:
    return f"{keyword} {given.pattern if keyword == 'pattern' else given}"


def _classes(kind: type, named: list[Any], parts: list[Schema]) -> list[Value]:
    if kind is bool:
        return [False, True]
    bounds = [
        int(part[key]) for part in parts for key in ("minimum", "maximum", "minLength", "maxLength") if key in part
    ]
    edges = [*bounds, *named] if kind is int else bounds
    sizes = sorted({max(1, edge + step) for edge in (1, *edges) for step in (-1, 0, 1)})
    return [*sizes] if kind is int else [*map(OtherText, sizes), *dict.fromkeys(["", *named])]
