"""Facts that users define: tests, in a subset of JSON Schema, on the fields of an item or a comment."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.prose import mentions_in


class Field(NamedTuple):
    kind: type
    note: str = ""


FIELDS = {
    "item.repository": Field(str, "`owner/name`, in any case"),
    "item.number": Field(int),
    "item.title": Field(str),
    "item.body": Field(str),
    "item.author": Field(str, "The login, in any case; empty for a deleted account"),
    "item.labels": Field(list, "Their names, in any case"),
    "item.assignees": Field(list, "Their logins, in any case"),
    "item.pull": Field(bool, "It is a pull request"),
    "item.draft": Field(bool, "It is a draft pull request"),
    "comment.author": Field(str, "The login, in any case; empty for a deleted account"),
    "comment.body": Field(str),
    "comment.kind": Field(
        str, "`comment`, `review`, `inline`, `checks`, `conflict`, `refusal`, `terminal`, or an activity"
    ),
    "comment.path": Field(str, "An inline comment's file"),
    "comment.bot": Field(bool, "Its author is an app"),
    "comment.mentions": Field(list, "The logins after an `@`, outside quotes and code, in any case"),
    "comment.label": Field(str, "Of the activities `label` and `unlabel`, in any case"),
    "comment.assignee": Field(str, "Of `assign` and `unassign`: the login, in any case"),
    "comment.verdict": Field(str, "Of `verdict`, and of a review: `approved`, `changes_requested` or `commented`"),
}
KINDS = {str: "text", int: "a number", bool: "true or false", list: "a list"}
_ABOUT = {
    "comment.label": ("label", "unlabel"),
    "comment.assignee": ("assign", "unassign"),
    "comment.verdict": ("verdict", "review"),
}
_CASELESS = (
    "item.repository",
    "item.author",
    "item.labels",
    "item.assignees",
    "comment.author",
    "comment.mentions",
    *_ABOUT,
)
_APPLIES_TO = {"pattern": str, "minLength": str, "maxLength": str, "minimum": int, "maximum": int, "contains": list}


class UserFact(NamedTuple):
    per_comment: bool
    tests: dict[str, Any]

    def holds(self, fields: Mapping[str, Any]) -> bool:
        return all(test.is_valid(fields[name]) for name, test in self.tests.items())


def user_fact(where: str, spec: dict[str, Any]) -> UserFact:
    tests = {}
    for name, test in spec.items():
        schema = _typed(f"{where}: {name}", FIELDS[name].kind, name in _CASELESS, test)
        tests[name] = _validator()(schema)
    return UserFact(any(name.startswith("comment.") for name in spec), tests)


def fields_of(item: Item, comment: Comment | None = None) -> dict[str, Any]:
    fields = {f"item.{name}": getattr(item, name) for name in ("title", "body", "pull", "draft")} | {
        "item.repository": item.ref.repo,
        "item.number": item.ref.number,
        "item.author": (item.author or "").lower(),
        "item.labels": [label.lower() for label in item.labels],
        "item.assignees": [login.lower() for login in item.assignees],
    }
    if comment:
        fields |= {f"comment.{name}": getattr(comment, name) for name in ("body", "kind", "path", "bot")}
        fields["comment.author"] = (comment.author or "").lower()
        fields["comment.mentions"] = mentions_in(comment.body)
        fields |= {name: comment.about.lower() if comment.kind in kinds else "" for name, kinds in _ABOUT.items()}
    return fields


def _typed(where: str, kind: type, caseless: bool, test: dict[str, Any]) -> dict[str, Any]:
    """JSON Schema passes a value that a keyword does not apply to, so such a test is refused here."""

    def value(given: object) -> object:
        if type(given) is not kind:
            hint = "; use 'contains'" if kind is list else ""
            raise Invalid(f"{where} is {KINDS[kind]}, so it is never {given!r}{hint}")
        return given.lower() if caseless and isinstance(given, str) else given

    typed: dict[str, Any] = {}
    for keyword, given in test.items():
        if _APPLIES_TO.get(keyword, kind) is not kind:
            raise Invalid(f"{where} is {KINDS[kind]}, and {keyword!r} is for {KINDS[_APPLIES_TO[keyword]]}")
        match keyword:
            case "const":
                given = value(given)
            case "enum":
                given = [value(each) for each in given]
            case "not" | "contains":
                given = _typed(where, str if keyword == "contains" else kind, caseless, given)
            case "anyOf":
                given = [_typed(where, kind, caseless, each) for each in given]
            case "pattern":
                given = _compile(where, given, caseless)
        typed[keyword] = given
    return typed


def _compile(where: str, pattern: str, caseless: bool) -> Any:
    """RE2 takes time in proportion to the text, so no comment can hang the daemon."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not caseless
    options.max_mem = 1 << 20
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        why = "patterns are RE2, without the backreferences and lookaround that could hang on a long comment"
        raise Invalid(f"{where} has a bad pattern: {error.args[0].decode()} ({why})") from None


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_validator: Any, compiled: Any, text: str, _schema: Any) -> Iterator[ValidationError]:
        if not compiled.search(text):
            yield ValidationError("no match")

    return validators.extend(Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]
