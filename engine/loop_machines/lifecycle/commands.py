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


class _Spelling(NamedTuple):
    words: list[str]
    command: str

    def pattern(self) -> str:
        return f"{_SPACE}+".join(map(re.escape, self.words))


class Parser:
    def __init__(self, commands: Mapping[str, Command]) -> None:
        self.commands = commands
        spellings = [_Spelling(keyword.split(), each.name) for each in commands.values() for keyword in each.keywords]
        # Longest first, so that "the-loop start over" is not taken for "the-loop start".
        spellings.sort(key=lambda spelling: len(str(spelling.words)), reverse=True)
        self.names = [spelling.command for spelling in spellings]
        choices = "|".join(f"({spelling.pattern()})" for spelling in spellings)
        self.keyword = re.compile(rf"(?<![\w-])(?:{choices or '(?!)'})(?!\w|-\w)", re.I)
        self.openings = {spelling.words[0].casefold() for spelling in spellings}

    def parse(self, body: str) -> Said:
        folded = body.casefold()
        if not any(word in folded for word in self.openings) or not self.keyword.search(body):
            return Said()
        openings = (self.keyword.match(line.lstrip()) for line in unread_lines(body))
        unread = [self._name(found) for found in openings if found]
        if unread:
            return Said(tuple(dict.fromkeys(unread)), is_overlong=True)
        named = []
        given = False
        for line in own_prose(body).split("\n"):
            line = line.strip().lstrip("\ufeff\u200b")
            for found in self.keyword.finditer(line):
                command = self.commands[self._name(found)]
                named.append(command.name)
                ends_line = found.end() == len(line)
                if found.start() == 0 and (ends_line or not command.alone):
                    given = True
        if not given:
            return Said()
        return Said(tuple(dict.fromkeys(named)), has_text=bool(re.search(r"\w", self.keyword.sub("", body))))

    def _name(self, keyword: re.Match[str]) -> str:
        return self.names[(keyword.lastindex or 1) - 1]
