"""Finds commands in a comment."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from loop_machines.lifecycle.prose import own_prose, unread_lines

_SPACE = r"[^\S\n]"


class Command(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    means: str = ""
    like: str = ""
    alone: bool = False
    prompt: str = ""


class Said(NamedTuple):
    commands: tuple[str, ...] = ()  # more than one is ambiguous
    has_text: bool = False
    is_overlong: bool = False  # a keyword opens a line that was not read


class Parser:
    def __init__(self, commands: Mapping[str, Command]) -> None:
        self.commands = commands
        # Longest first, so that "the-loop start over" is not taken for "the-loop start".
        spelt = sorted(
            ((k.split(), c.name) for c in commands.values() for k in c.keywords), key=lambda s: -len(str(s[0]))
        )
        self.names = [name for _, name in spelt]
        choices = "|".join("(" + f"{_SPACE}+".join(map(re.escape, words)) + ")" for words, _ in spelt)
        self.keyword = re.compile(rf"(?<![\w-])(?:{choices or '(?!)'})(?!\w|-\w)", re.I)
        self.openings = {words[0].casefold() for words, _ in spelt}

    def parse(self, body: str) -> Said:
        folded = body.casefold()
        if not any(word in folded for word in self.openings) or not self.keyword.search(body):
            return Said()
        unread = [self._name(found) for line in unread_lines(body) if (found := self.keyword.match(line.lstrip()))]
        if unread:
            return Said(tuple(dict.fromkeys(unread)), is_overlong=True)
        named, given = {}, False
        for line in own_prose(body).split("\n"):
            line = line.strip().lstrip("\ufeff\u200b")
            for found in self.keyword.finditer(line):
                command = self.commands[self._name(found)]
                named[command.name] = True
                given = given or (found.start() == 0 and (not command.alone or found.end() == len(line)))
        if not given:
            return Said()
        return Said(tuple(named), bool(re.search(r"\w", self.keyword.sub("", body))))

    def _name(self, keyword: re.Match[str]) -> str:
        return self.names[(keyword.lastindex or 1) - 1]
