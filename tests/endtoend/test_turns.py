"""An agent's turn: what it is given, what becomes of its answer, and what interrupts it."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.driver import LABEL, MARKER, REPO, wait
from tests.support.remote import git


def alive(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def hold_a_turn(github, bot, issue):
    """Return the pid of a turn that is now running under the daemon."""
    bot.hold_agent()
    bot.start()
    github.comment(issue, "maintainer", "long-task")
    pid = bot.workdir / "pid"
    wait(lambda: pid.exists() and pid.read_text(), "the turn to begin")
    return pid.read_text().strip()


def test_the_reply_is_posted_once_and_not_fed_back(github, bot, issue, start):
    (bot.workdir / "reply").write_text("the-loop stop\nis what you would say to end this.")
    start(bot, issue)
    bot.once()
    [reply] = github.posted(issue)
    assert "end this" in reply.body and MARKER in reply.body
    assert len(bot.prompts(issue)) == 1
    assert bot.record(issue)["control"]["command"] == "start"


def test_the_agent_gets_no_secret(github, bot, issue, start):
    (bot.workdir / "watched").touch()
    start(bot, issue)
    env = (bot.workdir / "env").read_text()
    assert github.token not in env and github.secret not in env


def test_comments_during_a_turn_go_together_in_the_next(github, bot, issue, start):
    hold_a_turn(github, bot, start(bot, issue))
    waiting = [github.comment(issue, "maintainer", f"queued-{n}") for n in range(3)]
    github.reset_counts()
    wait(lambda: len(github.requests) >= 9, "further cycles")
    assert not {c.node_id for c in waiting} & set(bot.record(issue)["poll"]["seenComments"])
    bot.release_agent()
    wait(lambda: "queued-2" in bot.heard(issue), "the next turn")
    assert all(f"queued-{n}" in bot.prompts(issue)[-1] for n in range(3))


def test_stop_ends_a_running_turn(github, bot, issue, start):
    pid = hold_a_turn(github, bot, start(bot, issue))
    github.comment(issue, "maintainer", "the-loop stop")
    wait(lambda: not alive(pid), "the agent to end", 10)
    assert not bot.named("poll.comment_failed")


def test_a_turn_outlives_a_killed_daemon_and_is_not_repeated(github, bot, issue, start):
    pid = hold_a_turn(github, bot, start(bot, issue))
    bot.kill()
    assert alive(pid)
    (bot.workdir / "reply").write_text("finished-alone")
    bot.release_agent()
    wait(lambda: not alive(pid), "the turn to finish")
    bot.once()
    assert bot.heard(issue).count("long-task") == 1
    assert sum("finished-alone" in c.body for c in github.posted(issue)) == 1


def use_script(bot, script, **agent):
    bot.configure(agent={"command": ["/bin/sh", "-c", script], **agent})


def test_stop_ends_the_whole_tree_even_what_left_the_group_or_ignores_the_signal(github, bot, issue):
    pids = bot.workdir / "pids"
    use_script(bot, f"trap '' TERM; (setsid env -i sleep 300 & echo $! >> {pids}); echo $$ >> {pids}; sleep 300")
    bot.start()
    github.comment(issue, "maintainer", "the-loop start")
    wait(lambda: pids.exists() and len(pids.read_text().split()) == 2, "the agent and its orphan")
    assert bot.cli("stop", "1").returncode == 0
    wait(lambda: not any(map(alive, pids.read_text().split())), "the tree to end")


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ({"command": ["/no/such/agent"]}, "not installed"),
        ({"command": ["sleep", "60"], "timeoutSeconds": 0.2}, "ran out of time"),
    ],
)
def test_a_missing_program_and_a_timeout_are_named_on_the_thread(github, bot, issue, agent, cause):
    bot.configure(agent=agent, polling={"maxRetries": 1})
    github.comment(issue, "maintainer", "the-loop start")
    bot.once()
    [notice] = github.posted(issue)
    assert cause in notice.body and "/no/such" not in notice.body


def test_the_environment_is_an_allow_list_and_known_secrets_leave_the_reply(github, bot, issue):
    bot.env |= {"UNLISTED": "unlisted-value", "MY_API_KEY": "a-very-private-key", "PLAIN": "plain-value"}
    use_script(bot, f"env; echo {github.token} ghp_{'a' * 36}", env=["MY_API_KEY", "PLAIN"])
    github.comment(issue, "maintainer", "the-loop start")
    bot.once()
    [reply] = github.posted(issue)
    assert "MY_API_KEY=[secret removed]" in reply.body and "PLAIN=plain-value" in reply.body
    assert not [text for text in ("UNLISTED", github.token, "ghp_") if text in reply.body]


def test_a_turn_is_followed_and_its_output_cannot_drive_the_terminal(github, bot, issue):
    go = bot.workdir / "go"
    use_script(bot, f"printf 'one\\033[2J\\n'; until [ -e {go} ]; do sleep 0.05; done; printf two")
    bot.start()
    github.comment(issue, "maintainer", "the-loop start")
    wait(lambda: "one" in bot.cli("logs", "1").stdout, "the first line")
    with subprocess.Popen(
        [bot.executable, "logs", "1", "-f"], cwd=bot.workdir, stdout=subprocess.PIPE, text=True
    ) as logs:
        assert "running" in logs.stdout.readline() and logs.stdout.readline() == "one\\x1b[2J\n"
        go.touch()
        assert logs.stdout.read() == "two\n"


def test_attach_resumes_the_conversation_and_comments_wait_meanwhile(github, bot, issue):
    claude, asked = bot.workdir / "bin/claude", bot.workdir / "asked"
    claude.write_text(f"""#!/bin/sh
    for last; do :; done; echo "$PWD $*" >> {asked}
    case "$*" in
        *stream-json*) echo '{{"type": "result", "result": "", "session_id": "'$last'"}}';;
        *) read line;;
    esac""")
    claude.chmod(0o755)
    bot.configure(agent={"kind": "claude", "command": []})
    github.comment(issue, "maintainer", "the-loop start")
    bot.once()
    with subprocess.Popen(
        [bot.executable, "attach", "1"], cwd=bot.workdir, env=bot.env, stdin=subprocess.PIPE
    ) as attached:
        wait(lambda: len(asked.read_text().splitlines()) == 2, "the takeover")
        github.comment(issue, "maintainer", "meanwhile")
        bot.once()
        assert [event["reason"] for event in bot.named("dispatch.dropped")] == ["session-occupied"]
        attached.communicate(b"\n")
    bot.once()
    calls = [line.split() for line in asked.read_text().splitlines()]
    assert len(calls) == 3 and len({(call[0], call[-1]) for call in calls}) == 1 and calls[1][-2] == "--resume"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_daemon_cleanly_and_leaves_the_turn_running(github, bot, issue, start, number):
    pid = hold_a_turn(github, bot, start(bot, issue))
    bot._daemon.send_signal(number)
    assert bot._daemon.wait(20) == 0 and alive(pid) and "Traceback" not in bot.log()


def test_a_stop_works_while_another_terminal_command_is_waiting_for_its_turn(github, bot, issue, start):
    pid = hold_a_turn(github, bot, start(bot, issue))
    bot.kill()
    other = github.issue(REPO, "maintainer", [LABEL])
    with subprocess.Popen([bot.executable, "start", "2"], cwd=bot.workdir, env=bot.env, stdout=subprocess.DEVNULL):
        wait(lambda: bot.spawns(other), "the other item's turn")
        bot.cli("stop", "1")
        wait(lambda: not alive(pid), "the first turn to end")
        bot.release_agent()


def test_what_a_failing_agent_echoes_stays_out_of_events(github, bot, issue, start):
    start(bot, issue)
    use_script(bot, "cat >&2; exit 3")
    github.comment(issue, "maintainer", "private-words")
    bot.once()
    assert "exit 3" in bot.named("dispatch.failed")[0]["detail"] and "private-words" not in str(bot.events())
    assert "private-words" in bot.cli("logs", "1").stdout


def test_git_in_a_plain_workspace_does_not_find_the_operators_clone(github, bot, issue):
    git(bot.workdir, "init", "-q")
    use_script(bot, "git rev-parse --git-dir || echo no repository")
    github.comment(issue, "maintainer", "the-loop start")
    bot.once()
    assert github.posted(issue)[0].body.endswith("no repository")
