"""Finds the files of 0.1.0 that use a name which loop has since taken, and what they become."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from loop_machines.core.problems import Invalid
from loop_machines.lifecycle import namesakes
from loop_machines.rulebook import bundled

_NEWER_KEYS = "format extend allow replace remove concerns definitions verdicts agents logins renamed forget"
_IS_NEWER = re.compile(rf"^(\xef\xbb\xbf)?({'|'.join(_NEWER_KEYS.split())}):".encode("latin-1"), re.M)
_DECLARED = re.compile(rb"""machine['"]?\s*:\s*['"]?(\w+)|([\w-]+)['"]?\s*:""")


class Renamed(NamedTuple):
    name: str  # the file's
    uses: bytes  # its content, with the names changed only where they are used
    content: bytes


class Renaming(NamedTuple):
    names: list[str]
    files: dict[str, Renamed]  # those that change, by their present name


def renaming_of(contents: Mapping[str, bytes]) -> Renaming:
    """For a folder's files, by name. Beside a newer file nothing is renamed, since that may mean either one."""
    if any(map(_IS_NEWER.search, contents.values())) or not any(map(_may_need_it, contents, contents.values())):
        return Renaming([], {})
    from loop_machines.core.parsing import parse
    from loop_machines.core.validating import validate
    from loop_machines.rulebook.respelling import namesakes_in, respelled

    try:
        documents = {name: parse(name, content) for name, content in contents.items()}
        for name, document in documents.items():
            validate(document, bundled.schema("invariants" if name == bundled.INVARIANTS else "machine"))
        own, files = namesakes_in(documents.values()), {}
        for name, content in contents.items():
            machine = documents[name].data.get("machine", "")
            uses, whole = respelled(content, machine, own, declarations=False), respelled(content, machine, own)
            files[name] = Renamed(_file_name(name), uses, whole)
    except (Invalid, UnicodeDecodeError):  # loading them will say what is wrong
        return Renaming([], {})
    changed = {name: file for name, file in files.items() if (file.name, file.content) != (name, contents[name])}
    is_free = all(file.name == name or file.name not in contents for name, file in changed.items())
    return Renaming(own.listed(), changed) if is_free else Renaming([], {})


def _file_name(name: str) -> str:
    return namesakes.moved_aside(name.removesuffix(".yaml"), namesakes.MACHINES) + ".yaml"


def _may_need_it(name: str, content: bytes) -> bool:
    """It parses nothing, so that a start stays quick."""
    declared = {word.decode() for words in _DECLARED.findall(content) for word in words}
    taken = namesakes.OBSERVATIONS | namesakes.NOTICES | namesakes.PROMPTS | namesakes.EVENTS_OF_ANY_MACHINE
    taken |= {each.partition(".")[2] for each in namesakes.STATES | namesakes.EVENTS}
    return _file_name(name) != name or not declared.isdisjoint(taken)
