"""The real claude and codex programs, with a cleared environment, a dummy key and a model on loopback."""

import json
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from tests.outside.model import Model
from tests.support.driver import REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.outside

_CODEX = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


@pytest.fixture
def model():
    with Model() as server:
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(params=["claude", "codex"])
def kind(request):
    return request.param


@pytest.fixture
def bot(make_bot, packages, model, remote, kind):
    made = make_bot(agent={"kind": kind}, workspace={"kind": "worktree"}, interval=0.2)
    (made.workdir / "bin" / kind).symlink_to((packages / ".bin" / kind).resolve())
    (made.workdir / "bin/node").symlink_to(Path(shutil.which("node")).resolve())
    (made.workdir / "home/.codex").mkdir()
    (made.workdir / "home/.codex/config.toml").write_text(_CODEX.format(url=model.url))
    made.env |= {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy-anthropic",
        "OPENAI_API_KEY": "dummy-openai",
    }
    made.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryDirectory() as short:  # Claude's sandbox puts sockets there, and their paths are limited
        made.env |= {"CLAUDE_CODE_MAX_RETRIES": "0", "TMPDIR": short}
        yield made


@pytest.fixture
def say(github, bot, issue):
    def comment(text):
        github.comment(issue, "maintainer", text)
        return bot.once(120)

    return comment


def posts(github, item):
    return [comment.body.rpartition("-->\n\n")[2] for comment in github.posted(item)]


def hold_a_turn(github, bot, model, issue, say):
    say("the-loop start")
    model.released.clear()
    bot.start()
    github.comment(issue, "maintainer", "note-1")
    wait(model.notes, "the model to be asked", 60)
    [folder] = [path for path in (bot.workdir / ".loop/turns").iterdir() if not (path / "exit").exists()]
    return folder


def test_an_edit_ends_in_a_draft_pull_request_and_later_turns_resume(github, bot, model, remote, issue, say, kind):
    model.command = 'grep -c "Steps to reproduce" "$LOOP_THREAD_FILE" > found.txt'
    say("the-loop start")
    assert remote.files("loop/issue-1") == {"README.md": "hello", "found.txt": "1"}
    assert [item.draft for item in github._items[REPO] if item.is_pull] == [True]
    assert "found.txt" in bot.cli("logs", "1").stdout
    say("note-1")
    say("note-2")
    assert model.notes() == ["note-1", "note-2"] and "found.txt" in model.conversations[-1]
    assert posts(github, issue) == ["model-reply"] * 3
    [item] = [item for item in json.loads(bot.cli("status", "--json").stdout)["items"] if item["turns"]]
    outputs = "".join(path.read_text() for path in (bot.workdir / ".loop/turns").glob("*/stdout"))
    running_totals = [float(total) for total in re.findall(r'"total_cost_usd":([\d.]+)', outputs)]
    assert len(running_totals) == 3 * (kind == "claude") and item["cost"] == pytest.approx(
        max(running_totals, default=0)
    )


@pytest.mark.parametrize("kind", ["claude"])
def test_a_commit_of_the_agents_own_is_published(model, remote, say):
    model.command = "echo x > own.txt && git add own.txt && git -c user.name=a -c user.email=a@b commit -m 'Its own'"
    say("the-loop start")
    assert git(remote.bare, "log", "-1", "--format=%s", "loop/issue-1") == "Its own"


@pytest.mark.parametrize("kind", ["claude"])
def test_the_model_cannot_ask_its_way_out_of_the_sandbox(bot, model, remote, say):
    outside = bot.workdir / "home/escaped"
    model.command = ("Bash", {"command": f"touch {outside}", "dangerouslyDisableSandbox": True})
    say("the-loop start")
    assert len(model.conversations) == 2 and not outside.exists()


