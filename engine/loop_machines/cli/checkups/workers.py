"""What `loop doctor` looks at with workers: the server, who is there, and on a worker its access to the code."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.git import Git
from loop_machines.cli.checkups.findings import Finding, judge
from loop_machines.core.problems import Invalid
from loop_machines.daemon.attendance import Register
from loop_machines.daemon.roll import Roll
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.workers import OutOfReach
from loop_machines.rulebook.config_file import require_sdk
from loop_machines.views.workers import lack_of, state_of
from loop_machines.worker.worktrees import remote_of

_BETWEEN_BEATS = 1.5


def check_fleet(config: Config, drained: frozenset[str] | None) -> Iterator[Finding]:
    """`drained` is None on a worker, which looks only at the server."""
    try:
        roll = _call_roll(config, drained or frozenset())
    except Invalid as invalid:
        yield Finding("temporal", "failed", str(invalid), "correct that, or the settings under `workers`")
        return
    except OutOfReach as trouble:
        yield Finding("temporal", "failed", str(trouble), "see that it runs, and the settings under `workers`")
        return
    yield Finding("temporal", "ok", f"{config.workers.temporal} answers, with the namespace {config.workers.namespace}")
    if drained is None:
        return
    for name, member in roll.members.items():
        state, presence = state_of(roll, member), member.presence
        detail = f"{name}, on {presence.host}: {'silent' if state == 'away' else state}, {presence.slots} at once"
        detail += f", with {', '.join(presence.tags)}" if presence.tags else ""
        fix = "give it the daemon's version of loop" if state == "other version" else "see `loop worker` there"
        yield judge("worker", state in ("present", "drained"), detail, detail, fix, "warning")
    lacking = [repo for repo in config.repositories if not roll.candidates(config, repo)]
    for lack in dict.fromkeys(lack_of(roll, config, repo) for repo in lacking):
        yield Finding("workers", "failed", *lack.split("; ", 1))


def _call_roll(config: Config, drained: frozenset[str]) -> Roll:
    require_sdk(config)
    from loop_machines.adapters.temporal.calling import Temporal

    exchange, register = Temporal(config), Register(Clock())
    members = register.judge({}, exchange.look([]), set(), float("inf"))
    if any(member.attendance != "present" for member in members.values()):  # the server's clock may differ
        time.sleep(_BETWEEN_BEATS)
        members = register.judge({}, exchange.look([]), set(), float("inf"))
    return Roll(members, drained=drained)


def check_reading(config: Config) -> Iterator[Finding]:
    name = config.site.token_env
    fix = f"{'renew' if os.environ.get(name) else 'set'} {name}: a token that can read the repository, and no more"
    with TemporaryDirectory() as folder:
        git = Git(Secrets.in_environment(config), Path(folder))
        git.create()
        for repo in config.repositories:
            if config.of(repo).workspace.kind != "worktree":
                continue
            try:
                remote_of(config, repo).run(git, "ls-remote", "origin", "HEAD")
                yield Finding("repository", "ok", f"git can read {repo}")
            except Failure as failure:
                yield Finding("repository", "failed", f"{repo}: {' '.join(str(failure).split())}", fix)


def check_exposure(config: Config) -> Iterator[Finding]:
    agent = config.agent
    if (agent.kind in ("acp", "command") or agent.allowed_hosts == ["*"]) and not config.workers.has_credential:
        detail = "the agent has this machine's network, and so can reach a server that asks for no credential"
        yield Finding("temporal", "warning", detail, "give the server TLS with client certificates")
