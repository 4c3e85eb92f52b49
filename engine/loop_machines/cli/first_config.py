"""Finds out, asks for and writes a first `loop.yaml`."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import click

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.sqlite.database import make_root
from loop_machines.cli.checkups.identity import OWN_PULLS, OWN_PULLS_FIX, has_person, is_bot
from loop_machines.cli.context import Context
from loop_machines.cli.git_origin import origin_url, without_alias
from loop_machines.cli.github_client import lone_accounts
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

    origin = split_repository(without_alias(origin_url()))
    repo = settle(choices.repo, "Repository", origin.name if origin else "", "--repo")
    repository = split_repository(without_alias(repo)) or Repository("", repo)
    name = repository.name
    host = repository.host
    if not host and origin and origin.name == name:
        host = origin.host
    data: dict[str, Any] = {"repositories": [name]}
    url = choices.api_url or _api_url(host)
    data["github"] = {"apiUrl": url, "app": {"id": choices.app_id, "privateKeyFile": choices.app_key}}
    client, login = _ask_who(_checked(data, path))
    person = "" if is_bot(login) else login
    users = settle(" ".join(choices.users), "Who may command the agent", person, "--user")
    data["routing"] = {"authorizedUsers": users}
    if not has_person(_checked(data, path).routing.authorized_users):
        raise Invalid("only a bot would be authorized, so no person could stop an agent; add your login with --user")
    installed = "command" if choices.command else _installed_agent()
    kind = settle(choices.agent, "Agent", installed, "--agent", click.Choice(["claude", "codex", "command"]))
    data["agent"] = {"kind": kind}
    if kind == "command":
        data["agent"]["command"] = settle(choices.command, "The agent's command line", "", "--command")
    config = _checked(data, path)
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(config, data))
    make_root(config.root)
    say(f"Wrote {path}. State will live in {config.state.root}/, which git ignores.")

    if person.lower() in config.everyone:
        say(f"The token is {person}'s. If that is a bot's account, put your own login in routing.authorizedUsers.")
        say(f"With a personal token, {OWN_PULLS.format(login=person)}: {OWN_PULLS_FIX}.")

    label = config.routing.auto_execute_label
    if client and login:
        if choices.label is not None:
            wanted = choices.label
        elif asking:
            wanted = click.confirm(f"Create the label {label!r} in {name}?", default=True)
        else:
            wanted = agreed
        if wanted:
            _create_label(client, name, label)
    say(f"Next: `loop doctor`, then `loop run`. Give an issue the label {label!r}, and comment `the-loop start`.")


def _ask_who(config: Config) -> tuple[Client | None, str]:
    """A client, and its login."""
    try:
        client = lone_accounts(config).of(config.repositories[0]).client
        client.credentials.token()
        return client, client.credentials.app_login() or client.get("/user").data["login"]
    except (Invalid, Failure) as error:
        warn(f"GitHub was not asked who you are: {str(error).removeprefix(':1: ')}")
        return None, ""


def _installed_agent() -> str:
    return next((kind for kind in ("claude", "codex") if shutil.which(kind)), "claude")


def _api_url(host: str) -> str | None:
    if host.partition(":")[0] in ("", "github.com", "ssh.github.com") or "." not in host:  # no dot: an unknown alias
        return None
    url = f"https://api.{host}" if host.endswith(".ghe.com") else f"https://{host}/api/v3"
    raise Invalid(f"the repository is on {host}, and the token goes only where you say: give --api-url {url}")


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
    given, app = data["github"], config.github.app
    lines += ["github:"] if given["apiUrl"] or app.id else []
    lines += [f"  apiUrl: {json.dumps(config.github.api_url)}"] if given["apiUrl"] else []
    if app.id:
        key = json.dumps(given["app"]["privateKeyFile"], ensure_ascii=False)
        lines += [f"  app: {{id: {json.dumps(app.id)}, privateKeyFile: {key}}}"]
    lines += ["routing:", "  # Only these people are heard. Each can make the agent run code on this machine."]
    lines += [f"  authorizedUsers: {json.dumps(config.routing.authorized_users)}"]
    lines += ["agent:", f"  kind: {config.agent.kind}  # claude, codex or command"]
    if "command" in data["agent"]:
        lines += [f"  command: {json.dumps(shlex.split(data['agent']['command']), ensure_ascii=False)}"]
    return "\n".join(lines) + "\n"


def _create_label(client: Client, repo: str, label: str) -> None:
    wanted = {"name": label, "color": "5319e7", "description": "loop watches this item"}
    try:
        client.request("POST", f"/repos/{repo}/labels", wanted)
        say(f"Created the label {label!r}.")
    except Failure as failure:
        if isinstance(failure, Refused) and failure.status == 422:
            say("The label is there already.")
        else:
            warn(f"The label was not created: {failure}")
