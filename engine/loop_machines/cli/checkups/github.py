"""What `loop doctor` looks at on GitHub: the token, each repository and the rate limit."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from loop_machines.adapters.github.app import Installation
from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.checkups.identity import OWN_PULLS, OWN_PULLS_FIX, is_bot
from loop_machines.cli.github_client import lone_accounts
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, Limited

_REMOTE_SECONDS = 30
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


def check_github(config: Config) -> Iterator[Finding]:
    try:
        accounts = lone_accounts(config)
    except Invalid as invalid:
        yield Finding("token", "failed", str(invalid), _token_fix(config))
        return
    by_client: dict[Client, list[str]] = {}
    for repo in config.repositories:
        by_client.setdefault(accounts.of(repo).client, []).append(repo)
    for client, repositories in by_client.items():
        yield from _account(config, client, repositories)


def _token_fix(config: Config) -> str:
    if config.github.app.id:
        return "check github.app, and install the app on each repository"
    return f"put a valid token in {config.github.token_env}, and check github.apiUrl"


def _account(config: Config, client: Client, repositories: list[str]) -> Iterator[Finding]:
    pushes = any(config.of(repo).workspace.kind == "worktree" for repo in repositories)
    try:
        if isinstance(client.credentials, Installation):
            yield from _installation(client.credentials, pushes)
        else:
            yield from _token(config, client, pushes)
        for repo in repositories:
            yield from _repository(client, config.of(repo), repo)
    except Limited as limited:
        yield Finding("rate limit", "failed", str(limited), "wait, or find what else uses this account's limit")
    except Failure as error:
        yield Finding("token", "failed", str(error), _token_fix(config))
    else:
        left = client.budget.hour.remaining
        limit = client.budget.hour.limit
        detail = f"{left:,} of {limit:,} left" if limit else "this server has none"
        yield judge("rate limit", left >= limit / 10, detail, detail, "first sights wait until it resets", "warning")


def _token(config: Config, client: Client, pushes: bool) -> Iterator[Finding]:
    try:
        answer = client.get("/user")
    except Refused:
        yield Finding("token", "warning", "it is no user's; an app's token lasts an hour", "set github.app instead")
        return
    login, scopes = answer.data["login"], answer.headers.get("x-oauth-scopes")
    enough = scopes is None or {"repo", "public_repo"} & set(re.split(r"[, ]+", scopes))
    yield judge("token", enough, f"it is {login}'s", f"its scopes are {scopes!r}", _PERMISSIONS)
    if pushes:
        yield _workflows(scopes)
    if pushes and login.lower() in config.everyone and not is_bot(login):
        yield Finding("approval", "warning", f"with a personal token, {OWN_PULLS.format(login=login)}", OWN_PULLS_FIX)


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


def _remote(repo: str, url: str, token: str) -> Finding:
    """As a turn's fetch would reach it."""
    deadline = time.monotonic() + _REMOTE_SECONDS
    with TemporaryDirectory() as scratch:
        git = Git(Secrets(token), Path(scratch), cancelled=lambda: time.monotonic() > deadline)
        try:
            git.create()
            Remote(url, lambda: token).run(git, "ls-remote", "origin", "HEAD")
        except Failure as failure:
            fix = "check the token's access to Contents, and git's proxy and certificate settings"
            return Finding("remote", "failed", f"{repo}: {' '.join(str(failure).split())}", fix)
    return Finding("remote", "ok", f"git reaches {repo}")


def _repository(client: Client, config: Config, repo: str) -> Iterator[Finding]:
    def finds(path: str) -> object:
        try:
            return client.get(f"/repos/{repo}{path}").data
        except Refused:
            return None

    about = finds("")
    if not isinstance(about, dict):
        yield Finding(
            "repository",
            "failed",
            f"{repo} does not exist, or the token cannot see it",
            "check its name, and the token's repositories",
        )
        return
    closed = [name for name in ("issues", "pulls") if finds(f"/{name}?per_page=1") is None]
    yield judge(
        "repository",
        not closed,
        f"{repo} can be read",
        f"{repo}: the token cannot read {' or '.join(closed)}",
        _PERMISSIONS,
    )
    if about.get("archived") or not (config.github.app.id or about.get("permissions", {}).get("push", True)):
        needed = "failed" if config.workspace.kind == "worktree" else "warning"
        yield Finding("permission", needed, f"{repo} is archived, or the token's user cannot push to it", _PERMISSIONS)
    if config.workspace.kind == "worktree":
        yield _remote(repo, about["clone_url"], client.credentials.token())
    if finds(f"/commits/{quote(about['default_branch'], safe='')}/check-runs?per_page=1") is None:
        detail = f"the token cannot read check runs in {repo}, so the agent hears of none and drafts stay drafts"
        yield Finding("permission", "warning", detail, "use a GitHub App, or a classic token with the repo scope")
    if config.routing.spawn_on_unmatched != "always":
        name = config.routing.auto_execute_label
        label = quote(name, safe="")
        exists = finds(f"/labels/{label}") or finds(f"/issues?state=all&per_page=1&labels={label}")
        yield judge(
            "label",
            exists,
            f"{repo} has {name!r}",
            f"{repo} has no label {name!r}",
            f"create it at https://{config.host}/{repo}/labels",
        )
    for login in config.routing.authorized_users:
        access = finds(f"/collaborators/{quote(login)}/permission")
        is_app = login.endswith("]")
        can_write = isinstance(access, dict) and access.get("permission") in ("admin", "write")
        if not is_app and not can_write:
            yield Finding(
                "allowlist",
                "warning",
                f"{login} is not known to have write access to {repo}",
                "check the spelling: whoever has that login commands the agent",
            )
