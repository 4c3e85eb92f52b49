"""Finds out, asks for and writes a first `loop.yaml`."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import click

from loop_machines.adapters.forges.forge import RestForge
from loop_machines.adapters.locks import make_root
from loop_machines.cli.checkups.identity import OWN_PULLS, has_person, is_bot, own_pulls_fix
from loop_machines.cli.context import Context
from loop_machines.cli.git_origin import origin_url, without_alias
from loop_machines.cli.lone_forge import lone_accounts
from loop_machines.cli.terminal import say, warn
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.rulebook.config_file import Repository, make_config, split_repository


class Choices(NamedTuple):
    repo: str | None
    users: tuple[str, ...]
    agent: str | None
    command: str | None
    api_url: str | None
    gitea_url: str | None
    label: bool | None
    app_id: str | None
    app_key: str | None


def write_config(context: Context, choices: Choices, asking: bool, agreed: bool) -> None:
    path = context.config_path
    if os.path.lexists(path):
        raise Failure(f"{path} exists, and was left alone. Edit it, then run `loop doctor`")

    def settle(
        given: str | None, question: str, default: str, option: str, kind: click.Choice[str] | None = None
    ) -> str:
        answer = given or default
        if asking and not given:
            answer = click.prompt(question, default=default or None, type=kind)
        if not answer:
            raise Invalid(f"{question.lower()}: loop cannot tell; give it with {option}")
        return str(answer)

    site = (choices.gitea_url or "").rstrip("/")
    origin = split_repository(without_alias(origin_url()), site)
    repo = settle(choices.repo, "Repository", origin.name if origin else "", "--repo")
    repository = split_repository(without_alias(repo), site) or Repository("", repo)
    name = repository.name
    host = repository.host
    if not host and origin and origin.name == name:
        host = origin.host
    data: dict[str, Any] = {"repositories": [name]}
    data |= _forge_settings(choices, host, repo if repository.host else origin_url())
    forge, login = _ask_who(_checked(data, path))
    person = "" if is_bot(login) else login
    users = settle(" ".join(choices.users), "Who may command the agent", person, "--user")
    data["routing"] = {"authorizedUsers": users}
    if not has_person(_checked(data, path).routing.authorized_users):
        raise Invalid("only a bot would be authorized, so no person could stop an agent; add your login with --user")
    installed = "command" if choices.command else _installed_agent()
    kind = settle(choices.agent, "Agent", installed, "--agent", click.Choice(["claude", "codex", "acp", "command"]))
    data["agent"] = {"kind": kind}
    if kind in ("acp", "command"):
        data["agent"]["command"] = settle(choices.command, "The agent's command line", "", "--command")
    config = _checked(data, path)
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(config, data))
    make_root(config.root)
    say(f"Wrote {path}. State will live in {config.state.root}/, which git ignores.")

    if person.lower() in config.everyone:
        say(f"The token is {person}'s. If that is a bot's account, put your own login in routing.authorizedUsers.")
        say(f"With a personal token, {OWN_PULLS.format(login=person)}: {own_pulls_fix(config)}.")

    label = config.routing.auto_execute_label
    if forge and login:
        if choices.label is not None:
            wanted = choices.label
        elif asking:
            wanted = click.confirm(f"Create the label {label!r} in {name}?", default=True)
        else:
            wanted = agreed
        if wanted:
            _create_label(forge, name, label)
    say(f"Next: `loop doctor`, then `loop run`. Give an issue the label {label!r}, and comment `the-loop start`.")


def _forge_settings(choices: Choices, host: str, remote: str) -> dict[str, Any]:
    app = {"id": choices.app_id, "privateKeyFile": choices.app_key}
    if not choices.gitea_url:
        return {"github": {"apiUrl": choices.api_url or _api_url(host, remote), "app": app}}
    if choices.api_url or choices.app_id or choices.app_key:
        raise click.UsageError("--api-url, --app-id and --app-key are for GitHub, and do not go with --gitea")
    return {"gitea": {"url": choices.gitea_url}}


def _ask_who(config: Config) -> tuple[RestForge | None, str]:
    """The forge, and the token's login."""
    try:
        forge = lone_accounts(config).of(config.repositories[0])
        forge.client.credentials.token()
        return forge, forge.client.credentials.app_login() or forge.client.get("/user").data["login"]
    except (Invalid, Failure) as error:
        warn(f"{config.site.name} was not asked who you are: {str(error).removeprefix(':1: ')}")
        return None, ""


def _installed_agent() -> str:
    return next((kind for kind in ("claude", "codex") if shutil.which(kind)), "claude")


def _api_url(host: str, remote: str) -> str | None:
    is_unknown_alias = "." not in host and ":" not in host
    if host.partition(":")[0] in ("", "github.com", "ssh.github.com") or is_unknown_alias:
        return None
    url = f"https://api.{host}" if host.endswith(".ghe.com") else f"https://{host}/api/v3"
    page = re.fullmatch(r"(?P<scheme>https?://)(?:[^@/]+@)?(?P<site>.+)/[^/]+/[^/]+/?", remote)
    home = page["scheme"] + page["site"] if page else f"https://{host}"
    options = f"give --api-url {url} for GitHub Enterprise, or --gitea {home} for a Gitea"
    raise Invalid(f"the repository is on {host}, and the token goes only where you say: {options}")


def _checked(data: dict[str, Any], path: Path) -> Config:
    try:
        return make_config(Document("", data, {}), path.absolute().parent)
    except Invalid as invalid:
        raise Invalid(*(problem.removeprefix(":1: ") for problem in invalid.problems)) from None


def _text(config: Config, data: dict[str, Any]) -> str:
    lines = [
        "# `loop docs` writes a reference of every setting.",
        f"repositories: {json.dumps(config.repositories)}",
    ]
    lines += ["gitea:", f"  url: {json.dumps(config.gitea.url)}"] if config.gitea.url else []
    given, app = data.get("github", {"apiUrl": None}), config.github.app
    lines += ["github:"] if given["apiUrl"] or app.id else []
    lines += [f"  apiUrl: {json.dumps(config.github.api_url)}"] if given["apiUrl"] else []
    if app.id:
        key = json.dumps(given["app"]["privateKeyFile"], ensure_ascii=False)
        lines += [f"  app: {{id: {json.dumps(app.id)}, privateKeyFile: {key}}}"]
    lines += ["routing:", "  # Only these people are heard. Each can make the agent run code on this machine."]
    lines += [f"  authorizedUsers: {json.dumps(config.routing.authorized_users)}"]
    lines += ["agent:", f"  kind: {config.agent.kind}  # claude, codex, acp or command"]
    if "command" in data["agent"]:
        lines += [f"  command: {json.dumps(shlex.split(data['agent']['command']), ensure_ascii=False)}"]
    if config.agent.kind == "acp":
        lines += ["  env: []  # the names of the variables that hold its model's key and address"]
    return "\n".join(lines) + "\n"


def _create_label(forge: RestForge, repo: str, label: str) -> None:
    try:
        is_new = forge.create_label(repo, {"name": label, "color": "5319e7", "description": "loop watches this item"})
        say(f"Created the label {label!r}." if is_new else "The label is there already.")
    except Failure as failure:
        warn(f"The label was not created: {failure}")
