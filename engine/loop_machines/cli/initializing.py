"""What `loop init` finds out, asks and writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import click

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.forge import GitHub
from loop_machines.adapters.github.token import token_for
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database, make_root
from loop_machines.cli.context import Context
from loop_machines.cli.findings import output_of
from loop_machines.cli.terminal import say
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.rulebook import bundled
from loop_machines.rulebook.config_file import make_config, split_repository

_SSH_HOST = r"(?:[\w.-]+@)?(?P<host>\w[\w.-]*)"
_SSH_URL = re.compile(rf"(?:git\+)?ssh://{_SSH_HOST}(?::\d+)?/(?P<path>.+)")
_SCP_LIKE = re.compile(rf"{_SSH_HOST}:(?!//)/?(?P<path>.+)")


class Choices(NamedTuple):
    repo: str | None
    users: tuple[str, ...]
    agent: str | None
    command: str | None
    api_url: str | None
    label: bool | None


def lone_client(config: Config) -> Client:
    """For a command that asks GitHub something and remembers nothing."""
    return GitHub(config, token_for(config, Clock()), Ledger(Database.in_memory()), Clock()).client


def write_config(context: Context, choices: Choices, asking: bool, agreed: bool) -> None:
    path = context.config_path
    if os.path.lexists(path):
        raise Failure(f"{path} exists, and was left alone. Edit it, then run `loop doctor`")

    def settle(given: str | None, question: str, default: str, option: str, **prompt: Any) -> str:
        answer = given or (click.prompt(question, default=default or None, **prompt) if asking else default)
        if not answer:
            raise Invalid(f"{question.lower()}: loop cannot tell; give it with {option}")
        return str(answer)

    origin = split_repository(_without_alias(_origin()))
    repo = settle(choices.repo, "Repository", origin[1] if origin else "", "--repo")
    host, name = split_repository(_without_alias(repo)) or ("", repo)
    data: dict[str, Any] = {"repositories": [name]}
    if (url := choices.api_url or _api_url(host or (origin[0] if origin and origin[1] == name else ""))) is not None:
        data["github"] = {"apiUrl": url}
    client, login = None, ""
    try:
        client = lone_client(_checked(data, path))
        login = client.get("/user").data["login"]
    except (Invalid, Failure) as error:
        _checked(data, path)
        say((f"GitHub was not asked who you are: {error}", "yellow"))
    data["routing"] = {"authorizedUsers": settle(" ".join(choices.users), "Who may command the agent", login, "--user")}
    installed = (
        "command" if choices.command else next((kind for kind in ("claude", "codex") if shutil.which(kind)), "claude")
    )
    kind = settle(choices.agent, "Agent", installed, "--agent", type=click.Choice(["claude", "codex", "command"]))
    data["agent"] = {"kind": kind}
    if kind == "command":
        data["agent"]["command"] = settle(choices.command, "The agent's command line", "", "--command")
    config = _checked(data, path)
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(config, data))
    make_root(config.root)
    say(f"Wrote {path}. State will live in {config.state.root}/, which git ignores.")

    label = config.routing.auto_execute_label
    if client and login:
        wanted = (
            choices.label
            if choices.label is not None
            else click.confirm(f"Create the label {label!r} in {name}?", True)
            if asking
            else agreed
        )
        if wanted:
            _create_label(client, name, label)
    say(f"Next: `loop doctor`, then `loop run`. Give an issue the label {label!r}, and comment `the-loop start`.")


def _origin() -> str:
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", "config", "remote.origin.url"], capture_output=True, text=True).stdout.strip()


def _without_alias(remote: str) -> str:
    """An SSH remote, with the host that ssh would connect to."""
    found = _SSH_URL.fullmatch(remote) or _SCP_LIKE.fullmatch(remote)
    if not found:
        return remote
    host = found["host"]
    if host.lower() != "github.com":  # whatever route ssh takes to it
        resolved = re.search(r"^hostname (\S+)$", output_of(["ssh", "-G", host]) or "", re.M)
        host = resolved[1] if resolved else host
    return f"git@{host}:{found['path']}"


def _api_url(host: str) -> str | None:
    if host.partition(":")[0] in ("", "github.com", "ssh.github.com") or "." not in host:  # no dot: an unknown alias
        return None
    raise Invalid(
        f"the repository is on {host}, and the token goes only where you say: "
        f"give --api-url https://{f'api.{host}' if host.endswith('.ghe.com') else f'{host}/api/v3'}"
    )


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
    if "github" in data:
        lines += ["github:", f"  apiUrl: {json.dumps(config.github.api_url)}"]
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
        exists = isinstance(failure, Refused) and failure.status == 422
        say("The label is there already." if exists else (f"The label was not created: {failure}", "yellow"))


def copy_machines(folder: Path) -> None:
    (schemas := folder / ".schemas").mkdir(parents=True, exist_ok=True)
    for name in ("machine.json", "invariants.json"):
        shutil.copyfile(bundled.SCHEMAS / name, schemas / name)
    sources = sorted(bundled.MACHINES.glob("*.yaml"))
    missing = [source for source in sources if not os.path.lexists(folder / source.name)]
    for source in missing:
        (folder / source.name).write_bytes(source.read_bytes().replace(b"=../schemas/", b"=.schemas/", 1))
    say(
        f"Copied {len(missing)} machine files to {folder}/, "
        f"and left {len(sources) - len(missing)} that were there alone."
    )
    say("Delete those that you do not edit, so that they keep following loop's own. Prove an edit with `loop check`.")
