"""Conditional reads. Nothing is remembered until the caller saves it, together with what it learnt."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from loop_machines.adapters.github.client import Answer, Client, ServerFault
from loop_machines.adapters.github.shapes import Json
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Inbox


class Page(NamedTuple):
    url: str
    rows: list[Json]  # empty for a 304
    summary: list[Any]  # of every row, 304 or not
    before: list[Any]  # the summary at the last read


class Pages:
    def __init__(self, client: Client, inbox: Inbox, ref: Ref) -> None:
        self.client = client
        self.inbox = inbox
        self.ref = ref
        self.learnt: dict[str, Any] = {}
        self.moved = False
        self.requests = 0

    def one(self, url: str, summarize: Callable[[Json], Any]) -> Any:
        known = self.inbox.page(self.ref, url) or {}
        answer = self._get(url, known)
        if answer.data is None:
            return known["summary"]
        self.learnt[url] = {"etag": answer.etag, "summary": summarize(answer.data)}
        return self.learnt[url]["summary"]

    def walk(self, path: str, size: int, summarize: Callable[[Json], Any], within: str = "") -> Iterator[Page]:
        url = _first_page(path, size)
        visited = set()
        while url and url not in visited:
            visited.add(url)
            known = page = self.learnt.get(url) or self.inbox.page(self.ref, url) or {}
            answer = self._get(url, known)
            rows = []
            if answer.data is not None:
                rows = answer.data[within] if within else answer.data
                if not isinstance(rows, list):
                    raise ServerFault(f"GET {path} did not answer with a list")
                page = self.learnt[url] = {
                    "etag": answer.etag,
                    "next": answer.next,
                    "summary": list(map(summarize, rows)),
                }
            yield Page(url, rows, page["summary"], known.get("summary", []))
            # An ETag does not cover Link, so a full page may have gained a successor without changing.
            may_go_on = not page["next"] and len(page["summary"]) == size
            url = _successor(url) if may_go_on else page["next"]

    def has_read(self, path: str, size: int) -> bool:
        return bool(self.inbox.page(self.ref, _first_page(path, size)))

    def _get(self, url: str, known: dict[str, Any]) -> Answer:
        self.requests += 1
        answer = self.client.get(url, known.get("etag", ""))
        self.moved |= answer.moved
        return answer

    def save(self) -> None:
        if self.learnt:
            self.inbox.save_pages(self.ref, self.learnt)


def _first_page(path: str, size: int) -> str:
    return f"{path}{'&' if '?' in path else '?'}per_page={size}"


def _successor(url: str) -> str:
    if re.search(r"[?&]after=", url):
        return ""
    following, found = re.subn(r"(?<=[?&]page=)\d+", lambda number: str(int(number[0]) + 1), url)
    return following if found else f"{url}&page=2"
