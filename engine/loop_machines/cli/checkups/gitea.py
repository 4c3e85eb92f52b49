"""What `loop doctor` looks at on Gitea. It shows no token's scopes, so each is tried."""

from collections.abc import Iterator

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.gitea import labels
from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.checkups.forge import ForgeCheckup
from loop_machines.lifecycle.failures import Failure

# For each scope, a write that needs it and that Gitea turns away for its lack of a body.
_EMPTY_WRITES = {"write:issue": "labels", "write:repository": "pulls"}


class GiteaCheckup(ForgeCheckup):
    PERMISSIONS = "give the token the scopes write:issue, write:repository and read:user, and its user write access"

    def _credentials(self) -> Iterator[Finding]:
        try:
            login = self.client.get("/user").data["login"]
        except Refused as refusal:
            if refusal.status != 403:
                detail = f"{self.config.gitea.url} does not answer as a Gitea does ({refusal})"
                raise Failure(detail, self.client.unreachable) from None
            yield Finding("token", "failed", "it lacks the scope read:user", self.PERMISSIONS)
            return
        yield Finding("token", "ok", f"it is {login}'s")
        yield from self._approval(login)

    def _particulars(self, repo: str, about: Json) -> Iterator[Finding]:
        lacking = [scope for scope, path in _EMPTY_WRITES.items() if self._lacks_scope(f"/repos/{repo}/{path}")]
        if lacking:
            yield Finding("permission", "failed", f"the token lacks {' and '.join(lacking)}", self.PERMISSIONS)
        own = about["html_url"].removesuffix(f"/{about['full_name']}")
        fix = "set gitea.url to that, or correct ROOT_URL in Gitea's app.ini"
        detail = f"Gitea calls itself {own}, so LFS and the links that it gives go there"
        yield judge("address", own.lower() == self.config.gitea.url.lower(), own, detail, fix, "warning")

    def _lacks_scope(self, path: str) -> bool:
        try:
            self.client.request("POST", path, {})
        except Refused as refusal:
            return refusal.status == 403 and "scope" in str(refusal)
        return False

    def _has_label(self, repo: str, name: str) -> bool:
        return bool(labels.exists(self.forge.access, repo, name))

    def _label(self, repo: str, about: Json) -> Finding:
        finding = super()._label(repo, about)
        name = self.config.of(repo).routing.auto_execute_label
        if finding.verdict == "failed" and labels.exists(self.forge.access, repo, name) is None:
            return finding._replace(verdict="warning", detail=f"{finding.detail} of its own, and {labels.UNLISTED}")
        return finding

    def _can_write(self, repo: str, login: str) -> bool:
        """Only an admin may ask for another's permission, but those who can be assigned are those who can write."""
        return login in [user["login"].lower() for user in self._finds(repo, "/assignees") or ()]
