"""What `loop doctor` looks at on any forge: the token, each repository and the rate limit."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.forge import RestForge
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.cli.checkups.identity import OWN_PULLS, is_bot, own_pulls_fix
from loop_machines.cli.lone_forge import lone_accounts
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, Limited

_REMOTE_SECONDS = 30


def check_forge(config: Config, checkup: "type[ForgeCheckup]") -> Iterator[Finding]:
    try:
        accounts = lone_accounts(config)
    except Invalid as invalid:
        yield Finding("token", "failed", str(invalid), _token_fix(config))
        return
    by_forge: dict[RestForge, list[str]] = {}
    for repo in config.repositories:
        by_forge.setdefault(accounts.of(repo), []).append(repo)
    for forge, repositories in by_forge.items():
        yield from checkup(config, forge, repositories).findings()


def _token_fix(config: Config) -> str:
    if config.github.app.id:
        return "check github.app, and install the app on each repository"
    return f"put a valid token in {config.site.token_env}, and check {config.site.url_setting}"


class ForgeCheckup(ABC):
    """Of the repositories that share one token."""

    PERMISSIONS: ClassVar[str]  # the fix for a token that may not do enough

    def __init__(self, config: Config, forge: RestForge, repositories: list[str]) -> None:
        self.config, self.forge, self.client, self.repositories = config, forge, forge.client, repositories
        self.pushes = any(config.of(repo).workspace.kind == "worktree" for repo in repositories)

    @abstractmethod
    def _credentials(self) -> Iterator[Finding]: ...

    @abstractmethod
    def _particulars(self, repo: str, about: Json) -> Iterator[Finding]: ...

    @abstractmethod
    def _has_label(self, repo: str, name: str) -> bool: ...

    @abstractmethod
    def _can_write(self, repo: str, login: str) -> bool: ...

    def findings(self) -> Iterator[Finding]:
        try:
            yield from self._credentials()
            for repo in self.repositories:
                yield from self._repository(repo)
        except Limited as limited:
            yield Finding("rate limit", "failed", str(limited), "wait, or find what else uses this account's limit")
        except Failure as error:
            if error.cause == self.client.unreachable:
                fix = f"check {self.config.site.url_setting}, and that this machine reaches that address"
                yield Finding("address", "failed", str(error), fix)
            else:
                yield Finding("token", "failed", str(error), _token_fix(self.config))
        else:
            left, limit = self.client.budget.hour.remaining, self.client.budget.hour.limit
            detail = f"{left:,} of {limit:,} left" if limit else "this server has none"
            fix = "first sights wait until it resets"
            yield judge("rate limit", left >= limit / 10, detail, detail, fix, "warning")

    def _approval(self, login: str) -> Iterator[Finding]:
        if self.pushes and login.lower() in self.config.everyone and not is_bot(login):
            detail = f"with a personal token, {OWN_PULLS.format(login=login)}"
            yield Finding("approval", "warning", detail, own_pulls_fix(self.config))

    def _finds(self, repo: str, path: str) -> Any:
        try:
            return self.client.get(f"/repos/{repo}{path}").data
        except Refused:
            return None

    def _label(self, repo: str, about: Json) -> Finding:
        name, fix = self.config.of(repo).routing.auto_execute_label, f"create it at {about['html_url']}/labels"
        return judge("label", self._has_label(repo, name), f"{repo} has {name!r}", f"{repo} has no label {name!r}", fix)

    def _repository(self, repo: str) -> Iterator[Finding]:
        config, dialect, about = self.config.of(repo), self.client.dialect, self._finds(repo, "")
        if not isinstance(about, dict):
            fix = "check its name, and the token's repositories"
            yield Finding("repository", "failed", f"{repo} does not exist, or the token cannot see it", fix)
            return
        one_row = dialect.paging.format(size=1)
        closed = [name for name in ("issues", "pulls") if self._finds(repo, f"/{name}?{one_row}") is None]
        unread = f"{repo}: the token cannot read {' or '.join(closed)}"
        yield judge("repository", not closed, f"{repo} can be read", unread, self.PERMISSIONS)
        if about.get("archived") or not (config.github.app.id or about.get("permissions", {}).get("push", True)):
            needed = "failed" if config.workspace.kind == "worktree" else "warning"
            detail = f"{repo} is archived, or the token's user cannot push to it"
            yield Finding("permission", needed, detail, self.PERMISSIONS)
        if config.workspace.kind == "worktree":
            yield _remote(repo, dialect.clone_url(self.client.url, about), self.client.credentials.token())
        yield from self._particulars(repo, about)
        if config.routing.spawn_on_unmatched != "always":
            yield self._label(repo, about)
        for login in config.routing.authorized_users:
            if not self._can_write(repo, login):
                fix = "check the spelling: whoever has that login commands the agent"
                yield Finding("allowlist", "warning", f"{login} is not known to have write access to {repo}", fix)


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
