"""The real claude, codex and qwen programs, with a cleared environment, a dummy key and a model on loopback."""

import base64
import json
import os
import re
import signal
from pathlib import Path

import pytest

from tests.outside.model import IN_STREAM
from tests.support.coder import within
from tests.support.driver import REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.outside
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
every_kind = pytest.mark.parametrize("kind", ["claude", "codex", "qwen"])


@pytest.fixture
def bot(agent_bot):
    return agent_bot


def posts(github, item):
    return [comment.body.rpartition("-->\n\n")[2] for comment in github.posted(item)]


def histories(bot):
    """Not by `rglob`, which fails when a running agent removes one of its lock folders."""
    walk = [*os.walk(bot.workdir / "home"), *os.walk(bot.workdir / ".loop/homes")]
    return [Path(folder, name) for folder, _, names in walk for name in names if name.endswith(".jsonl")]


def hold_a_turn(github, bot, model, issue, say):
    say("the-loop start")
    model.released.clear()
    bot.start()
    github.comment(issue, "maintainer", "note-1")
    wait(model.notes, "the model to be asked", 60)
    [folder] = [path for path in (bot.workdir / ".loop/turns").iterdir() if not (path / "exit").exists()]
    return folder


@every_kind
def test_an_edit_ends_in_a_draft_pull_request_and_later_turns_resume(github, bot, model, remote, issue, say, kind):
    model.turn('grep -c "Steps to reproduce" "$LOOP_THREAD_FILE" > found.txt')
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
    model.turn("echo x > own.txt && git add own.txt && git -c user.name=a -c user.email=a@b commit -m 'Its own'")
    say("the-loop start")
    assert git(remote.bare, "log", "-1", "--format=%s", "loop/issue-1") == "Its own"


@pytest.mark.parametrize("kind", ["claude"])
def test_the_model_cannot_ask_its_way_out_of_the_sandbox(bot, model, remote, say):
    outside = bot.workdir / "home/escaped"
    model.turn(("Bash", {"command": f"touch {outside}", "dangerouslyDisableSandbox": True}))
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
    model.turn(
        f"cat {login}; touch {outside}; echo token=$GITHUB_TOKEN=; bash -c 'echo > "
        f"/dev/tcp/127.0.0.1/{model.server_port}' || echo no-$((1+1))-network"
    )
    say(f"/cost\n@{secret} note-1")
    conversation = model.conversations[-1]
    assert model.notes() == ["note-1"] and "private-words" not in conversation
    assert "token==" in conversation and "no-2-network" in conversation and not outside.exists()
    assert "stored-login" not in conversation


@every_kind
def test_a_turn_outlives_a_killed_daemon(github, bot, model, issue, say):
    folder = hold_a_turn(github, bot, model, issue, say)
    bot.kill()
    model.released.set()
    wait((folder / "exit").exists, "the turn to end", 60)
    bot.once()
    assert len(model.conversations) == 2 and posts(github, issue) == ["model-reply"] * 2


@pytest.mark.parametrize("with_runner", [False, True])
@every_kind
def test_a_killed_agent_is_told_to_continue(github, bot, model, issue, say, with_runner):
    folder = hold_a_turn(github, bot, model, issue, say)
    wait(lambda: any(b"note-1" in path.read_bytes() for path in histories(bot)), "its history")
    if with_runner:
        os.kill(int((folder / "started").read_text()), signal.SIGKILL)
    os.killpg(int(os.readlink(folder / "agent")), signal.SIGKILL)
    model.released.set()
    wait(lambda: len(github.posted(issue)) == 2, "the reply", 60)
    assert model.notes() == ["note-1"] and "cut short" in model.conversations[-1]


@every_kind
def test_a_refused_key_is_named_on_the_thread(github, bot, model, issue, say):
    bot.configure(polling={"maxRetries": 1})
    model.status = 401
    say("the-loop start")
    [notice] = posts(github, issue)
    assert "not logged in" in notice


@every_kind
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
    for path in histories(bot):
        path.unlink()
    say("note-1")
    assert "conversation is gone" in posts(github, issue)[1] and model.notes() == ["note-1"]


@pytest.mark.parametrize("kind", ["claude"])
def test_denied_tools_are_named_in_the_reply(github, bot, model, issue, say):
    model.turn(("Write", {"file_path": str(bot.workdir / "home/escaped"), "content": "x"}))
    say("the-loop start")
    assert "denied these tools" in posts(github, issue)[0] and "Write" in posts(github, issue)[0]


WAITS = [
    ("claude", 529, {"type": "overloaded_error", "message": "Overloaded"}),
    ("codex", 503, {"code": "server_is_overloaded", "message": "no"}),
    ("codex", IN_STREAM, {"code": "rate_limit_exceeded", "message": "no"}),
    ("codex", 429, {"type": "usage_limit_reached", "plan_type": "plus"}),
]
SPENT = [
    ("claude", 400, {"type": "invalid_request_error", "message": "Your credit balance is too low to access the API."}),
    ("claude", 400, {"type": "invalid_request_error", "message": "You have reached your specified API usage limits."}),
    ("claude", 402, {"type": "billing_error", "message": "no"}),
    ("codex", 429, {"type": "insufficient_quota", "code": "insufficient_quota", "message": "no"}),
    ("codex", IN_STREAM, {"code": "insufficient_quota", "message": "no"}),
]


