"""Pull requests on Gitea, where a draft is a title's prefix, and no list is by branch."""

from itertools import takewhile
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.descriptions import changes_to
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.forges.pulls import Pulls
from loop_machines.adapters.gitea.shapes import DRAFT_MARK, to_pull, without_draft_mark
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.jobs import PullText

_PAGE = 10  # Gitea asks git about each row, and a search seldom needs more


class _Search(msgspec.Struct):
    """For one branch's pull requests."""

    upto: int  # the highest number that it has covered
    found: list[int] = []  # newest first


class GiteaPulls(Pulls):
    def set_draft(self, pull: Ref, is_draft: bool) -> None:
        row = self.client.get(self.access.pull(pull)).data
        if row["state"] == "open" and row["draft"] != is_draft:
            mark = DRAFT_MARK if is_draft else ""
            self.client.request("PATCH", self.access.pull(pull), {"title": mark + without_draft_mark(row["title"])})

    def _as_draft(self, wanted: Json) -> Json:
        return wanted | {"title": DRAFT_MARK + wanted["title"]}

    def _fitted(self, text: PullText) -> PullText:
        return super()._fitted(replace(text, title=without_draft_mark(text.title) or "Untitled"))

    def _changes_to(self, pull: Json, text: PullText) -> Json:
        bare = without_draft_mark(pull["title"])
        changes = changes_to(pull | {"title": bare}, text)
        if "title" in changes:
            changes["title"] = pull["title"].removesuffix(bare) + changes["title"]
        return changes

    def _newest_from(self, pages: Pages, branch: str) -> Json | None:
        row = self._find(pages, branch)
        summary = row and to_pull(row)
        if summary and summary["is_merged"]:  # its head follows the branch, even after the merge
            path = f"{self.access.path(pages.ref.repo)}/git/refs/pull/{summary['number']}/head"
            summary["sha"] = self.client.get(path).data[0]["object"]["sha"]
        return summary

    def _open_from(self, issue: Ref, branch: str) -> Json | None:
        pages = self.access.pages(issue)
        row = self._find(pages, branch)
        pages.save()
        return row if row and row["state"] == "open" else None

    def _find(self, pages: Pages, branch: str) -> Json | None:
        """The open one, or else the last. Only while none is open are those that came since looked through."""
        name = f"pulls from {branch}"
        stored = self.access.ledger.inbox.page(pages.ref, name)
        search = msgspec.convert(stored, _Search) if stored else self._first_search(pages, branch)
        rows = self._read_until_open(pages.ref, search.found)
        if not (rows and rows[-1]["state"] == "open"):
            rows += self._search_on(pages, branch, search)
        pages.learnt[name] = msgspec.to_builtins(search)
        return max(rows, key=lambda row: (row["state"] == "open", row["number"]), default=None)

    def _first_search(self, pages: Pages, branch: str) -> _Search:
        """None can be older than its issue, and none is open if the branch does not exist."""
        path = self.access.path(pages.ref.repo)
        if self._if_there(f"{path}/branches/{quote(branch)}"):
            return _Search(upto=pages.ref.number)
        newest = next(pages.rows(f"{path}/pulls?state=all", 1), None)
        return _Search(upto=newest["number"] if newest else pages.ref.number)

    def _read_until_open(self, issue: Ref, numbers: list[int]) -> list[Json]:
        rows: list[Json] = []
        for number in numbers:
            if row := self._if_there(self.access.pull(issue.beside(number))):  # else it was deleted
                rows.append(row)
            if rows and rows[-1]["state"] == "open":
                break
        return rows

    def _if_there(self, path: str) -> Json | None:
        try:
            row: Json = self.client.get(path).data
        except Refused as refused:
            if refused.status != 404:
                raise
            return None
        return row

    def _search_on(self, pages: Pages, branch: str, search: _Search) -> list[Json]:
        repo = pages.ref.repo
        wanted = {"repository": self.access.repositories.about(repo)["id"], "branch": branch}
        listed = pages.rows(f"{self.access.path(repo)}/pulls?state=all", _PAGE)
        newer = list(takewhile(lambda row: row["number"] > search.upto, listed))
        own = [row for row in newer if wanted.items() <= to_pull(row).items()]
        search.upto = max([search.upto, *(row["number"] for row in newer)])
        search.found[:0] = [row["number"] for row in own]
        return own
