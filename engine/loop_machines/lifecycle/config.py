"""The settings of `loop.yaml`, typed. Their defaults and descriptions live in schemas/config.json."""

from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from loop_machines.core.document import Document

# Those that a machine may name, as a limit or a delay.
SETTINGS = (
    "polling.maxRetries",
    "polling.retryDelaySeconds",
    "polling.intervalSeconds",
    "agent.turnsPerHour",
    "agent.timeoutSeconds",
)
TOMORROW = "tomorrow"  # a delay may name this too: the time until midnight, UTC
DAY_SECONDS = 86400
GITEA_API = "/api/v1"


class Section(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class AppSettings(Section, frozen=True):
    id: str
    private_key_file: str


class GitHubSettings(Section, frozen=True):
    api_url: str
    token_env: str
    requests_per_minute: int
    app: AppSettings


class GiteaSettings(Section, frozen=True):
    url: str
    token_env: str
    requests_per_minute: int


class Site(NamedTuple):
    """The forge that is in use."""

    forge: str  # as a ref has it
    name: str
    api_url: str
    url_setting: str  # the name of the one that says where it is
    token_env: str
    requests_per_minute: int


class Switch(Section, frozen=True):
    enabled: bool


class ControlSettings(Section, frozen=True):
    enabled: bool
    require_start_command: bool
    keywords: dict[str, str | list[str]]


class RoutingSettings(Section, frozen=True):
    authorized_users: list[str]
    auto_execute_label: str
    mention: str
    spawn_on_unmatched: Literal["never", "labeled", "always"]
    max_concurrent_dispatches: int
    dedup_cache_size: int
    reactions: Switch
    announce: Switch
    control: ControlSettings


class PollingSettings(Section, frozen=True):
    enabled: bool
    interval_seconds: float
    max_retries: int
    retry_delay_seconds: float


class WebhookSettings(Section, frozen=True):
    enabled: bool
    host: str
    port: int
    path: str
    secret_env: str


class AgentSettings(Section, frozen=True):
    kind: Literal["claude", "codex", "acp", "command"]
    command: list[str]
    model: str
    args: list[str]
    allowed_hosts: list[str]
    env: list[str]
    timeout_seconds: float
    turns_per_hour: int
    dollars_per_day: float | None
    sandbox: bool | None
    files: list[str]

    @property
    def is_sandboxed(self) -> bool:
        """By loop, as a whole."""
        return self.kind == "acp" if self.sandbox is None else self.sandbox


class WorkspaceSettings(Section, frozen=True):
    kind: Literal["worktree", "directory"]
    setup: list[str]
    verify: list[str]
    branch: str
    author: str
    sign_off: bool
    sign: bool


class TlsSettings(Section, frozen=True):
    cert_file: str
    key_file: str
    ca_file: str
    server_name: str


class WorkersSettings(Section, frozen=True):
    temporal: str
    namespace: str
    tags: list[str]
    away_seconds: float
    api_key_env: str
    tls: TlsSettings

    @property
    def has_credential(self) -> bool:
        return bool(self.api_key_env or self.tls.cert_file)


class StateSettings(Section, frozen=True):
    root: str


class Config(Section, frozen=True):
    repositories: list[str]
    use: list[str]
    github: GitHubSettings
    gitea: GiteaSettings
    routing: RoutingSettings
    polling: PollingSettings
    webhook: WebhookSettings
    agent: AgentSettings
    agents: dict[str, AgentSettings]
    workspace: WorkspaceSettings
    workers: WorkersSettings
    state: StateSettings
    values: Mapping[str, Any]  # the same by their dotted names, as a machine or a message has them
    document: Any  # the Document that they came from
    folder: Path
    root: Path
    overrides: dict[str, "Config"] = {}  # for each repository that has settings of its own

    @classmethod
    def made_of(cls, values: Mapping[str, Any], document: Document, folder: Path, root: Path) -> "Config":
        nested: dict[str, Any] = {"values": values, "document": document, "folder": folder, "root": root}
        for name, value in values.items():
            *sections, key = name.split(".")
            section = nested
            for part in sections:
                section = section.setdefault(part, {})
            section[key] = value
        return msgspec.convert(nested, cls, strict=False)  # JSON Schema takes 3.0 for a whole number

    def with_values(self, changed: Mapping[str, Any]) -> "Config":
        return self.made_of({**self.values, **changed}, self.document, self.folder, self.root)

    def of(self, repo: str) -> "Config":
        return self.overrides.get(repo, self)

    def with_agent(self, name: str) -> "Config":
        """One that the config does not set up is the usual one."""
        return msgspec.structs.replace(self, agent=self.agents[name]) if name in self.agents else self

    @property
    def everyone(self) -> set[str]:
        """The logins that are heard in any repository."""
        return {login for each in (self, *self.overrides.values()) for login in each.routing.authorized_users}

    @property
    def most_turns(self) -> float:
        """At once, for a daemon. Workers have their own limits, so with them only one that is written counts."""
        is_written = "maxConcurrentDispatches" in (self.document.data.get("routing") or {})
        return self.routing.max_concurrent_dispatches if is_written or not self.workers.temporal else inf

    def where(self, name: str) -> str:
        return str(self.document.where(*name.split(".")))

    @property
    def forge(self) -> str:
        return self.site.forge

    @property
    def site(self) -> Site:
        gitea, github = self.gitea, self.github
        if gitea.url:
            return Site(
                "gitea", "Gitea", gitea.url + GITEA_API, "gitea.url", gitea.token_env, gitea.requests_per_minute
            )
        return Site("github", "GitHub", github.api_url, "github.apiUrl", github.token_env, github.requests_per_minute)

    @property
    def host(self) -> str:
        """Where people browse, as against where the API is."""
        return web_host(self.site.api_url)


def web_host(api_url: str) -> str:
    url = urlsplit(api_url)
    return url.netloc.lower() if url.path.strip("/") else url.netloc.lower().removeprefix("api.")
