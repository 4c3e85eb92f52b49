"""An item's branch and base, and the pull request for an issue's branch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.descriptions import changes_to, sealed
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.ports.forge import MergedPull, Origin


class _Read(NamedTuple):
    summary: Json | None
    is_stale: bool


class Pulls(ABC):
    def __init__(self, access: Access) -> None:
        self.access, self.client, self.dialect = access, access.client, access.dialect

    @abstractmethod
    def set_draft(self, pull: Ref, is_draft: bool) -> None: ...

    @abstractmethod
    def _newest_from(self, pages: Pages, branch: str) -> Json | None:
        """The summary of the open pull request from that branch of the pages' issue, or else of the last."""

    @abstractmethod
    def _open_from(self, issue: Ref, branch: str) -> Json | None: ...

    @abstractmethod
    def _as_draft(self, wanted: Json) -> Json: ...

    def _changes_to(self, pull: Json, text: PullText) -> Json:
        return changes_to(pull, text)

    def origin(self, item: Item, branch: str) -> Origin:
        """While the forge is out, the last answer serves."""
        repo = item.ref.repo
        with suppress(Unavailable):
            self.access.repositories.identify(repo)  # its default branch may have changed
        about = self.access.repositories.about(repo)
        origin = Origin(about["url"], about["base"], about["base"], branch, f"refs/heads/{branch}")
        return self._of_pull(item, origin, about["id"]) if item.pull else self._of_issue(item, origin)

    def _of_pull(self, item: Item, origin: Origin, repository: int | str) -> Origin:
        path = self.access.pull(item.ref)
        pull = self._read(item.ref, "origin", lambda pages: pages.one(path, self.dialect.to_pull)).summary or {}
        origin = origin._replace(base=pull["base"])
        if pull["repository"] != repository:
            return origin._replace(head=f"refs/pull/{item.ref.number}/head", barred="a fork", fork=True)
        origin = origin._replace(branch=pull["branch"], head=f"refs/heads/{pull['branch']}")
        if origin.branch == origin.default:
            return origin._replace(barred="the default branch")
        return origin if pull["is_open"] else origin._replace(barred="a closed pull request")

    def _of_issue(self, item: Item, origin: Origin) -> Origin:
        if origin.branch == origin.default:
            return origin._replace(barred="the default branch")
        branch = origin.branch
        pull, is_stale = self._read(item.ref, f"origin {branch}", lambda pages: self._newest_from(pages, branch))
        origin = origin._replace(is_stale=is_stale, has_own_pull=bool(pull and pull.get("is_own")))
        if pull and pull["is_open"]:
            return origin._replace(base=pull["base"])
        return origin._replace(merged=MergedPull(pull["number"], pull["sha"])) if pull and pull["is_merged"] else origin

    def _read(self, ref: Ref, name: str, read: Callable[[Pages], Json | None]) -> _Read:
        """The answer is remembered by that name, among the item's pages."""
        pages, known = self.access.pages(ref), self.access.ledger.inbox.page(ref, name)
        try:
            summary = read(pages)
        except Unavailable:
            if not known:
                raise
            return _Read(known["summary"], is_stale=True)
        if known != {"summary": summary}:
            pages.learnt[name] = {"summary": summary}
        pages.save()
        return _Read(summary, is_stale=False)

    def from_branches(self, repo: str, is_wanted: Callable[[str], bool]) -> list[Item]:
        """The open ones from the repository's own branches of a wanted name."""
        pages, own = self.access.pages(self.access.ref(repo, 0)), self.access.repositories.about(repo)["id"]
        rows = pages.rows(f"{self.access.path(repo)}/pulls?state=open", self.dialect.largest_page)
        rows = (row for row in rows if self.dialect.to_pull(row)["repository"] == own)
        return [self.dialect.to_item(repo, row) for row in rows if is_wanted(row["head"]["ref"])]

    def open(self, issue: Item, origin: Origin, text: PullText) -> Item:
        repo = issue.ref.repo
        return self.dialect.to_item(repo, self._open_from(issue.ref, origin.branch) or self._create(repo, origin, text))

    def _create(self, repo: str, origin: Origin, text: PullText) -> Json:
        wanted = self._as_draft(sealed(self._fitted(text)) | {"head": origin.branch, "base": origin.base})
        try:
            return dict(self.client.request("POST", f"{self.access.path(repo)}/pulls", wanted).data)
        except Refused as refusal:
            if "already exists" in str(refusal):  # the list is behind
                raise Unavailable(str(refusal)) from None
            refused = f"{self.dialect.name} refused a draft pull request for it"
            raise Failure(str(refusal), f"the branch `{origin.branch}` was pushed, but {refused}") from None

    def describe(self, pull: Ref, text: PullText) -> None:
        path = self.access.pull(pull)
        if changes := self._changes_to(self.client.get(path).data, self._fitted(text)):
            self.client.request("PATCH", path, changes)

    def _fitted(self, text: PullText) -> PullText:
        return replace(text, title=text.title[: self.dialect.longest_title])
