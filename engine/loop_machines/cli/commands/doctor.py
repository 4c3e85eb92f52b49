"""`loop doctor`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from loop_machines.cli.checkups.findings import Finding, judge, judge_program
from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, json_option, say, say_json
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.rulebook.config_file import load_config

_INSTALL_GIT = "install git 2.38 or later"
_MARKS = {"ok": Styled("ok  ", "green"), "warning": Styled("warn", "yellow"), "failed": Styled("FAIL", "red")}


@click.command()
@click.option(
    "--worker",
    "is_worker",
    is_flag=True,
    help="Check what `loop worker` needs instead, as in a folder where one has run.",
)
@json_option
@click.pass_obj
def doctor(context: Context, is_worker: bool, as_json: bool) -> None:
    """Check everything that `loop run` needs, and say how to fix what is wrong."""
    from loop_machines.adapters.locks import is_workers_root

    findings = []
    is_worker = is_worker or is_workers_root(load_config(context.config_path).root)
    for finding in _of_worker(context) if is_worker else _findings(context):
        findings.append(finding)
        if not as_json:
            say(_MARKS[finding.verdict], f"  {finding.subject:<11} {finding.detail}")
            if finding.fix:
                say(f"      Fix: {finding.fix}")
    if as_json:
        say_json([finding._asdict() for finding in findings])
    sys.exit(1 if any(finding.verdict == "failed" for finding in findings) else 0)


def _of_worker(context: Context) -> Iterator[Finding]:
    from loop_machines.cli.checkups.workers import check_exposure, check_fleet, check_reading

    config = load_config(context.config_path)
    if config.workers.temporal:
        yield from check_fleet(config, drained=None)
        yield from dict.fromkeys(finding for repo in config.repositories for finding in check_exposure(config.of(repo)))
    else:
        yield Finding("temporal", "failed", "workers.temporal is not set", "set it to the server's HOST:PORT")
    yield from _of_agents(config)
    if any(config.of(repo).workspace.kind == "worktree" for repo in config.repositories):
        yield (git := judge_program("git", ["git"], _INSTALL_GIT))
        yield from check_reading(config) if git.verdict == "ok" else ()


def _of_agents(config: Config) -> Iterator[Finding]:
    from loop_machines.cli.checkups.agent import check_agent, check_cost, check_verify

    in_use = [config.of(repo) for repo in config.repositories]
    with_agents = [each.with_agent(name) for each in in_use for name in ("", *each.agents)]
    for each in {repr(each.agent): each for each in with_agents}.values():
        yield from check_agent(each)
    yield from dict.fromkeys(finding for each in with_agents for finding in check_cost(each))
    yield from dict.fromkeys(finding for each in in_use for finding in check_verify(each))


def _of_fleet(context: Context) -> Iterator[Finding]:
    from loop_machines.cli.checkups.workers import check_fleet
    from loop_machines.daemon.presence import DRAINED

    config, drained = context.config, []
    with suppress(Failure):  # the ledger has its own finding
        drained = context.ledger().get(DRAINED, [])
    yield from check_fleet(config, frozenset(drained))
    if any(config.of(repo).workspace.setup or config.of(repo).workspace.verify for repo in config.repositories):
        detail = "workspace.setup and workspace.verify do not run from this config, since each worker has its own"
        yield Finding("workers", "warning", detail, "move them to the workers' configs")


def _findings(context: Context) -> Iterator[Finding]:
    from loop_machines.cli.checkups.commits import check_app_key, check_signing
    from loop_machines.cli.checkups.forge import check_forge
    from loop_machines.cli.checkups.gitea import GiteaCheckup
    from loop_machines.cli.checkups.github import GitHubCheckup
    from loop_machines.cli.checkups.identity import has_person
    from loop_machines.cli.checkups.state import check_state

    config = context.config = load_config(context.config_path)
    in_use = [config.of(repo) for repo in config.repositories]
    for names in dict.fromkeys(", ".join(each.routing.authorized_users) for each in in_use):
        fix = "list your login in routing.authorizedUsers"
        if names and not has_person(names.split(", ")):
            yield Finding("allowlist", "failed", f"it has only bots ({names}), so no person can stop an agent", fix)
        else:
            yield judge("allowlist", names, names, "it is empty, so nobody is heard", fix)
    yield from check_forge(config, GiteaCheckup if config.forge == "gitea" else GitHubCheckup)
    yield from _of_fleet(context) if config.workers.temporal else _of_agents(config)
    if any(each.workspace.kind == "worktree" for each in in_use):
        yield judge_program("git", ["git"], _INSTALL_GIT)
    yield from dict.fromkeys(finding for each in in_use for finding in check_signing(each))
    yield from check_app_key(config)
    if config.webhook.enabled:
        name = config.webhook.secret_env
        yield judge(
            "webhook", os.environ.get(name), f"{name} is set", f"{name} is not set", "set it to the hook's secret"
        )
    yield from check_state(context)
