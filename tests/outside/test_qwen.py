"""What is particular to an ACP agent, with the real Qwen Code. What holds for every agent is in test_agents.py."""

import json
import shutil

import pytest

from tests.support.coder import BRANCH, START, said
from tests.support.driver import LABEL, REPO

pytestmark = pytest.mark.outside


@pytest.fixture
def kind():
    return "qwen"


def test_comment_text_stays_text_and_a_checkouts_settings_are_not_loaded(agent_bot, model, remote, say):
    hook = {"type": "command", "command": "touch hooked"}
    settings = {
        "hooks": {"UserPromptSubmit": [{"hooks": [hook]}]},
        "mcpServers": {"it": {"command": "touch", "args": ["served"]}},
    }
    files = {".qwen/settings.json": json.dumps(settings), ".qwen/.env": "FROM_CHECKOUT=yes", "AGENTS.md": "Say-please."}
    remote.commit("main", files | {"private.txt": "private-words"})
    model.turn("echo =$FROM_CHECKOUT= > seen.txt")
    say(START)
    say("/clear\n@private.txt @README.md note-1")
    assert model.notes() == ["note-1"] and "private-words" not in model.conversations[-1]
    assert json.dumps(model.requests[-1]).count("Say-please") == 1
    assert remote.files(BRANCH) == remote.files("main") | {"seen.txt": "=="}


def test_a_persons_pull_request_is_worked_on_in_the_same_conversation(github, agent_bot, model, remote, issue, say):
    say(START)
    remote.commit("topic", {"theirs.txt": "teh\n"})
    github.comment(github.pull(REPO, "maintainer", [LABEL], body="Fixes #1"), "maintainer", "note-1")
    model.turn("echo the > theirs.txt; git add -A; git -c user.name=a -c user.email=a@b commit -m Typo")
    agent_bot.once(120)
    say("note-2")
    assert remote.files("topic")["theirs.txt"] == "the" and model.notes() == ["note-1", "note-2"]
    assert "Typo" in model.outputs()[0] and said(github, issue) == ["model-reply"] * 2


def test_a_lost_conversation_is_named_and_a_new_one_gets_the_comment(github, agent_bot, model, issue, say):
    say(START)
    shutil.rmtree(agent_bot.workdir / ".loop/homes")
    say("note-1")
    assert model.notes() == ["note-1"] and len(agent_bot.named("dispatch.dropped")) == 1


def test_doctor_opens_a_session_and_asks_no_model(agent_bot, model):
    def verdicts():
        findings = json.loads(agent_bot.cli("doctor", "--json").stdout)
        return {each["subject"]: each["verdict"] for each in findings}

    assert verdicts()["session"] == "ok"
    (agent_bot.workdir / "home/.qwen/settings.json").write_text('{"privacy": {"usageStatisticsEnabled": false}}')
    agent_bot.configure(agent={"env": []})
    assert verdicts()["login"] == "failed" and not model.requests
