"""`loop doctor` on the real programs."""

import json

import pytest

pytestmark = pytest.mark.outside


def verdicts(bot):
    return {each["subject"]: each["verdict"] for each in json.loads(bot.cli("doctor", "--json").stdout)}


def test_it_finds_the_agent_its_login_and_its_sandbox(agent_bot, issue):
    found = verdicts(agent_bot)
    assert (found["agent"], found["login"], found["sandbox"]) == ("ok", "ok", "ok")


def test_it_fails_an_agent_without_its_key(agent_bot, issue):
    del agent_bot.env["ANTHROPIC_API_KEY"], agent_bot.env["OPENAI_API_KEY"]
    assert verdicts(agent_bot)["login"] == "failed"


@pytest.mark.parametrize("kind", ["claude"])
@pytest.mark.parametrize(
    "settings",
    [
        {"apiKeyHelper": "echo dummy"},
        {"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"}},
        {"env": {"CLAUDE_CODE_USE_VERTEX": "1", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1"}},
    ],
)
def test_claude_may_log_in_through_its_settings(agent_bot, issue, settings):
    del agent_bot.env["ANTHROPIC_API_KEY"]
    (agent_bot.workdir / "home/.claude").mkdir()
    (agent_bot.workdir / "home/.claude/settings.json").write_text(json.dumps(settings))
    assert verdicts(agent_bot)["login"] == "ok"


@pytest.mark.parametrize("kind", ["codex"])
def test_it_fails_a_state_root_that_codex_takes_for_a_pattern(agent_bot, model, issue, say):
    agent_bot.configure(state={"root": "state [1]"})
    say("the-loop start")
    assert model.requests == [] and verdicts(agent_bot)["sandbox"] == "failed"


@pytest.mark.parametrize("kind", ["codex"])
def test_what_codex_cannot_be_given_is_named(agent_bot, issue):
    home = agent_bot.workdir / "home"
    (home / "notes [old]").touch()
    (home / "plain").touch()
    (home / "device").symlink_to("/proc/version")
    [found] = [each for each in json.loads(agent_bot.cli("doctor", "--json").stdout) if each["subject"] == "reading"]
    assert f"{home}/device, {home}/notes [old]" in found["detail"] and "plain" not in found["detail"]


@pytest.mark.parametrize("kind", ["codex"])
def test_codex_ignores_a_bare_openai_key_and_takes_its_own(agent_bot, model, issue, say):
    config = agent_bot.workdir / "home/.codex/config.toml"
    config.write_text(config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true"))
    assert verdicts(agent_bot)["login"] == "failed"
    agent_bot.env["CODEX_API_KEY"] = "dummy-codex"
    assert verdicts(agent_bot)["login"] == "ok"
    say("the-loop start")
    assert model.authorization == "Bearer dummy-codex"
    del agent_bot.env["CODEX_API_KEY"]
    config.with_name("auth.json").write_text('{"OPENAI_API_KEY": "dummy-stored"}')
    assert verdicts(agent_bot)["login"] == "ok"
