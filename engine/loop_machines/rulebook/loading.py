"""Reads a folder of machine files into a Rulebook, or says all that is wrong with them."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines import __version__
from loop_machines.core import analysis
from loop_machines.core.compiler import compile_machines
from loop_machines.core.document import Document, listed
from loop_machines.core.model import Program, Term, Vocabulary
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import catalogue, texts
from loop_machines.lifecycle.actions.declaring import ACTIONS
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.config import SETTINGS
from loop_machines.lifecycle.inputs import HOST_CELLS
from loop_machines.lifecycle.names import COMMENT
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.userfacts import UserFact, user_fact
from loop_machines.rulebook import bundled, definitions, needs, retiring, upgrading, vocabulary
from loop_machines.rulebook.files import read_bytes

INVARIANTS = "invariants.yaml"
MAX_FILES = 32
_SECTIONS = ("definitions", "facts", "renamed", "commands", "prompts", "notices")


class Source(NamedTuple):
    name: str  # as shown to the user
    content: bytes


Sources = dict[str, Source]  # by file name


def read_sources(folder: Path | None) -> Sources:
    """The bundled files, each replaced by the one of its name in `folder`."""
    sources = {
        path.name: Source(f"machines/{path.name}", path.read_bytes()) for path in bundled.MACHINES.glob("*.yaml")
    }
    own = [p for p in folder.iterdir() if p.suffix in (".yaml", ".yml")] if folder and folder.is_dir() else []
    own = [path for path in own if not path.name.startswith(".")]
    if len(own) > MAX_FILES:
        raise Invalid(f"{folder}: more than the limit of {MAX_FILES} machine files")
    for path in own:
        if path.suffix == ".yml" and path.with_suffix(".yaml").exists():
            raise Invalid(f"{path}:1: {path.stem}.yaml is there too; keep one")
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        sources[f"{path.stem}.yaml"] = Source(str(shown), read_bytes(path))
    return dict(sorted(sources.items()))


def digest_of(sources: Sources) -> str:
    parts = [__version__, [(name, source.content) for name, source in sources.items()]]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def load_rulebook(sources: Sources) -> Rulebook:
    """Parse, validate and statically check. Raises Invalid with everything that is wrong."""
    documents, problems = {}, []
    for name, source in sources.items():
        try:
            documents[name] = parse_source(name, source)
        except Invalid as invalid:
            problems += invalid.problems
    if problems:
        raise Invalid(*problems)
    return check_documents(digest_of(sources), documents)


def parse_source(name: str, source: Source) -> Document:
    from loop_machines.core.parsing import parse, validate

    document = parse(source.name, source.content)
    validate(document, bundled.schema("invariants" if name == INVARIANTS else "machine"))
    released = upgrading.FORMAT_1 / name
    if "format" in document.data or not released.exists():
        return document
    current = parse(f"bundled {name}", (bundled.MACHINES / name).read_bytes())
    base = parse(name, released.read_bytes())
    if name == INVARIANTS:
        return retiring.upgraded_promises(document, base, current, parse(name, retiring.RETIRED.read_bytes()))
    return upgrading.upgraded(document, base, current)


def check_documents(digest: str, documents: Mapping[str, Document]) -> Rulebook:
    rulebook = assemble(digest, documents)
    problems = list(needs.unmet(rulebook)) or analysis.problems(rulebook.program)
    for section in ("prompts", "notices"):
        for document, name, source in _entries(documents, section):
            problems += texts.problems(document.where(section, name), section, source)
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
        {name: definitions.definition(spec) for name, spec in _section(documents, "definitions").items()},
        {name: document.where("definitions", name) for document, name, _ in _entries(documents, "definitions")},
        [name for name, term in facts.items() if term.per_member and not term.test],
    )
    facts |= {name: Term(each.means, True) for name, each in defined.items()}
    prompts, notices = _section(documents, "prompts"), _section(documents, "notices")
    machines = [document for name, document in documents.items() if name != INVARIANTS]
    program = compile_machines(machines, _vocabulary(facts, prompts, notices))
    forgotten = frozenset(name for document in machines for name in listed(document.data.get("forget")))
    renamed = _renamed(documents, program)
    return Rulebook(digest, documents, program, commands, own_facts, defined, prompts, notices, renamed, forgotten)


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
    facts = set(vocabulary.FACTS)
    taken = {section: facts if section in ("definitions", "facts") else set[str]() for section in _SECTIONS}
    problems = []
    for section, names in taken.items():
        for document, name, _ in _entries(documents, section):
            if name in names:
                problems.append(f"{document.where(section, name)}: {name!r} is already defined")
            names.add(name)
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


def _renamed(documents: Mapping[str, Document], program: Program) -> dict[str, str]:
    """An old name that is in use again is left alone."""
    known = {*program.machines, *program.flags, *program.counters}
    for document, old, new in _entries(documents, "renamed"):
        if new not in known:
            raise Invalid(f"{document.where('renamed', old)}: {unknown('machine, flag or counter', new, known)}")
    return {old: new for old, new in _section(documents, "renamed").items() if old not in known}


def _vocabulary(facts: Mapping[str, Term], prompts: Mapping[str, str], notices: Mapping[str, str]) -> Vocabulary:
    arguments = {
        "outcome": frozenset(catalogue.OUTCOMES),
        "event": frozenset(catalogue.EVENTS),
        "reaction": frozenset(vocabulary.REACTIONS),
        "notice": frozenset(notices),
        "prompt": frozenset(prompts),
    }
    verbs = {name: declared.verb for name, declared in ACTIONS.items()}
    return Vocabulary(COMMENT, facts, verbs, vocabulary.EVENTS, arguments, frozenset(SETTINGS), HOST_CELLS)
