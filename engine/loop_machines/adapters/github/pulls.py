"""An item's branch and base, and the pull request for an issue's branch."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.descriptions import changes_to, sealed
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.repositories import Repositories
from loop_machines.adapters.github.shapes import FORGE, Json, pull_summary, to_item
from loop_machines.lifecycle.failures import Failure, Unavailable
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.ports.forge import MergedPull, Origin
from loop_machines.ports.store import Store


class _Read(NamedTuple):
    summary: Any
    is_stale: bool


class Pulls:
    def __init__(self, client: Client, ledger: Store, repositories: Repositories) -> None:
        self.client, self.ledger, self.repositories = client, ledger, repositories

    def origin(self, item: Item, branch: str) -> Origin:
        """While GitHub is out, the last answer serves."""
        repo = item.ref.repo
        with suppress(Unavailable):
            self.repositories.identify(repo)  # its default branch may have changed
        about = self.repositories.about(repo)
        origin = Origin(about["url"], about["base"], about["base"], branch, f"refs/heads/{branch}")
        return self._of_pull(item, origin, about["id"]) if item.pull else self._of_issue(item, origin)

    def _of_pull(self, item: Item, origin: Origin, repository: int) -> Origin:
        number = item.ref.number
        pull, _ = self._read(item.ref, f"{self.repositories.path(item.ref.repo)}/pulls/{number}", pull_summary)
        origin = origin._replace(base=pull["base"])
        if pull["repository"] != repository:
            return origin._replace(head=f"refs/pull/{number}/head", barred="a fork", fork=True)
        origin = origin._replace(branch=pull["branch"], head=f"refs/heads/{pull['branch']}")
        if origin.branch == origin.default:
            return origin._replace(barred="the default branch")
        return origin if pull["is_open"] else origin._replace(barred="a closed pull request")

    def _of_issue(self, item: Item, origin: Origin) -> Origin:
        def newest(rows: Any) -> Json | None:
            own = [pull_summary(row) for row in self._from_branch(item.ref.repo, origin.branch, rows)]
            return max(own, key=lambda pull: (pull["is_open"], pull["number"]), default=None)

        if origin.branch == origin.default:
            return origin._replace(barred="the default branch")
        pull, is_stale = self._read(item.ref, self._listing(item.ref.repo, origin.branch, "all"), newest)
        origin = origin._replace(is_stale=is_stale, has_own_pull=bool(pull and pull.get("is_own")))
        if pull and pull["is_open"]:
            return origin._replace(base=pull["base"])
        return origin._replace(merged=MergedPull(pull["number"], pull["sha"])) if pull and pull["is_merged"] else origin

    def _read(self, ref: Ref, url: str, summarize: Callable[[Any], Any]) -> _Read:
        pages = Pages(self.client, self.ledger.inbox, ref)
        try:
            summary = pages.one(url, summarize)
        except Unavailable:
            known = self.ledger.inbox.page(ref, url)
            if not known:
                raise
            return _Read(known["summary"], is_stale=True)
        pages.save()
        return _Read(summary, is_stale=False)

    def _head(self, repo: str, branch: str) -> str:
        return f"{self.repositories.about(repo)['name'].partition('/')[0]}:{branch}"

    def _listing(self, repo: str, branch: str, state: str) -> str:
        return f"{self.repositories.path(repo)}/pulls?{urlencode({'state': state, 'head': self._head(repo, branch)})}"

    def _from_branch(self, repo: str, branch: str, rows: list[Json]) -> list[Json]:
        return [row for row in rows if row["head"]["label"].lower() == self._head(repo, branch).lower()]

    def from_branches(self, repo: str, is_wanted: Callable[[str], bool]) -> list[Item]:
        """The open ones from the repository's own branches of a wanted name."""
        pages = Pages(self.client, self.ledger.inbox, Ref(FORGE, repo, -1))  # no ETags: the rows are needed
        walk = pages.walk(f"{self.repositories.path(repo)}/pulls?state=open", 100, pull_summary)
        own = self.repositories.about(repo)["id"]
        rows = [row for page in walk for row in page.rows if pull_summary(row)["repository"] == own]
        return [to_item(repo, row) for row in rows if is_wanted(row["head"]["ref"])]

    def open(self, issue: Item, origin: Origin, text: PullText) -> Item:
        repo = issue.ref.repo
        own = self._from_branch(repo, origin.branch, self.client.get(self._listing(repo, origin.branch, "open")).data)
        if own:
            return to_item(repo, own[0])
        wanted = sealed(text) | {"head": origin.branch, "base": origin.base, "draft": True}
        try:
            return to_item(repo, self.client.request("POST", f"{self.repositories.path(repo)}/pulls", wanted).data)
        except Refused as refusal:
            if "already exists" in str(refusal):  # the list is behind
                raise Unavailable(str(refusal)) from None
            cause = f"the branch `{origin.branch}` was pushed, but GitHub refused a draft pull request for it"
            raise Failure(str(refusal), cause) from None

    def describe(self, pull: Ref, text: PullText) -> None:
        path = f"{self.repositories.path(pull.repo)}/pulls/{pull.number}"
        if changes := changes_to(self.client.get(path).data, text):
            self.client.request("PATCH", path, changes)

    def set_draft(self, pull: Ref, is_draft: bool) -> None:
        """REST cannot."""
        row = self.client.get(f"{self.repositories.path(pull.repo)}/pulls/{pull.number}").data
        if row["state"] == "open" and bool(row.get("draft")) != is_draft:
            name = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
            mutation = f"mutation($id: ID!) {{ {name}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
            self.client.mutate(mutation, {"id": row["node_id"]})
