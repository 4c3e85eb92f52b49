"""Pull requests on GitHub."""

from typing import Any
from urllib.parse import urlencode

from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.forges.pulls import Pulls
from loop_machines.adapters.forges.shapes import pull_summary
from loop_machines.adapters.github.graphql import mutate
from loop_machines.lifecycle.items import Ref


class GitHubPulls(Pulls):
    def set_draft(self, pull: Ref, is_draft: bool) -> None:
        """REST cannot."""
        row = self.client.get(self.access.pull(pull)).data
        if row["state"] == "open" and bool(row.get("draft")) != is_draft:
            name = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
            mutation = f"mutation($id: ID!) {{ {name}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
            mutate(self.client, mutation, {"id": row["node_id"]})

    def _as_draft(self, wanted: Json) -> Json:
        return wanted | {"draft": True}

    def _newest_from(self, pages: Pages, branch: str) -> Json | None:
        def newest(rows: Any) -> Json | None:
            own = map(pull_summary, self._from_branch(pages.ref.repo, branch, rows))
            return max(own, key=lambda pull: (pull["is_open"], pull["number"]), default=None)

        summary: Json | None = pages.one(self._listing(pages.ref.repo, branch, "all"), newest)
        return summary

    def _open_from(self, issue: Ref, branch: str) -> Json | None:
        rows = self.client.get(self._listing(issue.repo, branch, "open")).data
        return next(iter(self._from_branch(issue.repo, branch, rows)), None)

    def _head(self, repo: str, branch: str) -> str:
        return f"{self.access.repositories.about(repo)['name'].partition('/')[0]}:{branch}"

    def _listing(self, repo: str, branch: str, state: str) -> str:
        return f"{self.access.path(repo)}/pulls?{urlencode({'state': state, 'head': self._head(repo, branch)})}"

    def _from_branch(self, repo: str, branch: str, rows: list[Json]) -> list[Json]:
        return [row for row in rows if row["head"]["label"].lower() == self._head(repo, branch).lower()]
