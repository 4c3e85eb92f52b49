"""Reads `loop.yaml`. Its keys, defaults and their descriptions live in schemas/config.json."""

import hashlib
import ipaddress
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from loop_machines.core.document import Document, listed
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import GITEA_API, Config, web_host
from loop_machines.lifecycle.items import REPOSITORY
from loop_machines.rulebook import bundled
from loop_machines.rulebook.files import read_bytes, read_yaml
from loop_machines.rulebook.layering import laid_over

SCRIPT = r"[\w./-]{1,200}\.\w+"  # an argument that looks like a file
_VALIDATED = "config.validated"
_ONE_BUDGET = "dollarsPerDay is for all items and agents together; move it to the top level's `agent`"


class Repository(NamedTuple):
    host: str  # empty when none was given
    name: str  # `owner/name`


def settings(schema: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each leaf of a schema, by its dotted name."""
    for key, spec in schema["properties"].items():
        if "properties" in spec:
            yield from settings(spec, f"{prefix}{key}.")
        else:
            yield prefix + key, spec


def load_config(path: Path) -> Config:
    if not path.exists():
        raise Invalid(f"{path}: no such file. Run `loop init` to write one, or name another with --config")
    document, folder = read_yaml(path), path.absolute().parent
    mark = root_in(document.data, folder) / _VALIDATED
    return make_config(document, folder, os.path.isfile(mark) and read_bytes(mark) == _fingerprint(document))


def require_sdk(config: Config) -> None:
    if not find_spec("temporalio"):
        raise Invalid(f"{config.where('workers')}: workers need an extra; install loop with `pip install '.[workers]'`")


def note_validated(config: Config) -> None:
    """Importing the validator takes a sixth of an idle run, so the state root remembers what has passed."""
    mark, fingerprint = config.root / _VALIDATED, _fingerprint(config.document)
    with suppress(OSError):
        if not mark.is_file() or mark.read_bytes() != fingerprint:
            mark.write_bytes(fingerprint)


def _fingerprint(document: Document) -> bytes:
    return hashlib.sha256(ascii([_without_blanks(document.data), bundled.schema("config")]).encode()).digest()


def root_in(data: Any, folder: Path) -> Path:
    """Of a config that may not be valid."""
    match data:
        case {"state": {"root": str(root)}}:
            return folder / os.path.expanduser(root)
    return folder / str(bundled.schema("config")["properties"]["state"]["properties"]["root"]["default"])


def make_config(document: Document, folder: Path, is_validated: bool = False) -> Config:
    document = document._replace(data=_without_blanks(document.data))
    if not is_validated:
        from loop_machines.core.validating import validate

        validate(document, bundled.schema("config"))
    if document.data.get("gitea") and document.data.get("github"):
        raise Invalid(f"{document.where('gitea')}: one config serves one forge; remove `github`, or `gitea`")
    entries = listed(document.data["repositories"])
    names = [entry["name"] if isinstance(entry, dict) else entry for entry in entries]
    plain = document._replace(data=document.data | {"repositories": names})
    config, overrides = _with_agents(plain, folder), dict[str, Config]()
    for at in [at for at, entry in enumerate(entries) if isinstance(entry, dict)]:
        where, found = document.where("repositories", at), split_repository(names[at], config.gitea.url)
        if not found or found.name in overrides:
            raise Invalid(f"{where}: name one repository here, which has no other entry with settings")
        if "dedupCacheSize" in entries[at].get("routing", {}):
            raise Invalid(f"{where}: routing.dedupCacheSize is for the whole ledger; move it to the top level")
        if any("dollarsPerDay" in agent for agent in _agents_in(entries[at])):
            raise Invalid(f"{where}: {_ONE_BUDGET}")
        if entries[at].get("workers") and not config.workers.temporal:
            raise Invalid(f"{where}: it asks for workers, so the top level needs workers.temporal")
        own = {key: value for key, value in entries[at].items() if key != "name"}
        overrides[found.name] = _with_agents(laid_over(plain, own, document, ("repositories", at)), folder)
    return msgspec.structs.replace(config, document=document, overrides=overrides)


def _agents_in(entry: dict[str, Any]) -> list[dict[str, Any]]:
    return [entry.get("agent", {}), *entry.get("agents", {}).values()]


def _with_agents(document: Document, folder: Path) -> Config:
    agents = {}
    for name, own in document.data.get("agents", {}).items():
        if "dollarsPerDay" in own:
            raise Invalid(f"{document.where('agents', name)}: {_ONE_BUDGET}")
        agent = _config(laid_over(document, own, document, ("agents", name), onto="agent"), folder, {}).agent
        agents[name] = msgspec.to_builtins(agent)
    return _config(document, folder, agents)


def _config(document: Document, folder: Path, agents: dict[str, Any]) -> Config:
    values = {}
    for name, spec in settings(bundled.schema("config")):
        *sections, key = name.split(".")
        section = document.data
        for part in sections:
            section = section.get(part, {})
        values[name] = section.get(key, spec.get("default"))
    problems = [f"{document.where(*name.split('.'))}: {text}" for name, text in _normalize(values, folder)]
    if problems:
        raise Invalid(*problems)
    root = (folder / Path(values["state.root"]).expanduser()).resolve()
    return Config.made_of(values | {"agents": agents}, document, folder, root)


def split_repository(text: str, site: str = "") -> Repository | None:
    """From a name, a page's URL or a clone URL. `site` is the forge's address, which may have a path."""
    if site and text.startswith(f"{site}/"):
        text = f"https://{urlsplit(site).netloc}{text.removeprefix(site)}"
    remote = r"(?:[a-z+]+://(?:[^@/]+@)?(?P<url>[^/]+)/|[\w.-]+@(?P<scp>[^:/]+):|(?P<bare>[\w-]+\.[\w.-]+)/)?"
    found = re.fullmatch(rf"{remote}(?P<repo>{REPOSITORY})(?P<rest>[/?#].*)?", text.strip(), re.A)
    if not found:
        return None
    is_page = found["url"] or found["bare"]
    if found["rest"] not in (None, "/") and not is_page:
        return None
    host = (found["url"] or found["scp"] or found["bare"] or "").lower().removeprefix("www.")
    return Repository(host, found["repo"].lower().removesuffix(".git"))


def _without_blanks(data: Any) -> Any:
    """A key whose lines were all commented out means its default."""
    if isinstance(data, dict):
        return {key: _without_blanks(value) for key, value in data.items() if value is not None}
    return [_without_blanks(each) for each in data] if isinstance(data, list) else data


def _words(value: Any) -> list[str]:
    return [word for text in listed(value) for word in re.split(r"[\s,]+", text) if word]


def _normalize(values: dict[str, Any], folder: Path) -> Iterator[tuple[str, str]]:
    """Put values in their one form, and yield what cannot be."""
    yield from _normalize_forge(values)
    if not _words(values["repositories"]):
        yield "repositories", "name at least one repository, like 'octo/repo'"

    values["routing.authorizedUsers"] = [w.removeprefix("@").lower() for w in _words(values["routing.authorizedUsers"])]
    for login in values["routing.authorizedUsers"]:
        if not re.fullmatch(r"[\w.-]+(\[bot\])?", login, re.A):
            yield "routing.authorizedUsers", f"{login!r} is not a login; list each person, not a team, URL or pattern"
    values["routing.autoExecuteLabel"] = label = " ".join(values["routing.autoExecuteLabel"].split())
    if not label or "," in label:
        yield "routing.autoExecuteLabel", "name one label, without a comma: a forge reads a comma as 'and'"
    values["use"] = sorted(set(_words(values["use"])))
    values["routing.mention"] = values["routing.mention"].strip()
    values["agent.env"] = listed(values["agent.env"])
    values["agent.allowedHosts"] = _words(values["agent.allowedHosts"])

    for name in ("agent.command", "agent.args", "workspace.setup"):
        try:
            words = shlex.split(values[name]) if isinstance(values[name], str) else map(str, values[name])
            values[name] = [_anchored(word, at, name, folder) for at, word in enumerate(words)]
        except ValueError as error:
            yield name, f"{name} cannot be split into words ({error}); write it as a list"
    verify = values["workspace.verify"]  # it runs the workspace's own scripts, so its paths are left as they are
    if isinstance(verify, str):
        verify = ["/bin/sh", "-ec", verify] if verify.strip() else []
    values["workspace.verify"] = list(map(str, verify))
    values["github.app.id"] = str(values["github.app.id"])
    if key := values["github.app.privateKeyFile"]:
        values["github.app.privateKeyFile"] = str(folder / Path(key).expanduser())
    if bool(key) != bool(values["github.app.id"]):
        yield "github.app", "an app needs both github.app.id and github.app.privateKeyFile"
    if not _is_branch_pattern(values["workspace.branch"]):
        yield "workspace.branch", "write a name that git allows, with {number} and no other field but {title}"
    yield from _normalize_agent(values)
    yield from _normalize_workers(values, folder)
    if not values["polling.enabled"] and not values["webhook.enabled"]:
        yield "polling.enabled", "polling and the webhook are both off, so nothing would ever be heard"


def _normalize_agent(values: dict[str, Any]) -> Iterator[tuple[str, str]]:
    kind, filters_hosts = values["agent.kind"], values["agent.allowedHosts"] not in ([], ["*"])
    if kind in ("acp", "command") and not values["agent.command"]:
        yield "agent.kind", f"agent.kind is {kind}, so agent.command must give its argv"
    if kind == "codex" and filters_hosts:
        yield "agent.allowedHosts", "Codex cannot filter by host; write ['*'] to open its network, or leave this out"
    if filters_hosts and (kind == "acp" or values["agent.sandbox"]):
        yield "agent.allowedHosts", "this agent needs the network for its model, and its sandbox cannot filter by host"
    if kind == "acp" and values["agent.model"]:
        yield "agent.model", "name an ACP agent's model in agent.args, as that program takes it, or in its settings"
    if kind in ("claude", "codex") and values["agent.sandbox"] is not None:
        yield "agent.sandbox", f"{kind} always runs in its own sandbox; this is for the kinds acp and command"
    values["agent.files"] = [name.removeprefix("~/").rstrip("/") for name in listed(values["agent.files"])]
    if values["agent.files"] and not (kind == "acp" if values["agent.sandbox"] is None else values["agent.sandbox"]):
        yield "agent.files", "this is for an agent in loop's sandbox; any other has your own home"
    for name in values["agent.files"]:
        if {"", ".", ".."}.intersection(name.split("/")) or name == "~":
            yield "agent.files", f"{name!r} is not a path inside your home; write it like '~/.myagent/settings.json'"


def _normalize_workers(values: dict[str, Any], folder: Path) -> Iterator[tuple[str, str]]:
    values["workers.tags"] = sorted({tag.lower() for tag in _words(values["workers.tags"])})
    for name in ("workers.tls.certFile", "workers.tls.keyFile", "workers.tls.caFile"):
        values[name] = values[name] and str(folder / Path(values[name]).expanduser())
    address, certificate = values["workers.temporal"], values["workers.tls.certFile"]
    if bool(certificate) != bool(values["workers.tls.keyFile"]):
        yield "workers.tls", "a client certificate needs both workers.tls.certFile and workers.tls.keyFile"
    elif address and not (is_loopback(address.rpartition(":")[0]) or certificate or values["workers.apiKeyEnv"]):
        remedy = "set workers.tls.certFile and keyFile, or workers.apiKeyEnv"
        yield "workers.temporal", f"{address} is not on loopback, so it needs TLS and a credential; {remedy}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _normalize_forge(values: dict[str, Any]) -> Iterator[tuple[str, str]]:
    github = values["github.apiUrl"] = values["github.apiUrl"].rstrip("/")
    gitea = values["gitea.url"] = values["gitea.url"].rstrip("/").removesuffix(GITEA_API)
    if re.fullmatch(r"https?://(www\.)?github\.com|http://api\.github\.com", github):
        yield "github.apiUrl", "github.com's API is at https://api.github.com"
    if github.endswith(GITEA_API):
        yield (
            "github.apiUrl",
            f"that is a Gitea's API; in place of `github`, set gitea.url to {github[: -len(GITEA_API)]}",
        )
    if re.fullmatch(r"https?://(www\.|api\.)?github\.com", gitea):
        yield "gitea.url", "that is GitHub, which needs no `gitea`"
    setting, ours = ("gitea.url", web_host(gitea + GITEA_API)) if gitea else ("github.apiUrl", web_host(github))
    repositories = []
    for text in _words(values["repositories"]):
        found = split_repository(text, gitea)
        if not found:
            yield "repositories", f"{text!r} is not a repository; write it like 'octo/repo'"
        elif found.host.partition(":")[0] not in ("", ours.partition(":")[0]):
            yield "repositories", f"{text!r} is on {found.host}, but {setting} is for {ours}"
        else:
            repositories.append(found.name)
    values["repositories"] = list(dict.fromkeys(repositories))


def _is_branch_pattern(pattern: str) -> bool:
    name = pattern.replace("{number}", "1").replace("{title}", "work")
    parts = [re.fullmatch(r"\w[\w+-]*(\.[\w+-]+)*(?<!\.lock)", part, re.A) for part in name.split("/")]
    return "{number}" in pattern and all(parts)


def _anchored(word: str, at: int, setting: str, folder: Path) -> str:
    """Commands run in a workspace, but their paths are relative to the config."""
    if word.startswith("~/"):
        return str(Path(word).expanduser())
    program = at == 0 and setting != "agent.args" and "/" in word
    script = at == 1 and setting == "agent.command" and re.fullmatch(SCRIPT, word)
    return str(folder / word) if program or (script and (folder / word).is_file()) else word
