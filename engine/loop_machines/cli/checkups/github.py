"""What `loop doctor` looks at on GitHub: the token or the app, and what only GitHub has of a repository."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.github.app import Installation
from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.checkups.forge import ForgeCheckup

_PERMISSIONS = (
    "give the token write access to Issues, Pull requests, Contents and Workflows "
    "(classic: the repo and workflow scopes)"
)
_USEFUL = {
    "workflows": "a push that changes .github/workflows is refused",
    "checks": "the agent does not hear of failed checks, and no draft is marked ready",
    "statuses": "the agent does not hear of failed commit statuses, and no draft is marked ready",
    "actions": "a failed job comes without its log",
}


class GitHubCheckup(ForgeCheckup):
    PERMISSIONS = _PERMISSIONS

    def _credentials(self) -> Iterator[Finding]:
        if isinstance(self.client.credentials, Installation):
            yield from _installation(self.client.credentials, self.pushes)
            return
        try:
            answer = self.client.get("/user")
        except Refused:
            yield Finding("token", "warning", "it is no user's; an app's token lasts an hour", "set github.app instead")
            return
        login, scopes = answer.data["login"], answer.headers.get("x-oauth-scopes")
        enough = scopes is None or {"repo", "public_repo"} & set(re.split(r"[, ]+", scopes))
        yield judge("token", enough, f"it is {login}'s", f"its scopes are {scopes!r}", _PERMISSIONS)
        if self.pushes:
            yield _workflows(scopes)
        yield from self._approval(login)

    def _particulars(self, repo: str, about: Json) -> Iterator[Finding]:
        if self._finds(repo, f"/commits/{quote(about['default_branch'], safe='')}/check-runs?per_page=1") is None:
            detail = f"the token cannot read check runs in {repo}, so the agent hears of none and drafts stay drafts"
            yield Finding("permission", "warning", detail, "use a GitHub App, or a classic token with the repo scope")

    def _has_label(self, repo: str, name: str) -> bool:
        label = quote(name, safe="")
        paths = (f"/labels/{label}", f"/issues?state=all&per_page=1&labels={label}")
        return any(self._finds(repo, path) for path in paths)

    def _can_write(self, repo: str, login: str) -> bool:
        access = self._finds(repo, f"/collaborators/{quote(login)}/permission")
        is_app = login.endswith("]")
        return is_app or (isinstance(access, dict) and access.get("permission") in ("admin", "write"))


def _installation(installation: Installation, pushes: bool) -> Iterator[Finding]:
    installation.token()
    grant, owner = installation.grant, installation.repositories[0].partition("/")[0]
    needed = ["issues", "pull_requests", *(["contents"] if pushes else [])]
    lacking = [name for name in needed if grant.permissions.get(name) != "write"]
    fix = "grant that in the app's settings, and accept it on the installation"
    trouble = f"{grant.login} cannot write {' or '.join(lacking)} at {owner}"
    yield judge("app", not lacking, f"it is {grant.login}, installed at {owner}", trouble, fix)
    useful = [name for name in _USEFUL if name not in grant.permissions and (pushes or name != "workflows")]
    yield from (Finding("permission", "warning", f"without {name}, {_USEFUL[name]}", fix) for name in useful)


def _workflows(scopes: str | None) -> Finding:
    push = "a push that changes .github/workflows"
    if scopes is None:
        return Finding("workflows", "ok", f"{push} needs the Workflows permission, which GitHub does not show")
    granted = "workflow" in re.split(r"[, ]+", scopes)
    fix = "give the token the workflow scope (fine-grained: write access to Workflows)"
    return judge("workflows", granted, "the token has the workflow scope", f"{push} will be refused", fix, "warning")
