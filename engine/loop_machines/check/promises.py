"""Compiles invariants.yaml. Each observation is one bit, so a condition is two masks."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from loop_machines.core.compiler import literal
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook.loading import INVARIANTS

SCOPES = ("item", "comment")


class Case(NamedTuple):
    on: int  # the bits that must be on
    off: int


Cases = tuple[Case, ...]  # any one will do


def holds(cases: Cases, seen: int) -> bool:
    for case in cases:  # noqa: SIM110 - three times faster than any(), in the checker's inner loop
        if seen & case.on == case.on and not seen & case.off:
            return True
    return False


def mentioned(*groups: Cases) -> int:
    """The only bits that can change whether any of them holds."""
    bits = 0
    for cases in groups:
        for case in cases:
            bits |= case.on | case.off
    return bits


class Memory(NamedTuple):
    now: int
    was: int
    some: int
    earlier: int
    start: Cases
    until: Cases
    times: str


class Invariant(NamedTuple):
    name: str
    where: str
    never: Cases
    unless: Cases
    sometimes: Cases


class Promises:
    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self.document = rulebook.documents[INVARIANTS]
        self.problems: list[str] = []
        # Beyond these, only what the file mentions has a bit, so that the rest makes no state distinct.
        self.bits = {name: 1 << at for at, name in enumerate(("resolved", "givenUp", "did record"))}
        memory = self.document.data.get("memory", {})
        self.known = set(_observations(rulebook))
        for scope in SCOPES:
            prefixes = ("", "was ", "some ", "earlier ") if scope == "comment" else ("", "was ")
            for name in memory.get(scope, {}):
                if name in self.known:
                    self.problems.append(f"{self.document.where('memory', scope, name)}: {name!r} is already taken")
                self.known |= {prefix + name for prefix in prefixes}
        self.memory = {s: [self._memory(s, name, spec) for name, spec in memory.get(s, {}).items()] for s in SCOPES}
        self.invariants: dict[tuple[str, str], list[Invariant]] = {(s, a): [] for s in SCOPES for a in ("step", "rest")}
        for at, spec in enumerate(self.document.data["invariants"]):
            where = self.document.where("invariants", at)
            if ("never" in spec) == ("sometimes" in spec):
                self.problems.append(f"{where}: an invariant has either 'never' or 'sometimes'")
            invariant = Invariant(
                spec["name"],
                where,
                never=self._cases(spec.get("never", []), "invariants", at, "never"),
                unless=self._cases(spec.get("unless", []), "invariants", at, "unless"),
                sometimes=self._cases(spec.get("sometimes", []), "invariants", at, "sometimes"),
            )
            self.invariants[spec.get("about", "item"), spec.get("at", "step")].append(invariant)
        if self.problems:
            raise Invalid(*self.problems)

    def all(self) -> list[Invariant]:
        return [invariant for group in self.invariants.values() for invariant in group]

    def mask(self, names: Iterable[str]) -> int:
        return sum({self.bits.get(name, 0) for name in names})

    def _bit(self, name: str) -> int:
        return self.bits.setdefault(name, 1 << len(self.bits))

    def _memory(self, scope: str, name: str, spec: dict[str, Any]) -> Memory:
        counters = self.rulebook.program.counters
        if "times" in spec and spec["times"] not in counters:
            where = self.document.where("memory", scope, name, "times")
            self.problems.append(f"{where}: {unknown('counter', spec['times'], counters)}")
        return Memory(
            now=self._bit(name),
            was=self._bit(f"was {name}"),
            some=self._bit(f"some {name}"),
            earlier=self._bit(f"earlier {name}"),
            start=self._cases(spec.get("from", []), "memory", scope, name, "from"),
            until=self._cases(spec.get("until", []), "memory", scope, name, "until"),
            times=spec.get("times", ""),
        )

    def _cases(self, spec: list[Any], *trail: str | int) -> Cases:
        where = self.document.where(*trail)
        nested = [isinstance(each, list) for each in spec]
        if any(nested) and not all(nested):
            self.problems.append(f"{where}: write either observations or lists of them here, not both")
            return ()
        cases = []
        for case in spec if all(nested) else [spec]:
            on = off = 0
            for each in map(literal, case):
                if each.fact not in self.known:
                    self.problems.append(f"{where}: {unknown('observation', each.fact, self.known)}")
                if each.wanted:
                    on |= self._bit(each.fact)
                else:
                    off |= self._bit(each.fact)
            cases.append(Case(on, off))
        return tuple(cases)


def _observations(rulebook: Rulebook) -> Iterator[str]:
    """What can be seen from outside the machines: never one of their states or counters."""
    program = rulebook.program
    vocabulary = rulebook.program.vocabulary
    yield from (name for name, term in vocabulary.facts.items() if not term.test)
    yield from ("resolved", "givenUp", "late", "reading", "did something")
    yield from (f"on {name}" for name in vocabulary.events)
    yield from (f"on {name}.timeout" for name in program.machines)
    yield from (f"told {name}" for name in program.flags)
    for name, verb in vocabulary.actions.items():
        yield f"did {name}"
        yield from (f"did {name} {argument}" for argument in vocabulary.arguments.get(verb.takes, ()))
    for rule in program.rules():
        yield from (f"did {a.name} {a.argument}" for a in rule.do if a.outward and isinstance(a.argument, str))
