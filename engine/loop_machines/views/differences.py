"""How a rulebook differs from the bundled one."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook.loading import parse_sources
from loop_machines.rulebook.outlines import Line, outline_of
from loop_machines.rulebook.sources import read_sources


class Change(NamedTuple):
    sign: str  # + or -
    text: str
    where: str
    name: str


def differences(rulebook: Rulebook) -> dict[str, list[Change]]:
    """By heading: an event's rules, a state, a promise or a text."""
    old, new = outline_of(parse_sources(read_sources(None))), outline_of(rulebook.documents)
    found = {heading: list(_changes(old.get(heading, []), new.get(heading, []))) for heading in new | old}
    return {heading: changes for heading, changes in found.items() if changes}


def _changes(old: list[Line], new: list[Line]) -> Iterator[Change]:
    matcher = SequenceMatcher(None, [line.text for line in old], [line.text for line in new], autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from (Change("-", *line) for line in old[old_start:old_end])
            yield from (Change("+", *line) for line in new[new_start:new_end])
