"""Compiles invariants.yaml."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from loop_machines.core.compiler import literal
from loop_machines.core.document import Document, cases_in
from loop_machines.core.model import Action, Literal, Send
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook.bundled import INVARIANTS

ITEM, COMMENT = "item", "comment"  # what a promise or a memory is about
LATE, READING, RESOLVED, GIVEN_UP = "late", "reading", "resolved", "givenUp"
PROMPTING = ("runTurn", "openConversation", "consult")  # the actions that `told` looks at
RECORDING = ("record", "recordStart")
_OF_A_COMMENT = "is seen only by a comment; write `about: comment`, or `some` before a memory"
Traits = tuple[Literal, ...]  # facts of one comment, which never change


class Case(NamedTuple):
    """Observations that hold together."""

    changing: tuple[Literal, ...]
    traits: Traits
    last: Literal  # as written


Cases = tuple[Case, ...]  # any one will do


class Memory(NamedTuple):
    name: str
    start: Cases
    until: Cases
    times: str


class Invariant(NamedTuple):
    name: str
    where: str
    about: str
    at_rest: bool
    never: Cases
    unless: Cases
    sometimes: Cases

    @property
    def cases(self) -> Cases:
        return self.never + self.unless + self.sometimes


class Promises(NamedTuple):
    invariants: list[Invariant]
    memories: dict[str, list[Memory]]  # by what they are about; only those that an invariant depends on

    def observed(self) -> set[str]:
        cases = [case for memories in self.memories.values() for each in memories for case in each.start + each.until]
        cases += [case for invariant in self.invariants for case in invariant.cases]
        return {each.fact for case in cases for each in case.changing}

    def told(self) -> set[str]:
        """The flags that they look at."""
        return {name.removeprefix("told ") for name in self.observed() if name.startswith("told ")}

    def traits(self) -> list[Traits]:
        cases = [case for memory in self.memories[COMMENT] for case in memory.start + memory.until]
        cases += [case for invariant in self.invariants for case in invariant.cases]
        return list(dict.fromkeys(case.traits for case in cases if case.traits))


def raising(send: Send) -> tuple[str, ...]:
    """The observations that hold in the step which it begins."""
    return f"on {send.name}", f"on {send.event}"


def doing(action: Action) -> tuple[str, ...]:
    return "did something", f"did {action.name}", f"did {action.name} {action.argument}"


def promises_of(rulebook: Rulebook, *more: Document) -> Promises:
    compiler = _Compiler(rulebook, [rulebook.documents[INVARIANTS], *more])
    if compiler.problems:
        raise Invalid(*compiler.problems)
    return narrowed(Promises(compiler.invariants, compiler.memories), compiler.invariants)


def narrowed(promises: Promises, invariants: list[Invariant]) -> Promises:
    by_name = {memory.name: memory for memories in promises.memories.values() for memory in memories}
    needed: set[str] = set()
    cases = [case for invariant in invariants for case in invariant.cases]
    while cases:
        for each in cases.pop().changing:
            memory = by_name.get(memory_in(each.fact))
            if memory and memory.name not in needed:
                needed.add(memory.name)
                cases += memory.start + memory.until
    kept = {about: [each for each in memories if each.name in needed] for about, memories in promises.memories.items()}
    return Promises(invariants, kept)


def memory_in(observation: str) -> str:
    """The name of the memory that it is about, if it is about one."""
    prefix, _, name = observation.partition(" ")
    return name if prefix in ("was", "some", "earlier") else observation


class _Compiler:
    def __init__(self, rulebook: Rulebook, documents: list[Document]) -> None:
        self.counters = rulebook.program.counters
        self.known = set(_observations(rulebook))
        self.traits = {LATE} | {name for name, term in rulebook.program.vocabulary.facts.items() if term.per_member}
        self.problems: list[str] = []
        self.unset: set[str] = set()  # the memory being compiled, and those below it
        self.memories: dict[str, list[Memory]] = {ITEM: [], COMMENT: []}
        self.unseen: dict[str, dict[str, str]] = {ITEM: dict.fromkeys((RESOLVED, GIVEN_UP), _OF_A_COMMENT), COMMENT: {}}
        for document, about, name in _memories_in(documents):
            if name in self.known:
                self.problems.append(f"{document.where('memory', about, name)}: {name!r} is already taken")
            self._declare(about, name)
        declared = [name for _, _, name in _memories_in(documents)]
        for at, (document, about, name) in enumerate(_memories_in(documents)):
            self.unset = set(declared[at:])
            self.memories[about].append(self._memory(document, about, name))
        self.unset = set()
        self.invariants = [
            self._invariant(document, at) for document in documents for at in range(len(document.data["invariants"]))
        ]

    def _declare(self, about: str, name: str) -> None:
        self.known |= {name, f"was {name}"}
        if about == COMMENT:
            self.known |= {f"some {name}", f"earlier {name}"}
            self.unseen[ITEM] |= dict.fromkeys((name, f"was {name}", f"earlier {name}"), _OF_A_COMMENT)
            self.unseen[COMMENT][f"some {name}"] = "is for the item; a comment sees its own memory, and `earlier` ones"

    def _memory(self, document: Document, about: str, name: str) -> Memory:
        trail, spec = ("memory", about, name), document.data["memory"][about][name]
        if "times" in spec and spec["times"] not in self.counters:
            self.problems.append(
                f"{document.where(*trail, 'times')}: {unknown('counter', spec['times'], self.counters)}"
            )
        start = self._cases(spec["from"], about, document.where(*trail, "from"))
        until = self._cases(spec.get("until", []), about, document.where(*trail, "until"))
        return Memory(name, start, until, spec.get("times", ""))

    def _invariant(self, document: Document, at: int) -> Invariant:
        spec, where = document.data["invariants"][at], document.where("invariants", at)
        if ("never" in spec) == ("sometimes" in spec):
            self.problems.append(f"{where}: an invariant has either 'never' or 'sometimes'")
        about = spec.get("about", ITEM)

        def cases(key: str) -> Cases:
            return self._cases(spec.get(key, []), about, document.where("invariants", at, key))

        at_rest = spec.get("at") == "rest"
        return Invariant(spec["name"], where, about, at_rest, cases("never"), cases("unless"), cases("sometimes"))

    def _cases(self, spec: list[Any], about: str, where: str) -> Cases:
        return tuple(self._case(case, about, where) for case in cases_in(spec, where))

    def _case(self, texts: Iterable[str], about: str, where: str) -> Case:
        literals = [literal(text) for text in texts]
        for each in literals:
            if each.fact not in self.known:
                self.problems.append(f"{where}: {unknown('observation', each.fact, self.known)}")
            elif each.fact in self.unseen[about]:
                self.problems.append(f"{where}: {each.fact!r} {self.unseen[about][each.fact]}")
            elif each.fact in self.unset or (self.unset and each.fact.startswith("some ")):
                self.problems.append(f"{where}: a memory cannot see {each.fact!r}, which is worked out after it")
        traits = sorted(each for each in literals if about == COMMENT and each.fact in self.traits)
        changing = [each for each in literals if each not in traits]
        changing.sort(key=lambda each: not (each.wanted and each.fact.startswith(("on ", "did "))))  # the rarest first
        return Case(tuple(changing), tuple(traits), literals[-1])


def _memories_in(documents: list[Document]) -> Iterator[tuple[Document, str, str]]:
    for about in (ITEM, COMMENT):
        for document in documents:
            for name in document.data.get("memory", {}).get(about, {}):
                yield document, about, name


def _observations(rulebook: Rulebook) -> Iterator[str]:
    """What can be seen from outside the machines: never one of their states or counters."""
    program = rulebook.program
    vocabulary = rulebook.program.vocabulary
    yield from (name for name, term in vocabulary.facts.items() if not term.test)
    yield from (RESOLVED, GIVEN_UP, LATE, READING, "did something")
    yield from (f"on {name}" for name in vocabulary.events)
    yield from (f"on {name}.timeout" for name in program.machines)
    yield from (f"told {name}" for name in program.flags)
    for name, verb in vocabulary.actions.items():
        yield f"did {name}"
        yield from (f"did {name} {argument}" for argument in vocabulary.arguments.get(verb.takes, ()))
    for rule in program.rules():
        yield from (f"did {a.name} {a.argument}" for a in rule.do if a.outward and isinstance(a.argument, str))
