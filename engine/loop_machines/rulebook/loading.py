"""Reads a folder of machine files into a Rulebook, or says all that is wrong with them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from loop_machines.core import analysis
from loop_machines.core.compiler import compile_machines, literal
from loop_machines.core.document import Document, listed
from loop_machines.core.model import Literal, Program, Term
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import texts
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.record import Concern
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.userfacts import UserFact, user_fact
from loop_machines.rulebook import bundled, definitions, lending, needs, vocabulary
from loop_machines.rulebook.bundled import INVARIANTS
from loop_machines.rulebook.sources import Source, Sources, digest_of, released

_OF_EDITS = {"extend", "allow", "replace", "remove"}
_SECTIONS = ("definitions", "concerns", "facts", "renamed", "commands", "prompts", "notices", "verdicts")


def load_rulebook(sources: Sources) -> Rulebook:
    """Parse, validate, merge and statically check. Raises Invalid with everything that is wrong."""
    from loop_machines.rulebook.edits import merged

    return check_documents(digest_of(sources), merged(parse_sources(sources)))


def parse_sources(sources: Sources) -> dict[str, Document]:
    documents, problems = {}, []
    for name, source in sources.items():
        try:
            documents[name] = parse_source(name, source)
        except Invalid as invalid:
            problems += invalid.problems
    if problems:
        raise Invalid(*problems)
    return documents


def parse_source(name: str, source: Source) -> Document:
    """A copy of an earlier bundled file gets each change that the bundled one has had since."""
    from loop_machines.core.parsing import parse
    from loop_machines.core.validating import validate
    from loop_machines.rulebook import retiring, upgrading

    document = parse(source.name, source.content)
    replaces = "/" not in name and (bundled.MACHINES / name).is_file()
    if replaces and isinstance(document.data, dict) and document.data.keys() & _OF_EDITS:
        raise Invalid(f"{source.name}:1: a file of this name replaces the bundled one; give an edit another name")
    _refuse_extending_sections(document)
    validate(document, bundled.schema("invariants" if name == INVARIANTS else "machine"))
    outdated = outdated_base(name, source, document)
    if not outdated:
        return document
    current, base = parse(f"bundled {name}", (bundled.MACHINES / name).read_bytes()), parse(name, outdated)
    if name == INVARIANTS and "format" not in base.data:
        return retiring.upgraded_promises(document, base, current, parse(name, retiring.RETIRED.read_bytes()))
    return upgrading.upgraded(document, base, current)


def _refuse_extending_sections(document: Document) -> None:
    extended = document.data.get("extend") if isinstance(document.data, dict) else None
    for section in bundled.REPLACEABLE:
        if isinstance(extended, dict) and section in extended:
            where = document.where("extend", section)
            raise Invalid(f"{where}: `extend` takes machines; to change one of the {section}, put it under `replace`")


def outdated_base(name: str, source: Source, document: Document) -> bytes:
    """Empty unless it is a copy, and the bundled file has changed since it was made."""
    base, current = source.base if "format" in document.data else released(name), bundled.MACHINES / name
    return base if base and current.is_file() and base != current.read_bytes() else b""


def check_documents(digest: str, documents: Mapping[str, Document]) -> Rulebook:
    rulebook = assemble(digest, documents)
    problems = list(needs.unmet(rulebook)) or analysis.problems(rulebook.program)
    for section in ("prompts", "notices"):
        for document, name, source in _entries(documents, section):
            where = document.where(section, name)
            problems += list(texts.problems(where, section, source)) or texts.unknown_logins(
                where, source, rulebook.program.logins
            )
    if problems:
        raise Invalid(*problems)
    return rulebook


def assemble(digest: str, documents: Mapping[str, Document]) -> Rulebook:
    """Resolve names. This alone is enough for documents that were checked before."""
    _refuse_twins(documents)
    commands = _commands(documents)
    own_facts = _user_facts(documents)
    facts = vocabulary.FACTS | {f"command.{name}": Term(command.means, True) for name, command in commands.items()}
    facts |= {name: Term("", fact.per_comment) for name, fact in own_facts.items()}
    defined = definitions.in_order(
        _section(documents, "definitions"),
        {name: document.where("definitions", name) for document, name, _ in _entries(documents, "definitions")},
        facts,
    )
    facts |= {name: Term(each.means, each.per_comment) for name, each in defined.items()}
    declared = lending.Declared(*(_section(documents, name) for name in lending.Declared._fields))
    machines = [document for name, document in documents.items() if name != INVARIANTS]
    program = compile_machines(machines, lending.vocabulary_for(machines, facts, declared))
    forgotten = frozenset(name for document in machines for name in listed(document.data.get("forget")))
    return Rulebook(
        digest,
        documents,
        program,
        commands,
        own_facts,
        defined,
        _concerns(documents, program),
        **declared._asdict(),
        renamed=_renamed(documents, program),
        forgotten=forgotten,
    )


class _Entry(NamedTuple):
    document: Document
    name: str
    spec: Any


def _entries(documents: Mapping[str, Document], section: str) -> Iterator[_Entry]:
    for document in documents.values():
        for name, spec in document.data.get(section, {}).items():
            yield _Entry(document, name, spec)


def _section(documents: Mapping[str, Document], section: str) -> dict[str, Any]:
    return {entry.name: entry.spec for entry in _entries(documents, section)}


def _refuse_twins(documents: Mapping[str, Document]) -> None:
    facts = dict.fromkeys(vocabulary.FACTS, "by loop")
    taken = {section: facts if section in ("definitions", "facts") else {} for section in _SECTIONS}
    problems = []
    for section, places in taken.items():
        for document, name, _ in _entries(documents, section):
            where = document.where(section, name)
            if name in places:
                hint = (
                    "; to change it, use `replace`"
                    if section in bundled.REPLACEABLE and places[name] != "by loop"
                    else ""
                )
                problems.append(f"{where}: {name!r} is already defined {places[name]}{hint}")
            places.setdefault(name, f"at {where}")
    if problems:
        raise Invalid(*problems)


def _user_facts(documents: Mapping[str, Document]) -> dict[str, UserFact]:
    facts, problems = {}, []
    for document, name, spec in _entries(documents, "facts"):
        try:
            facts[name] = user_fact(document.where("facts", name), spec)
        except Invalid as invalid:
            problems += invalid.problems
    if problems:
        raise Invalid(*problems)
    return facts


def _commands(documents: Mapping[str, Document]) -> dict[str, Command]:
    commands = {
        name: Command(name, **spec | {"keywords": tuple(listed(spec["keywords"]))})
        for name, spec in _section(documents, "commands").items()
    }
    originals = [name for name, command in commands.items() if not command.like]
    for document, name, spec in _entries(documents, "commands"):
        if "like" in spec and spec["like"] not in originals:
            raise Invalid(f"{document.where('commands', name, 'like')}: {unknown('command', spec['like'], originals)}")
    return commands


def _concerns(documents: Mapping[str, Document], program: Program) -> dict[Concern, tuple[Literal, ...]]:
    """They test only what the machines remember, since nothing else is known to have changed."""
    remembered = [name for name, term in program.facts.items() if not term.per_member]
    remembered = [name for name in remembered if name not in program.vocabulary.facts]
    concerns = {}
    for document, name, spec in _entries(documents, "concerns"):
        when = tuple(map(literal, listed(spec["when"])))
        for fact in {each.fact for each in when}.difference(remembered):
            problem = unknown("state, flag or counter of the item", fact, remembered)
            if fact in program.facts:
                problem = f"a concern cannot test the fact {fact!r}; have a rule set a flag, and test that"
            raise Invalid(f"{document.where('concerns', name, 'when')}: {problem}")
        concerns[Concern(name, spec["means"], spec.get("next", ""))] = when
    return concerns


def _renamed(documents: Mapping[str, Document], program: Program) -> dict[str, str]:
    """An old name that is in use again is left alone."""
    known = {*program.machines, *program.flags, *program.counters}
    for document, old, new in _entries(documents, "renamed"):
        if new not in known:
            raise Invalid(f"{document.where('renamed', old)}: {unknown('machine, flag or counter', new, known)}")
    return {old: new for old, new in _section(documents, "renamed").items() if old not in known}
