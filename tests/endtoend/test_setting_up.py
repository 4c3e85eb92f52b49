"""`loop init` on SSH remotes, and `loop doctor` on old programs and narrow tokens."""

import json
import shutil

import pytest

from tests.support.remote import git

_SSH_CONFIG = "Host work github.com-work\n HostName github.com\nHost office\n HostName git.example.com\n"


def install(bot, name, script):
    (bot.workdir / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (bot.workdir / "bin" / name).chmod(0o755)


def init(bot, remote):
    if not shutil.which("ssh"):
        pytest.skip("needs ssh")
    (bot.workdir / "loop.yaml").unlink()
    (bot.workdir / "ssh_config").write_text(_SSH_CONFIG)
    install(bot, "ssh", f'exec {shutil.which("ssh")} -F {bot.workdir}/ssh_config "$@"')  # ssh ignores $HOME
    git(bot.workdir, "init", "-q")
    git(bot.workdir, "remote", "add", "origin", remote)
    del bot.env["GITHUB_TOKEN"]
    return bot.cli("init", "--yes", "--user", "ada")


def finding(bot, subject):
    [found] = [each for each in json.loads(bot.cli("doctor", "--json").stdout) if each["subject"] == subject]
    return found


@pytest.mark.parametrize(
    "remote",
    ["git@work:octo/repo", "work:octo/repo.git", "git@github.com-work:octo/repo", "ssh://git@work:22/octo/repo"],
)
def test_init_resolves_an_alias_of_github(bot, remote):
    assert init(bot, remote).returncode == 0
    written = (bot.workdir / "loop.yaml").read_text()
    assert '["octo/repo"]' in written and "apiUrl" not in written


def test_init_does_not_take_an_alias_of_another_host_for_github(bot):
    result = init(bot, "git@office:octo/repo")
    assert result.returncode == 2 and "--api-url https://git.example.com/api/v3" in result.stderr


@pytest.mark.parametrize(("version", "verdict"), [("2.1.258", "failed"), ("2.1.259", "ok")])
def test_the_doctor_fails_an_old_claude(bot, issue, version, verdict):
    install(bot, "claude", f"echo '{version} (Claude Code)'")
    bot.configure(agent={"kind": "claude", "command": []})
    assert finding(bot, "agent")["verdict"] == verdict


@pytest.mark.parametrize(("scopes", "verdict"), [("repo", "warning"), ("repo, workflow", "ok")])
def test_the_doctor_names_the_workflow_scope(github, bot, issue, scopes, verdict):
    bot.configure(workspace={"kind": "worktree"})
    github.fail("/user", 200, headers={"X-OAuth-Scopes": scopes}, body={"login": "maintainer"})
    found = finding(bot, "workflows")
    assert found["verdict"] == verdict and "workflow scope" in found["detail"] + found["fix"]
