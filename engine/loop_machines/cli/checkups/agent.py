"""What `loop doctor` looks at in the agent: its program, its login and its sandbox. No model is asked."""

import json
import re
import shutil
import sys
from collections.abc import Iterator

from loop_machines.adapters.agents.claude_settings import login_settings, login_variables, reading
from loop_machines.adapters.agents.codex_settings import obstacle, operators_config, unseen
from loop_machines.adapters.agents.kinds import dialect_for
from loop_machines.adapters.secrets import Secrets
from loop_machines.cli.checkups.command import check_command, check_sandbox
from loop_machines.cli.checkups.findings import Finding, judge, judge_program, output_of
from loop_machines.lifecycle.config import Config

_PACKAGES = {"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex"}
_CHOOSES_PROVIDER = re.compile(r"-p|--profile(=.*)?|--oss|.*model_provider.*")


def check_agent(config: Config) -> Iterator[Finding]:
    kind = config.agent.kind
    if kind in ("acp", "command"):
        yield from check_command(config)
        return
    program = config.agent.command or [kind]
    installed = judge_program(kind, program, f"npm install -g {_PACKAGES[kind]}")
    yield installed
    environment = Secrets().environment(config.agent.env, dialect_for(kind, config).prefixes)
    if installed.verdict == "ok" and kind == "claude":
        yield _claude_login(program, environment)
    elif installed.verdict == "ok":
        yield _codex_login(config, program, environment)
    if kind == "codex" and (found := obstacle(config)):
        yield Finding("sandbox", "failed", found.cause, found.fix)
    elif kind == "codex":
        works = output_of([*program, "sandbox", "--", "true"]) is not None
        fix = "allow unprivileged user namespaces"
        yield judge("sandbox", works, "Codex's own works", "`codex sandbox -- true` fails", fix)
        if sys.platform == "linux" and (lost := unseen(config)):
            detail = f"Codex's commands do not see {', '.join(map(str, lost))}"
            yield Finding("reading", "warning", detail, "use a link's target, and rename what has *, ?, [ or ]")
    elif sys.platform == "linux":
        if found := reading(config).obstacle():
            yield Finding("reading", "failed", found.cause, found.fix)
        works = output_of(["bwrap", "--ro-bind", "/", "/", "--unshare-net", "true"]) is not None
        fix = "install bubblewrap and socat, and allow unprivileged user namespaces"
        trouble = "bubblewrap or socat is missing, or cannot run"
        yield judge("sandbox", works and shutil.which("socat"), "bubblewrap works", trouble, fix)


def check_cost(config: Config) -> Iterator[Finding]:
    kind, limit = config.agent.kind, config.agent.dollars_per_day
    if kind == "claude":
        yield Finding("cost", "ok", "claude reports its cost" + (f"; the limit is ${limit:.2f} a day" if limit else ""))
    elif kind == "acp":
        detail = "an ACP agent's turns count against agent.dollarsPerDay only if it reports their cost"
        yield judge("cost", not limit, "it is shown if the agent reports it", detail, "see `loop status`", "warning")
    elif limit:
        detail = f"a {kind} agent reports no cost, so agent.dollarsPerDay does not count its turns"
        yield Finding("cost", "warning", detail, "limit it with agent.turnsPerHour, or at its provider")
    else:
        yield Finding("cost", "ok", f"a {kind} agent reports no cost, so none is shown")


def check_verify(config: Config) -> Iterator[Finding]:
    if not config.workspace.verify:
        return
    if config.workspace.kind != "worktree":
        yield Finding("verify", "warning", "it does not run where nothing is published", "use workspace.kind: worktree")
        return
    yield check_sandbox(config, "verify")


def _claude_login(program: list[str], environment: dict[str, str]) -> Finding:
    """With the settings that a turn has, and no others."""
    argv = [*program, "--restricted", "--settings", json.dumps(login_settings()), "auth", "status"]
    logged_in = output_of(argv, environment | login_variables()) is not None
    fix = "run `claude auth login`, or set ANTHROPIC_API_KEY"
    return judge("login", logged_in, "claude is logged in", "claude is not logged in", fix)


def _codex_login(config: Config, program: list[str], environment: dict[str, str]) -> Finding:
    settings = operators_config()
    name = settings.get("model_provider", "openai")
    provider = settings.get("model_providers", {}).get(name, {})
    chosen_in_args = any(map(_CHOOSES_PROVIDER.fullmatch, [*program, *config.agent.args]))
    verdict = "warning" if chosen_in_args else "failed"
    if "env_key" in provider:
        key = provider["env_key"]
        trouble = f"the provider {name} needs {key}, which codex is not given"
        return judge(
            "login", environment.get(key), f"{key} is set", trouble, "set it, and name it in agent.env", verdict
        )
    if name != "openai" and not provider.get("requires_openai_auth"):
        return Finding("login", "ok", f"the provider {name} needs no login of Codex's")
    # `codex exec` takes this variable, though `codex login status` does not count it.
    logged_in = environment.get("CODEX_API_KEY") or output_of([*program, "login", "status"], environment) is not None
    fix = "run `codex login`, or set CODEX_API_KEY; it ignores OPENAI_API_KEY"
    return judge("login", logged_in, "codex is logged in", "codex is not logged in", fix, verdict)
