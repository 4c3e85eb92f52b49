"""Reads a story, and refuses one that names what the machines do not have."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop_machines.core.compiler import literal
from loop_machines.core.document import Document, Trail, listed
from loop_machines.core.parsing import validate
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook import bundled
from loop_machines.rulebook.files import read_yaml

Step = dict[str, Any]
MANNERS = frozenset({"agent", "remote", "forge"})  # the steps that only say how things go from now on
_OF_PEOPLE = ("comment", "item", "set", "terminal", "import", "configure", "checks")
_OF_JOBS = ("finish", "saving", "publishing")
_VERBS = ("say", "together", *_OF_PEOPLE, *sorted(MANNERS), *_OF_JOBS, "loop", "raise", "wait", "expire", "expect")


def read_story(path: Path, rulebook: Rulebook) -> Document:
    return checked_story(read_yaml(path), rulebook)


def checked_story(story: Document, rulebook: Rulebook) -> Document:
    validate(story, bundled.schema("story"))
    item = story.data.get("item", {})
    problems = list(_unknown_facts(story.where("item"), item, rulebook))
    problems += _misnamed(story, rulebook, ("steps",), story.data["steps"])
    if problems:
        raise Invalid(*problems)
    return story


def _unknown_facts(where: str, assuming: Step, rulebook: Rulebook) -> Iterator[str]:
    for each in map(literal, listed(assuming.get("assume"))):
        if each.fact not in rulebook.program.facts:
            yield f"{where}: {unknown('assume', each.fact, rulebook.program.facts)}"


def _misnamed(story: Document, rulebook: Rulebook, trail: Trail, steps: list[dict[str, Any]]) -> Iterator[str]:
    program = rulebook.program
    written = [
        each["comment"] for step in story.data["steps"] for each in step.get("together", [step]) if "comment" in each
    ]
    choices = {
        "terminal": [*rulebook.commands, "retry", "dismiss"],
        "raise": [event for event in program.vocabulary.events if event != inputs.SEEN.send.name],
        "import": list(rulebook.commands),
        "expire": list(program.machines),
    }
    for at, step in enumerate(steps):
        where = story.where(*trail, at)
        if len(step.keys() & set(_VERBS)) != 1 or (len(trail) > 1 and "together" in step):
            yield f"{where}: a step does exactly one of: {', '.join(_VERBS)}"
        for assuming in (step, step.get("set", {})):
            yield from _unknown_facts(where, assuming, rulebook)
        expected = step.get("expect", {})
        named = [(key, name, known) for key, known in choices.items() for name in listed(step.get(key))]
        for machine, state in expected.get("states", {}).items():
            found = program.machines.get(machine)
            named.append(("state", state, list(found.states)) if found else ("machine", machine, choices["expire"]))
        for text, state in expected.get("comments", {}).items():
            named += [("comment", text, written), ("state", state, list(program.machines[names.COMMENT].states))]
        yield from (f"{where}: {unknown(kind, name, known)}" for kind, name, known in named if name not in known)
        yield from _misnamed(story, rulebook, (*trail, at, "together"), step.get("together", []))
