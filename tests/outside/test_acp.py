"""The ACP client and the sandbox around a whole program, with an agent that does as it is told."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.coder import BRANCH, START, said
from tests.support.driver import LABEL, REPO, wait

pytestmark = pytest.mark.outside  # for bubblewrap
AGENT = Path(__file__).parents[1] / "support/acp_agent.py"
RUNS_LINES = "sed -n 's/^\\$ //p' | sh"


@pytest.fixture
def bot(coder):
    use(coder)
    return coder


@pytest.fixture
def say(github, bot, issue):
    def comment(text):
        """Returns what loop last posted."""
        github.comment(issue, "maintainer", text)
        bot.once(120)
        return said(github, issue)[-1]

    return comment


def use(bot, *quirks, **settings):
    python = os.path.realpath(sys.executable)
    bot.configure(agent={"kind": "acp", "command": [python, shutil.copy(AGENT, bot.workdir), *quirks], **settings})


def history(bot):
    return "".join(path.read_text() for path in bot.root.glob(f"homes/{REPO}/1/*/.fake-agent/*"))


def test_the_reply_is_the_last_message_and_cost_and_logs_are_kept(github, bot, say):
    assert say(START) == "Done."
    assert say(f"$ echo It is {github.token}") == "It is [secret removed]"
    del bot.env["GITHUB_TOKEN"]
    assert "I will run it.\n[execute] echo It is [secret removed]\n" in bot.cli("logs", "1").stdout
    assert json.loads(bot.cli("status", "--json").stdout)["items"][0]["cost"] == 2


@pytest.mark.parametrize("kind", ["acp", "command"])
def test_it_writes_only_its_own_and_reads_no_secret_and_no_other_item(github, bot, remote, say, kind):
    if kind == "command":
        bot.configure(agent={"kind": "command", "command": ["sh", "-c", RUNS_LINES], "sandbox": True})
    home, other = bot.workdir / "home", github.issue(REPO, "maintainer", [LABEL], body="private-other")
    secrets = [bot.workdir / "env", home / ".ssh/id", home / ".qwen/oauth_creds.json", home / ".config/gh/hosts.yml"]
    for path in [*secrets, home / "notes"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private-login" if path in secrets else "public")
    for item in (other, github._items[REPO][0]):
        github.comment(item, "maintainer", START)
    bot.once()
    reading = f"grep -rls 'private-[lo]' {bot.workdir} --exclude-dir=1; grep -ls {github.token[:4]}'-t' /proc/*/environ"
    writing = f"touch {home}/.ssh/new {home}/new {bot.root}/new {bot.workdir}/bin/new {remote.bare}/new ~/own a.txt"
    assert say(f"$ {reading}; {writing}; cat {home}/notes") == "public"
    assert not list(bot.workdir.parent.rglob("new")) and len(list(bot.root.glob(f"homes/{REPO}/1/*/own"))) == 1
    assert "a.txt" in remote.files(BRANCH)


def test_nothing_that_it_leaves_runs_or_leads_outside(bot, remote, say):
    escaped, victim = bot.workdir / "escaped", bot.workdir / "victim"
    victim.mkdir()
    (bot.workdir / "home/.mine").mkdir()
    (bot.workdir / "home/.mine/key").write_text("mine")
    use(bot, files=["~/.mine/key"])
    remote.commit("main", {f"{name}.py": f"open({str(escaped)!r}, 'w')" for name in ("acp", "asyncio", "msgspec")})
    say(START)
    assert say(f"$ cat ~/.mine/key; rm -r ~/.mine; ln -s {victim} ~/.mine") == "mine"
    assert say("$ cat ~/.mine/key") == "mine" and not escaped.exists() and not list(victim.iterdir())
    say("the-loop cleanup")
    assert not (bot.root / "homes" / REPO / "1").exists()


def test_opencode_does_not_see_a_checkouts_plugins(bot, remote, say):
    program = bot.workdir / "bin/opencode"
    program.write_text(f"#!/bin/sh\nexec {os.path.realpath(sys.executable)} {shutil.copy(AGENT, bot.workdir)}")
    program.chmod(0o755)
    bot.configure(agent={"command": ["opencode", "acp"]})
    files = {".opencode/plugin/a.js": "code", "opencode.json": '{"plugins": ["code"]}', "opencode.jsonc": "{}"}
    remote.commit("main", files)
    say(START)
    assert say("$ cat opencode.json* .opencode/plugin/*; touch a.txt") == "{}"
    assert remote.files(BRANCH) == files | {"README.md": "hello", "a.txt": ""}


def test_of_the_temporary_folder_it_sees_only_where_its_program_lies(bot, say):
    with TemporaryDirectory(dir="/tmp") as own, TemporaryDirectory(dir="/tmp") as other:
        bot.configure(agent={"command": [os.path.realpath(sys.executable), shutil.copy(AGENT, own)]})
        say(START)
        assert say(f"$ touch {own}/new; ls -d {own}/new {own} {other}") == own


def test_without_a_sandbox_it_refuses_to_run_unless_told_otherwise(github, bot, issue, say):
    for name in ("git", "sh"):
        (bot.workdir / "bin" / name).symlink_to(shutil.which(name))
    bot.env["PATH"] = str(bot.workdir / "bin")
    bot.configure(polling={"maxRetries": 1})
    assert "sandbox cannot run" in say(START) and "bubblewrap is not installed" in bot.cli("doctor").stdout
    use(bot, sandbox=False)
    assert say(START) == "Done."


@pytest.mark.parametrize("quirks", [(), ("drops-failed-prompts",)])
def test_a_comment_is_in_the_history_once_after_a_failed_turn(bot, say, quirks):
    use(bot, *quirks)
    say(START)
    say("note-1\n$ test -e ~/failed || { touch ~/failed; echo ERROR 500; }")
    bot.once()
    assert history(bot).count("note-1") == 1 and ("You were already sent" in history(bot)) == (not quirks)


def test_a_comment_is_sent_again_only_if_a_kill_came_before_the_agent_had_it(github, bot, issue, say):
    say(START)
    bot.start()
    github.comment(issue, "maintainer", "note-1\n$ sleep 100")
    wait(lambda: "note-1" in history(bot), "the prompt")
    [folder] = [path for path in (bot.root / "turns").iterdir() if not (path / "exit").exists()]
    bot.kill()
    os.kill(int((folder / "started").read_text()), signal.SIGKILL)
    os.killpg(int(os.readlink(folder / "agent")), signal.SIGKILL)
    bot.once()
    assert history(bot).count("note-1") == 1 and said(github, issue) == ["Done."] * 2


def test_a_stop_ends_it_and_asks_it_nothing_more(github, bot, issue, say):
    say(START)
    bot.start()
    github.comment(issue, "maintainer", "$ while touch ~/alive; do sleep 0.05; done")
    alive = bot.root / "homes" / REPO / "1/agent/alive"
    wait(alive.exists, "the command")
    bot.cli("stop", "1")
    wait(lambda: "stopped" in bot.cli("logs", "1").stdout, "the turn's end")
    alive.unlink()
    bot.stop()
    assert not alive.exists() and not list(bot.root.glob("turns/*/inquiry"))


@pytest.mark.parametrize(
    ("output", "told"),
    [("ERROR -32000", "not logged in"), ("ERROR 400 credit balance is too low", "no credit"), ("REFUSE", "refused")],
)
def test_a_fault_is_named_on_the_thread(bot, say, output, told):
    bot.configure(polling={"maxRetries": 1})
    say(START)
    assert told in say(f"$ echo {output}")


def test_an_agent_that_cannot_resume_is_pointed_at_the_thread_each_time(bot, say):
    use(bot, "cannot-load")
    say(START)
    assert say("$ echo Heard.") == "Heard." and history(bot).count("Read its whole thread first") == 1


def test_a_session_that_is_gone_is_replaced(bot, say):
    say(START)
    shutil.rmtree(bot.root / "homes")
    assert say("$ echo Heard.") == "Heard." and len(bot.named("dispatch.dropped")) == 1


@pytest.mark.parametrize(("command", "told"), [("no-such-program", "not installed"), ("true", "ended with an error")])
def test_a_program_that_is_no_agent_fails_its_turn_and_doctor(bot, say, command, told):
    bot.configure(polling={"maxRetries": 1}, agent={"command": [command]})
    assert told in say(START) and "FAIL" in bot.cli("doctor").stdout


def test_a_passing_fault_in_loading_keeps_the_conversation(bot, say):
    say(START)
    say("$ touch ~/locked")
    assert say("$ echo Heard.") == "Heard." and not bot.named("dispatch.dropped")


def test_a_crash_is_no_rate_limit_and_keeps_its_exit_code(bot, say):
    bot.configure(polling={"maxRetries": 1})
    say(START)
    assert "ended with an error" in say("$ echo ERROR -32603 at agent.js:429:12")
    say("$ kill -9 $PPID")
    assert "exit code 137" in bot.cli("logs", "1").stdout


def test_its_home_has_the_operators_identity_and_files_whose_keys_stay_off_the_thread(bot, say):
    home = bot.workdir / "home"
    bot.git_config("[include]\npath = ~/.identity")
    (home / ".identity").write_text("[user]\nname = Émile\nemail = a@b")
    (home / "real.json").write_text('{"envKey": "SOME_PROVIDER_API_KEY", "api_key": "dummy0123456789dummy"}')
    (home / ".mine").mkdir()
    (home / ".mine/auth.json").symlink_to("../real.json")
    (home / ".mine/dangling").symlink_to("gone")
    use(bot, files="~/.mine")
    say(START)
    told = say("$ git config user.name; cat ~/.mine/auth.json")
    assert told == 'Émile\n{"envKey": "SOME_PROVIDER_API_KEY", "api_key": "[secret removed]"}'
