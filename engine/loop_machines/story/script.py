"""Reads a story, and refuses one that names what the machines do not have."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop_machines.core.document import Document, Trail, listed
from loop_machines.core.parsing import validate
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import names
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook import bundled
from loop_machines.rulebook.files import read_yaml

_VERBS = (
    "say",
    "comment",
    "item",
    "set",
    "together",
    "terminal",
    "import",
    "checks",
    "agent",
    "finish",
    "remote",
    "saving",
    "publishing",
    "posting",
    "withdraw",
    "elsewhere",
    "recall",
    "loop",
    "wait",
    "expire",
    "expect",
)


def read_story(path: Path, rulebook: Rulebook) -> Document:
    story = read_yaml(path)
    validate(story, bundled.schema("story"))
    if problems := list(_misnamed(story, rulebook, ("steps",), story.data["steps"])):
        raise Invalid(*problems)
    return story


def _misnamed(story: Document, rulebook: Rulebook, trail: Trail, steps: list[dict[str, Any]]) -> Iterator[str]:
    program = rulebook.program
    written = [
        each["comment"] for step in story.data["steps"] for each in step.get("together", [step]) if "comment" in each
    ]
    choices = {
        "terminal": [*rulebook.commands, "retry", "dismiss"],
        "recall": list(rulebook.commands),
        "import": list(rulebook.commands),
        "expire": list(program.machines),
        "assume": list(program.facts),
    }
    for at, step in enumerate(steps):
        where = story.where(*trail, at)
        if len(step.keys() & set(_VERBS)) != 1 or (len(trail) > 1 and "together" in step):
            yield f"{where}: a step does exactly one of: {', '.join(_VERBS)}"
        expected = step.get("expect", {})
        named = [(key, name, known) for key, known in choices.items() for name in listed(step.get(key))]
        for machine, state in expected.get("states", {}).items():
            found = program.machines.get(machine)
            named.append(("state", state, list(found.states)) if found else ("machine", machine, choices["expire"]))
        for text, state in expected.get("comments", {}).items():
            named += [("comment", text, written), ("state", state, list(program.machines[names.COMMENT].states))]
        yield from (f"{where}: {unknown(kind, name, known)}" for kind, name, known in named if name not in known)
        yield from _misnamed(story, rulebook, (*trail, at, "together"), step.get("together", []))
