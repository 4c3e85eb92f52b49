"""Gives what a user named under 0.1.0 another name, where loop has since taken that one. Only the names change."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from loop_machines.core.document import Document, listed
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle import namesakes
from loop_machines.lifecycle.namesakes import SUFFIX, moved_aside

_CHANGING_A_CELL = ("set", "clear", "count", "reset")
_PROMPTING = ("runTurn", "openConversation")
_OBSERVING = ("never", "unless", "sometimes", "from", "until")
_DECLARING = ("flags", "counters", "facts", "notices", "prompts")
_TEMPLATE_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.S)
_ATTRIBUTE_OR_KEY = re.compile(r"""(\.\s*|['"](?=\w+\\?['"]))(\w+)""")
_WORD = re.compile(r"[\w.-]+")


@dataclass
class Namesakes:
    """Those that one folder declares."""

    names: set[str] = field(default_factory=set)  # of machines, flags, counters, facts and memories
    states: set[str] = field(default_factory=set)  # as `machine.state`
    events: set[str] = field(default_factory=set)  # as `machine.event`
    notices: set[str] = field(default_factory=set)
    prompts: set[str] = field(default_factory=set)

    def listed(self) -> list[str]:
        return sorted({*self.names, *self.states, *self.events, *self.notices, *self.prompts})


def namesakes_in(documents: Iterable[Document]) -> Namesakes:
    found, sent, declared = Namesakes(), set[str](), set[str]()
    for data in (document.data for document in documents):
        machine, states = data.get("machine", ""), data.get("states", {})
        memories = [name for about in data.get("memory", {}).values() for name in about]
        declared |= {machine, *states, *memories, *(name for section in _DECLARING for name in data.get(section, ()))}
        found.names |= namesakes.CELLS & {machine, *data.get("flags", ()), *data.get("counters", ())}
        found.names |= namesakes.OBSERVATIONS & {*data.get("facts", ()), *memories}
        found.states |= namesakes.STATES & {f"{machine}.{state}" for state in states}
        found.notices |= namesakes.NOTICES & data.get("notices", {}).keys()
        found.prompts |= namesakes.PROMPTS & data.get("prompts", {}).keys()
        for owner in (data, *states.values()):
            for event, rules in owner.get("on", {}).items():
                if event in namesakes.EVENTS_OF_ANY_MACHINE or f"{machine}.{event}" in namesakes.EVENTS:
                    found.events.add(f"{machine}.{event}")
                sent |= {send.removeprefix("every ").replace(SUFFIX, "") for send in _sends(rules)}
    found.events &= sent  # one that nothing sends is meant for loop's own
    if clashing := [name for name in found.listed() if name.rpartition(".")[2] + SUFFIX in declared]:
        raise Invalid(f"{clashing[0]}{SUFFIX} is in use too")
    return found


def _sends(rules: object) -> list[str]:
    return [send for rule in rules for send in listed(rule.get("send"))] if isinstance(rules, list) else []


class _Scalar(NamedTuple):
    trail: tuple[str, ...]  # the keys above it
    is_key: bool
    start: int
    end: int


def _scalars(node: Node, trail: tuple[str, ...] = ()) -> Iterator[_Scalar]:
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield _Scalar(trail, True, key.start_mark.index, key.end_mark.index)
            yield from _scalars(value, (*trail, key.value))
    elif isinstance(node, SequenceNode):
        for value in node.value:
            yield from _scalars(value, trail)
    else:
        yield _Scalar(trail, False, node.start_mark.index, node.end_mark.index)


def respelled(content: bytes, machine: str, own: Namesakes, declarations: bool = True) -> bytes:
    """One file, which has that machine. Without `declarations`, only where a name is used."""
    text = content.decode()
    root = YAML(typ="safe", pure=True).compose(text)
    speller = _Speller(own, machine)
    for scalar in reversed(list(_scalars(root)) if root else []):
        written = text[scalar.start : scalar.end]
        declared = speller.declaration(written, scalar) if declarations else written
        text = text[: scalar.start] + speller.use(declared, scalar) + text[scalar.end :]
    return text.encode()


class _Speller:
    def __init__(self, own: Namesakes, machine: str) -> None:
        self.own = own
        self.states, self.events = _of_machine(own.states, machine), _of_machine(own.events, machine)

    def declaration(self, written: str, scalar: _Scalar) -> str:
        sections: Mapping[str, set[str]] = {
            "notices": self.own.notices,
            "prompts": self.own.prompts,
            "states": self.states,
            **dict.fromkeys(("flags", "counters", "facts"), self.own.names),
        }
        match scalar.trail, scalar.is_key:
            case (("machine",), False) | (("memory", _), True):
                return _each_word(written, self.own.names)
            case (("on",) | ("states", _, "on"), True):
                return _each_word(written, self.events)
            case (section,), True:
                return _each_word(written, sections.get(section, set()))
        return written

    def use(self, written: str, scalar: _Scalar) -> str:
        match () if scalar.is_key else scalar.trail:
            case ("prompts" | "notices", _):
                return self._template(written)
            case ("flags" | "facts" | "commands", *_):
                return written
            case ("initial",) | ("moved", _) | (*_, "to"):
                return _each_word(written, self.states)
            case (*_, "do", action):
                return _each_word(written, self._arguments_of(action))
            case (*_, "doubling" | "times"):
                return _each_word(written, self.own.names)
            case (*_, "when"):
                return self._dotted(written, self.own.states)
            case (*_, "send"):
                return self._dotted(written, self.own.events)
            case (*_, key) if key in _OBSERVING:
                return self._observation(written)
        return written

    def _template(self, written: str) -> str:
        """Its code may reach a flag or a counter as an attribute, or by its name in quotes."""

        def spelled(code: re.Match[str]) -> str:
            return _ATTRIBUTE_OR_KEY.sub(lambda use: use[1] + moved_aside(use[2], self.own.names), code[0])

        return _TEMPLATE_CODE.sub(spelled, written) if re.search(r"\b(flags|counters)\b", written) else written

    def _arguments_of(self, action: str) -> set[str]:
        if action in _CHANGING_A_CELL:
            return self.own.names
        if action in _PROMPTING:
            return self.own.prompts
        return self.own.notices if action == "post" else set()

    def _dotted(self, written: str, taken: set[str]) -> str:
        """A name, or a machine's or counter's with a dot and more."""

        def spelled(word: re.Match[str]) -> str:
            head, dot, rest = word[0].partition(".")
            return moved_aside(head, self.own.names) + dot + (rest + SUFFIX if word[0] in taken else rest)

        return _WORD.sub(spelled, written)

    def _observation(self, written: str) -> str:
        action = re.search(r"\bdid (\w+)", written)
        return _each_word(written, self._arguments_of(action[1])) if action else self._dotted(written, set())


def _of_machine(names: set[str], machine: str) -> set[str]:
    return {name.removeprefix(f"{machine}.") for name in names if name.startswith(f"{machine}.")}


def _each_word(written: str, taken: set[str]) -> str:
    return _WORD.sub(lambda word: moved_aside(word[0], taken), written)