@pytest.mark.parametrize(("kind", "status", "error"), WAITS)
def test_overload_and_rate_limits_wait(bot, model, issue, say, status, error):
    say("the-loop start")
    model.status, model.error = status, error
    say("note-1")
    assert [event["reason"] for event in bot.named("dispatch.dropped")] == ["usage-limit"]
    assert bot.record(issue)["poll"]["commentAttempts"] == {}


@pytest.mark.parametrize(("kind", "status", "error"), SPENT)
def test_spent_credit_is_named_and_not_retried(github, bot, model, issue, say, status, error):
    say("the-loop start")
    model.status, model.error = status, error
    say("note-1")
    bot.once()
    assert json.loads(bot.cli("logs", "1", "--json").stdout)["turn"] == 2
    assert "no credit or quota left" in posts(github, issue)[-1]


@pytest.mark.parametrize("kind", ["claude"])
def test_a_spent_budget_is_named_and_not_retried(github, bot, model, issue, say):
    say("the-loop start")
    bot.configure(agent={"args": ["--max-budget-usd", "0.001"]})
    model.turn("true")
    say("note-1")
    bot.once()
    assert json.loads(bot.cli("logs", "1", "--json").stdout)["turn"] == 2
    assert "--max-budget-usd" in posts(github, issue)[-1]


@every_kind
def test_a_secret_is_removed_from_the_logs_of_a_shell_that_lacks_it(github, bot, model, issue, say):
    bot.env["MY_PASSWORD"] = "correct-horse"
    model.turn("echo correct-horse")
    model.reply = f"It is {github.token}"
    say("the-loop start")
    del bot.env["MY_PASSWORD"], bot.env["GITHUB_TOKEN"]
    shown = bot.cli("logs", "1").stdout
    assert "echo [secret removed]" in shown and "It is [secret removed]" in shown


@every_kind
def test_a_report_is_written_in_the_sandbox_and_never_committed(github, model, remote, say):
    model.turn("""echo x > a.txt; echo '{"title": "From a command"}' > "$LOOP_REPORT_FILE\"""")
    say("the-loop start")
    [pull] = [item for item in github._items[REPO] if item.is_pull]
    assert pull.title == "From a command" and sorted(remote.files("loop/issue-1")) == ["README.md", "a.txt"]


@pytest.mark.parametrize("kind", ["claude"])
def test_claudes_file_tools_write_a_report_and_read_an_image(github, bot, model, remote, say):
    url = github.attach(PNG)
    say(f"the-loop start\n![a]({url})")
    [image] = (bot.workdir / ".loop/threads" / REPO / "1").glob("image-*.png")
    report = {
        "file_path": str(bot.workdir / ".loop/reports" / REPO / "1/report.json"),
        "content": '{"commit": "By Write"}',
    }
    model.turn("echo x > a.txt", ("Read", {"file_path": str(image)}), ("Write", report))
    say("note-1")
    assert str(image) in model.conversations[0] and "'type': 'image'" in model.outputs()[1]
    assert git(remote.bare, "log", "-1", "--format=%s", "loop/issue-1") == "By Write"


PLANS = {
    "claude": [
        *(("TaskCreate", {"subject": subject, "description": "x"}) for subject in ("Read it", "Fix it")),
        ("TaskUpdate", {"taskId": "1", "status": "completed"}),
    ],
    "qwen": [
        (
            "todo_write",
            {
                "todos": [
                    {"id": "1", "content": "Read it", "status": "completed"},
                    {"id": "2", "content": "Fix it", "status": "pending"},
                ]
            },
        )
    ],
    "codex": [
        ("update_plan", {"plan": [{"step": "Read it", "status": "completed"}, {"step": "Fix it", "status": "pending"}]})
    ],
}


@every_kind
def test_the_status_comment_shows_the_plan_and_no_command(github, bot, model, issue, kind):
    bot.configure(routing={"announce": {"enabled": True}})
    waiting = (
        ("exec_command", {"cmd": "sleep 100", "yield_time_ms": 30000})
        if kind == "codex"
        else "true; timeout 100 tail -f /dev/null"
    )
    model.turn(*PLANS[kind], waiting, waiting, waiting)
    github.comment(issue, "maintainer", "the-loop start")
    bot.start()
    within(90, lambda: any("Fix it" in text for text in posts(github, issue)))
    [status] = posts(github, issue)
    bot.cli("stop", "1")
    assert "- [x] `Read it`\n- [ ] `Fix it`" in status and not re.search("sleep|tail", status)
