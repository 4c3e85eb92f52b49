"""An agent's turn: what it is given, what becomes of its answer, and what interrupts it."""

from pathlib import Path

from tests.support.driver import MARKER, wait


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
