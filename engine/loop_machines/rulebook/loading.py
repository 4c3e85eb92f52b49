"""Reads a folder of machine files into a Rulebook, or says all that is wrong with them."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines import __version__
from loop_machines.core import analysis
from loop_machines.core.compiler import compile_machines
from loop_machines.core.document import Document, listed
from loop_machines.core.model import Term, Vocabulary
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import catalogue, texts
from loop_machines.lifecycle.commands import Command
from loop_machines.lifecycle.config import SETTINGS
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.userfacts import user_fact
from loop_machines.rulebook import bundled, upgrading, vocabulary
from loop_machines.rulebook.files import read_bytes

INVARIANTS = "invariants.yaml"
MAX_FILES = 32
_SECTIONS = ("facts", "commands", "prompts", "notices")
_PER_COMMENT = {"comment": True, "delivery": True} | dict.fromkeys(
    ("item", "session", "turn", "link", "publishing", "posting"), False
)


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
    return upgrading.upgraded(document, parse(name, released.read_bytes()), current)


def check_documents(digest: str, documents: Mapping[str, Document]) -> Rulebook:
    rulebook = assemble(digest, documents)
    problems = list(_missing(rulebook)) or analysis.problems(rulebook.program)
    for section in ("prompts", "notices"):
        for document, name, source in _entries(documents, section):
            problems += texts.problems(document.where(section, name), section, source)
    if problems:
        raise Invalid(*problems)
    return rulebook


def assemble(digest: str, documents: Mapping[str, Document]) -> Rulebook:
    """Resolve names. This alone is enough for documents that were checked before."""
    problems: list[str] = []
    sections: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
    for section, entries in sections.items():
        for document, name, spec in _entries(documents, section):
            where = document.where(section, name)
            if name in entries or (section == "facts" and name in vocabulary.FACTS):
                problems.append(f"{where}: {name!r} is already defined")
            try:
                entries[name] = user_fact(where, spec) if section == "facts" else spec
            except Invalid as invalid:
                problems += invalid.problems
    commands = {
        name: Command(name, **spec | {"keywords": tuple(listed(spec["keywords"]))})
        for name, spec in sections["commands"].items()
    }
    originals = [name for name, command in commands.items() if not command.like]
    for document, name, spec in _entries(documents, "commands"):
        if "like" in spec and spec["like"] not in originals:
            problems.append(
                f"{document.where('commands', name, 'like')}: {unknown('command', spec['like'], originals)}"
            )
    try:
        machines = [document for name, document in documents.items() if name != INVARIANTS]
        program = compile_machines(machines, _vocabulary(commands, sections))
    except Invalid as invalid:
        raise Invalid(*problems, *([] if problems else invalid.problems)) from None
    if problems:
        raise Invalid(*problems)
    return Rulebook(digest, documents, program, commands, sections["facts"], sections["prompts"], sections["notices"])


def _entries(documents: Mapping[str, Document], section: str) -> Iterator[tuple[Document, str, Any]]:
    for document in documents.values():
        for name, spec in document.data.get(section, {}).items():
            yield document, name, spec


def _vocabulary(commands: Mapping[str, Command], sections: dict[str, dict[str, Any]]) -> Vocabulary:
    facts = vocabulary.FACTS | {f"command.{name}": Term(command.means, True) for name, command in commands.items()}
    facts |= {name: Term("", fact.per_comment) for name, fact in sections["facts"].items()}
    arguments = {
        "outcome": frozenset(catalogue.OUTCOMES),
        "event": frozenset(catalogue.EVENTS),
        "reaction": frozenset(vocabulary.REACTIONS),
        "notice": frozenset(sections["notices"]),
        "prompt": frozenset(sections["prompts"]),
    }
    settings = frozenset(SETTINGS)
    return Vocabulary(
        "comment", facts, vocabulary.ACTIONS, vocabulary.EVENTS, arguments, settings, (vocabulary.RECORDED,)
    )


def _missing(rulebook: Rulebook) -> Iterator[str]:
    """The few names that the engine itself relies on."""
    program = rulebook.program
    for name, per_comment in _PER_COMMENT.items():
        if name not in program.machines or program.machines[name].per_member != per_comment:
            scope = "comment" if per_comment else "item"
            yield f"{rulebook.documents[f'{name}.yaml'].where()}: loop needs a machine named {name!r}, per {scope}"
    if "watched" not in program.root or "watched" not in program.flags:
        yield f"{rulebook.documents['item.yaml'].where('flags')}: loop needs the item's flag 'watched'"
    if "checkout" not in rulebook.prompts:
        yield f"{rulebook.documents['prompts.yaml'].where('prompts')}: loop needs the prompt 'checkout'"
    if "announce" not in rulebook.notices:
        yield f"{rulebook.documents['notices.yaml'].where('notices')}: loop needs the notice 'announce'"
