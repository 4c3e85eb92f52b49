"""Reads a story, and refuses one that names what the machines do not have."""

from collections.abc import Iterator
from typing import Any

from loop_machines.check.samples import GONE_COMMAND
from loop_machines.core.compiler import literal
from loop_machines.core.document import Document, Trail, listed
from loop_machines.core.model import Program
from loop_machines.core.problems import Invalid, unknown
from loop_machines.core.validating import validate
from loop_machines.lifecycle import inputs, names
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook import bundled

Step = dict[str, Any]
MANNERS = frozenset({"agent", "remote", "forge", "commands"})  # the steps that only say how things go from now on
_OF_PEOPLE = ("comment", "item", "set", "terminal", "import", "configure", "checks", "activity")
_OF_JOBS = ("finish", "saving", "publishing", "ran")
_VERBS = ("say", "together", *_OF_PEOPLE, *sorted(MANNERS), *_OF_JOBS, "loop", "raise", "wait", "expire", "expect")


def policies_of(story: Document) -> list[str] | None:
    """None if it does not say."""
    validate(story, bundled.schema("story"))
    use = story.data.get("config", {}).get("use")
    return None if use is None else sorted(map(str, listed(use)))


def checked_story(story: Document, rulebook: Rulebook) -> Document:
    validate(story, bundled.schema("story"))
    item = story.data.get("item", {})
    problems = list(_unknown_facts(story.where("item"), item, rulebook))
    problems += _misnamed(story, rulebook, ("steps",), story.data["steps"])
    if problems:
        raise Invalid(*problems)
    return story


def _unknown_facts(where: str, assuming: Step, rulebook: Rulebook) -> Iterator[str]:
    """A machine's state cannot be assumed."""
    assumed, program = list(map(literal, listed(assuming.get("assume")))), rulebook.program
    facts = [*program.vocabulary.facts, *(f"{name}.same" for name in program.logins)]
    for each in assumed:
        if each.fact not in facts:
            yield f"{where}: {unknown('fact to assume', each.fact, facts)}"
        elif each.wanted and each._replace(wanted=False) in assumed:
            yield f"{where}: {each.fact!r} is assumed both true and false"


def _misaimed(where: str, step: Step, program: Program) -> Iterator[str]:
    signal, machine = program.vocabulary.events.get(step.get("raise", "")), program.machines.get(step.get("expire", ""))
    is_import = step.get("raise") == inputs.IMPORTED.send.name
    needs_comment = signal and signal.per_member and not is_import
    if needs_comment and "for" not in step:
        yield f"{where}: {step['raise']} concerns one comment; say which with `for`"
    if "for" in step and not (needs_comment or (machine and machine.per_member)):
        yield f"{where}: `for` goes only with an event or a timer of one comment"
    if "command" in step and not is_import:
        yield f"{where}: `command` goes only with `raise: item.imported`"
    if "pull" in step and not step.keys() & {"comment", "checks", "activity"}:
        yield f"{where}: `pull` goes only with `comment`, `checks` or `activity`"


def _misnamed(story: Document, rulebook: Rulebook, trail: Trail, steps: list[dict[str, Any]]) -> Iterator[str]:
    program = rulebook.program
    written = [
        each["comment"] for step in story.data["steps"] for each in step.get("together", [step]) if "comment" in each
    ]
    choices = {
        "terminal": [*rulebook.commands, "retry", "dismiss"],
        "raise": [event for event in program.vocabulary.events if event != inputs.SEEN.send.name],
        "command": [*rulebook.commands, GONE_COMMAND],
        "import": list(rulebook.commands),
        "expire": list(program.machines),
    }
    for at, step in enumerate(steps):
        where = story.where(*trail, at)
        if len(step.keys() & set(_VERBS)) != 1 or (len(trail) > 1 and "together" in step):
            yield f"{where}: a step does exactly one of: {', '.join(_VERBS)}"
        for assuming in (step, step.get("set", {})):
            yield from _unknown_facts(where, assuming, rulebook)
        yield from _misaimed(where, step, program)
        expected = step.get("expect", {})
        named = [(key, name, known) for key, known in choices.items() for name in listed(step.get(key))]
        for machine, state in expected.get("states", {}).items():
            found = program.machines.get(machine)
            named.append(("state", state, list(found.states)) if found else ("machine", machine, choices["expire"]))
        for text, state in expected.get("comments", {}).items():
            named += [("comment", text, written), ("state", state, list(program.machines[names.COMMENT].states))]
        yield from (f"{where}: {unknown(kind, name, known)}" for kind, name, known in named if name not in known)
        yield from _misnamed(story, rulebook, (*trail, at, "together"), step.get("together", []))
