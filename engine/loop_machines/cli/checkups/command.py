"""What `loop doctor` looks at in an agent that `agent.command` gives. An ACP agent opens a session, and no more."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from msgspec.structs import replace

from loop_machines.adapters import processes
from loop_machines.adapters.agents import acp_records as told
from loop_machines.adapters.agents.acp import Acp, is_login_fault
from loop_machines.adapters.agents.detached import DetachedAgent
from loop_machines.adapters.agents.sandbox import sandboxed
from loop_machines.adapters.secrets import Secrets
from loop_machines.cli.checkups.findings import Finding, judge, output_of
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.rulebook.config_file import SCRIPT

_GREETING_SECONDS = 90


def check_command(config: Config) -> Iterator[Finding]:
    program, *arguments = config.agent.command
    if arguments and re.fullmatch(SCRIPT, arguments[0]) and not os.path.exists(arguments[0]):
        detail = f"{arguments[0]} is not beside {config.document.name}"
        yield Finding("agent", "warning", detail, "if it is a script, put it there")
    fix = "install it, correct agent.command, or chmod +x it"
    findings = [judge("agent", shutil.which(program), program, f"{program} is not an executable", fix)]
    if config.agent.is_sandboxed:
        findings.append(check_sandbox(config, "sandbox"))
    else:
        detail = "the agent has only the sandbox that it makes itself"
        findings.append(Finding("sandbox", "warning", detail, "set agent.sandbox to true; see docs/security.md"))
    yield from findings
    if unset := [name for name in config.agent.env if name not in os.environ]:
        yield Finding(
            "agent", "warning", f"agent.env names {', '.join(unset)}, not set here", "set that for `loop run`"
        )
    if config.agent.kind == "acp" and all(finding.verdict != "failed" for finding in findings):
        yield _session(config)


def check_sandbox(config: Config, subject: str) -> Finding:
    with TemporaryDirectory() as scratch:
        try:
            works = output_of(sandboxed(config, ["true"], [], [Path(scratch)])) is not None
        except Failure as failure:
            return Finding(subject, "failed", *str(failure).rsplit("; ", 1))
    return judge(subject, works, "its sandbox works", "bubblewrap cannot run", "allow unprivileged user namespaces")


def _session(config: Config) -> Finding:
    secrets = Secrets.in_environment(config)
    try:
        ended = _greet(config, secrets)
    except Failure as failure:
        return Finding("session", "failed", *str(failure).rsplit("; ", 1))
    output = secrets.redact(ended.output)
    match list(told.records(output.splitlines())):
        case [told.Opened(agent=agent), *_]:
            return Finding("session", "ok", f"{agent or 'the agent'} opens one")
        case [told.Failed() as failed] if is_login_fault(failed):
            fix = "name its key in agent.env, and its settings in agent.files"
            return Finding("login", "failed", failed.message[:300], fix)
    lines = [text for line in output.splitlines() for text in list(Acp(config).readable(line)) or [line]]
    said = " ".join(" ".join(lines).split())[-300:] or f"it {ended.fault}"
    fix = "see that agent.command starts it in ACP mode, and needs nothing else in /tmp, which the sandbox hides"
    return Finding("session", "failed", f"the agent opens none: {said}", fix)


def _greet(config: Config, secrets: Secrets) -> processes.Ended:
    """As a turn would, for an item that is made up."""
    dialect, ref = Acp(config), Ref(config.forge, config.repositories[0], 0)
    with TemporaryDirectory() as scratch, TemporaryFile("w+") as task:
        agent, home = DetachedAgent(replace(config, root=Path(scratch)), secrets), f"{ref.repo}/{ref.number}"
        places = agent.places(home, home, Path(scratch))
        places.checkout.workspace.mkdir(parents=True)
        dialect.prepare(places)
        task.write(dialect.checkup(places))
        task.seek(0)
        environment = agent.environment(config, ref, places)
        folder = places.checkout.workspace
        return processes.attempt(dialect.client(places), folder, environment, _GREETING_SECONDS, stdin=task)
