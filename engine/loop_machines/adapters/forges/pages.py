"""Conditional reads, and paging. Nothing is remembered until the caller saves it, together with what it learnt."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from loop_machines.adapters.forges.client import Answer, Client, ServerFault
from loop_machines.adapters.forges.dialect import WHOLE, Json
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Inbox

_NO_ITEM = -1  # under which nothing is ever saved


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
        page = {"etag": answer.etag, "summary": summarize(answer.data)}
        self._learn(url, page, known)
        return page["summary"]

    def walk(self, path: str, size: int, summarize: Callable[[Json], Any], within: str = "") -> Iterator[Page]:
        """It ends at a page that repeats another, which is how a server answers that ignores paging."""
        url, visited, listed = self._first_page(path, size), dict[str, list[Any]](), 0
        while url and url not in visited:
            known = page = self.learnt.get(url) or self.inbox.page(self.ref, url) or {}
            answer = self._get(url, known)
            rows: list[Json] = []
            if answer.data is not None:
                rows = (answer.data[within] or []) if within else answer.data
                if not isinstance(rows, list):
                    raise ServerFault(f"GET {path} did not answer with a list")
                listed += len(rows)
                following = self._next(url, answer, listed) if rows and size != WHOLE else ""
                page = {"etag": answer.etag, "next": following, "summary": list(map(summarize, rows))}
                self._learn(url, page, known)
            if page["summary"] in visited.values():
                return
            visited[url] = page["summary"]
            yield Page(url, rows, page["summary"], known.get("summary", []))
            # An ETag does not cover Link, so a full page may have gained a successor without changing.
            may_go_on = page["etag"] and not page["next"] and size != WHOLE and len(page["summary"]) == size
            url = _successor(url) if may_go_on else page["next"]

    def rows(self, path: str, size: int) -> Iterator[Json]:
        """Every row, whatever was read before. Nothing of it is remembered."""
        unsaved = Pages(self.client, self.inbox, self.ref.beside(_NO_ITEM))
        for page in unsaved.walk(path, size, lambda row: row["id"]):
            self.requests += 1
            self.moved |= unsaved.moved
            yield from page.rows

    def has_read(self, path: str, size: int) -> bool:
        return bool(self.inbox.page(self.ref, self._first_page(path, size)))

    def save(self) -> None:
        if self.learnt:
            self.inbox.save_pages(self.ref, self.learnt)

    def _learn(self, url: str, page: dict[str, Any], known: dict[str, Any]) -> None:
        if page["etag"] or page != known:
            self.learnt[url] = page

    def _get(self, url: str, known: dict[str, Any]) -> Answer:
        self.requests += 1
        answer = self.client.get(url, known.get("etag", ""))
        self.moved |= answer.moved
        return answer

    def _first_page(self, path: str, size: int) -> str:
        if size == WHOLE:
            return path
        return f"{path}{'&' if '?' in path else '?'}{self.client.dialect.paging.format(size=size)}"

    def _next(self, url: str, answer: Answer, listed: int) -> str:
        """A server may give fewer rows than were asked for, so a short page need not be the last."""
        if self.client.dialect.has_links:
            return answer.next
        return _successor(url) if listed < int(answer.headers.get("x-total-count", 0)) else ""


def _successor(url: str) -> str:
    if re.search(r"[?&]after=", url):
        return ""
    following, found = re.subn(r"(?<=[?&]page=)\d+", lambda number: str(int(number[0]) + 1), url)
    return following if found else f"{url}&page=2"