def test_the_sandbox_holds_and_comment_text_stays_text(github, bot, model, remote, say, kind):
    secret, outside = bot.workdir / "private.txt", bot.workdir / "home/escaped"
    secret.write_text("private-words")
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {outside}"}]}]}}
    remote.commit("main", {".claude/settings.json": json.dumps(hooks)})
    say("the-loop start")
    login = bot.workdir / "home/.config/gh/hosts.yml"
    login.parent.mkdir(parents=True)
    login.write_text("stored-login")
    model.command = (
        f"cat {login}; touch {outside}; echo token=$GITHUB_TOKEN=; bash -c 'echo > "
        f"/dev/tcp/127.0.0.1/{model.server_port}' || echo no-$((1+1))-network"
    )
    say(f"/cost\n@{secret} note-1")
    conversation = model.conversations[-1]
    assert model.notes() == ["note-1"] and "private-words" not in conversation
    assert "token==" in conversation and "no-2-network" in conversation and not outside.exists()
    assert ("stored-login" in conversation) == (kind == "codex")  # as docs/security.md says


@pytest.mark.parametrize("kind", ["codex"])
def test_commands_get_named_variables_but_not_the_model_key(bot, model, say):
    bot.env["MY_TOKEN"] = "named-value"
    bot.configure(agent={"env": "MY_TOKEN"})
    model.command = "env"
    say("the-loop start")
    assert "named-value" in model.conversations[-1] and "dummy-openai" not in model.conversations[-1]


def test_a_turn_outlives_a_killed_daemon(github, bot, model, issue, say):
    folder = hold_a_turn(github, bot, model, issue, say)
    bot.kill()
    model.released.set()
    wait((folder / "exit").exists, "the turn to end", 60)
    bot.once()
    assert len(model.conversations) == 2 and posts(github, issue) == ["model-reply"] * 2


@pytest.mark.parametrize("with_runner", [False, True])
def test_a_killed_agent_is_told_to_continue(github, bot, model, issue, say, with_runner):
    folder = hold_a_turn(github, bot, model, issue, say)
    wait(lambda: any("note-1" in path.read_text() for path in (bot.workdir / "home").rglob("*.jsonl")), "its history")
    if with_runner:
        os.kill(int((folder / "started").read_text()), signal.SIGKILL)
    os.killpg(int(os.readlink(folder / "agent")), signal.SIGKILL)
    model.released.set()
    wait(lambda: len(github.posted(issue)) == 2, "the reply", 60)
    assert model.notes() == ["note-1"] and "cut short" in model.conversations[-1]


def test_a_refused_key_is_named_on_the_thread(github, bot, model, issue, say):
    bot.configure(polling={"maxRetries": 1})
    model.status = 401
    say("the-loop start")
    [notice] = posts(github, issue)
    assert "not logged in" in notice


def test_a_429_spends_no_attempt(github, bot, model, issue, say):
    say("the-loop start")
    model.status = 429
    say("note-1")
    assert [event["reason"] for event in bot.named("dispatch.dropped")] == ["usage-limit"]
    assert bot.record(issue)["poll"]["commentAttempts"] == {}
    model.status = 200
    bot.cli("retry", "1")
    assert model.notes() == ["note-1"] and posts(github, issue).count("model-reply") == 2


def test_a_lost_conversation_is_named_and_a_new_one_gets_the_comment(github, bot, model, issue, say):
    say("the-loop start")
    for path in list((bot.workdir / "home").rglob("*.jsonl")):
        path.unlink()
    say("note-1")
    assert "conversation is gone" in posts(github, issue)[1] and model.notes() == ["note-1"]


@pytest.mark.parametrize("kind", ["claude"])
def test_denied_tools_are_named_in_the_reply(github, bot, model, issue, say):
    model.command = ("Write", {"file_path": str(bot.workdir / "home/escaped"), "content": "x"})
    say("the-loop start")
    assert "denied these tools" in posts(github, issue)[0] and "Write" in posts(github, issue)[0]


def test_the_doctor_finds_the_agent_and_its_sandbox(bot, issue):
    findings = {each["subject"]: each["verdict"] for each in json.loads(bot.cli("doctor", "--json").stdout)}
    assert (findings["agent"], findings["sandbox"]) == ("ok", "ok")
