"""`loop logs` and the dashboard remove the secrets that only the daemon was given."""

import json
import subprocess

import pytest
import requests

from tests.support.driver import REPO, wait

SECRETS = {"DB_PASSWORD": "open sesame now", "SIGNING_KEY": "first-key-line\nsecond-key-line"}
REMOVED = "[secret removed]"


@pytest.fixture
def held(github, bot, issue):
    """A turn that has printed every secret and still runs. Later commands get a shell without them."""
    github.token = bot.env["GITHUB_TOKEN"] = "a-token-of-no-known-shape"
    bot.env |= SECRETS
    script = f"""cat {bot.workdir}/words; cat {bot.workdir}/words >&2
    while [ -e {bot.workdir}/held ]; do sleep 0.05; done; cat {bot.workdir}/words"""
    words = [github.token, github.secret, *SECRETS.values()]
    (bot.workdir / "words").write_text("".join(f"<{word}>\n" for word in words))
    bot.configure(agent={"command": ["sh", "-c", script]})
    bot.hold_agent()
    github.comment(issue, "maintainer", "the-loop start")
    bot.start()
    for name in ("GITHUB_TOKEN", "LOOP_WEBHOOK_SECRET", *SECRETS):
        del bot.env[name]
    wait(lambda: "[stderr]" in bot.cli("logs", "1").stdout, "its output")
    return [line for word in words for line in word.splitlines()]


def spawn(bot, *args):
    return subprocess.Popen([bot.executable, *args], cwd=bot.workdir, env=bot.env, stdout=subprocess.PIPE, text=True)


def test_logs_remove_secrets_while_the_turn_runs_and_after(bot, held):
    shown = [bot.cli("logs", "1").stdout, bot.cli("logs", "1", "--json").stdout]
    assert json.loads(shown[1])["lines"][:3] == [f"<{REMOVED}>"] * 3
    with spawn(bot, "logs", "1", "--follow") as follower:
        assert "running" in follower.stdout.readline()
        bot.release_agent()
        shown.append(follower.stdout.read())
    assert shown[2].count(REMOVED) == 3 * len(held)
    assert [secret for secret in held if secret in "".join(shown)] == []


def test_the_dashboard_removes_them(bot, held):
    with spawn(bot, "ui", "--port", "0") as server, requests.Session() as browser:
        browser.trust_env = False
        try:
            page = browser.get(f"{server.stdout.readline().split()[-1]}item/{REPO}/1").text
        finally:
            server.terminate()
    assert REMOVED in page and [secret for secret in held if secret in page] == []


def test_only_the_agents_own_output_holds_them_on_disk(bot, held):
    files = [path for path in (bot.workdir / ".loop").rglob("*") if path.is_file()]
    holding = {path.name for path in files for secret in held if secret.encode() in path.read_bytes()}
    assert holding == {"stdout", "stderr"}
