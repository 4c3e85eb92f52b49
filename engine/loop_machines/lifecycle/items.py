"""Issues and pull requests, as any forge gives them."""

import re
from typing import NamedTuple

REPOSITORY = r"[A-Za-z0-9][\w.-]*/(?!\.\.?(?:[#/]|$))[\w.-]+"


class Ref(NamedTuple):
    forge: str
    repo: str  # owner/name, in lower case
    number: int

    def __str__(self) -> str:
        return f"{self.forge}:{self.short}"

    @property
    def short(self) -> str:
        return f"{self.repo}#{self.number}"

    def beside(self, number: int) -> "Ref":
        """Another item of the same repository."""
        return self._replace(number=number)

    @property
    def slug(self) -> str:
        return f"{self.repo.replace('/', '-')}-{self.number}"


class Item(NamedTuple):
    ref: Ref
    url: str = ""
    title: str = ""
    body: str = ""
    author: str | None = None
    author_id: int | None = None
    labels: tuple[str, ...] = ()
    closed: bool = False
    pull: bool = False
    draft: bool = False
    merged: bool = False
    updated: float = 0
    comment_count: int | None = None
    assumed: tuple[str, ...] = ()  # facts that a story takes as true
    assignees: tuple[str, ...] = ()
    attached: tuple[str, ...] = ()  # the addresses of files that its body need not name


class Address(NamedTuple):
    ref: Ref
    host: str  # empty unless it is named
    comment: str  # its key, if the text is a comment's URL


def parse_ref(text: str, forge: str) -> Address | None:
    number = r"(?P<number>\d{1,12})"
    short = rf"(?:{forge}:)?(?:(?P<host>[^/\s]+)/)?(?P<repo>{REPOSITORY})#{number}(?P<anchor>)"
    page = rf"(?P<repo>{REPOSITORY})/(?:issues|pulls?)/{number}(?:[/?][^#]*)?"
    url = rf"https?://(?P<host>[^/\s]+)/(?:[^/\s]+/){{0,5}}?{page}(?:#(?P<anchor>.*))?"
    if not (found := re.fullmatch(short, text.strip(), re.A) or re.fullmatch(url, text.strip(), re.A)):
        return None
    kinds = {"issuecomment-": "comment", "pullrequestreview-": "review", "discussion_r": "inline", "r": "inline"}
    if "/files#" in text:  # that page has no other kind
        kinds["issuecomment-"] = "inline"
    anchor = re.fullmatch(rf"({'|'.join(kinds)})(\d+)", found["anchor"] or "")
    key = f"{kinds[anchor[1]]}:{anchor[2]}" if anchor else ""
    return Address(Ref(forge, found["repo"].lower(), int(found["number"])), (found["host"] or "").lower(), key)
