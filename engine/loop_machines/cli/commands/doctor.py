"""`loop doctor`."""

import os
import sys
from collections.abc import Iterator

import click

from loop_machines.cli.checkups.findings import Finding, judge, judge_program
from loop_machines.cli.context import Context
from loop_machines.cli.terminal import Styled, json_option, say, say_json
from loop_machines.rulebook.config_file import load_config

_MARKS = {"ok": Styled("ok  ", "green"), "warning": Styled("warn", "yellow"), "failed": Styled("FAIL", "red")}


@click.command()
@json_option
@click.pass_obj
def doctor(context: Context, as_json: bool) -> None:
    """Check everything that `loop run` needs, and say how to fix what is wrong."""
    findings = []
    for finding in _findings(context):
        findings.append(finding)
        if not as_json:
            say(_MARKS[finding.verdict], f"  {finding.subject:<11} {finding.detail}")
            if finding.fix:
                say(f"      Fix: {finding.fix}")
    if as_json:
        say_json([finding._asdict() for finding in findings])
    sys.exit(1 if any(finding.verdict == "failed" for finding in findings) else 0)


def _findings(context: Context) -> Iterator[Finding]:
    from loop_machines.cli.checkups.agent import check_agent, check_cost, check_verify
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
    with_agents = [each.with_agent(name) for each in in_use for name in ("", *each.agents)]
    for each in {repr(each.agent): each for each in with_agents}.values():
        yield from check_agent(each)
    yield from dict.fromkeys(finding for each in with_agents for finding in check_cost(each))
    yield from dict.fromkeys(finding for each in in_use for finding in check_verify(each))
    if any(each.workspace.kind == "worktree" for each in in_use):
        yield judge_program("git", ["git"], "install git 2.38 or later")
    yield from dict.fromkeys(finding for each in in_use for finding in check_signing(each))
    yield from check_app_key(config)
    if config.webhook.enabled:
        name = config.webhook.secret_env
        yield judge(
            "webhook", os.environ.get(name), f"{name} is set", f"{name} is not set", "set it to the hook's secret"
        )
    yield from check_state(context)
