"""State that release 0.1.0 itself has made."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support import namesakes
from tests.support.coder import BRANCH, START, problems, pulls, said
from tests.support.driver import wait
from tests.support.remote import git

pytestmark = pytest.mark.slow


def as_released(coder, released):
    """Returns the command of today's loop."""
    today, program = (
        coder.command,
        f"import sys; sys.path.insert(0, {str(released)!r}); import engine.cli as c; c.main()",
    )
    coder.command = [sys.executable, "-c", program, "run"]
    return today


def run(github, coder, item, script, text):
    coder.task(script)
    github.comment(item, "maintainer", text)
    return coder.once()


def test_worktrees_a_running_turn_a_queue_and_an_unsent_reply_go_on(github, remote, coder, released, issue):
    today, gate = as_released(coder, released), coder.workdir / "gate"
    run(github, coder, issue, "echo one > a.txt", START)
    [pull] = pulls(github)
    hook = remote.refuse_pushes("no")
    run(github, coder, issue, "echo unpushed > b.txt; commit", "more")
    for _ in range(2):
        coder.once()
    run(github, coder, issue, "", "the-loop cleanup")
    github.fail("POST .*/comments", 503, times=99)
    run(github, coder, issue, "echo unsent", START)
    for _ in range(2):
        coder.once()
    coder.task(f"echo x >> c.txt; for n in $(seq 600); do [ -e {gate} ] || sleep 0.1; done")
    github.comment(pull, "maintainer", "a long task")
    coder.start()
    wait(lambda: "a long task" in coder.told()[-1], "the turn")
    github.comment(issue, "maintainer", "queued")
    wait(lambda: "queued" in coder.log().rpartition("turn running")[2], "the queue")
    coder.stop()
    assert not (coder.root / "mirrors").exists()

    coder.command = today
    hook.unlink()
    github.clear_faults()
    gate.touch()
    assert coder.once().returncode == 0
    coder.cli("retry")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "one", "b.txt": "unpushed", "c.txt": "x\nx"}
    assert said(github, issue).count("unsent") == 1 and pulls(github) == [pull] and not problems(coder)
    assert "clones" not in (coder.root / "repositories/octo/repo/1.git/objects/info/alternates").read_text()
    assert git(coder.workspace, "fsck", "--no-dangling") == ""

    as_released(coder, released)
    assert "from a newer loop" in coder.once().output


def test_work_that_was_published_from_another_branch_stays(github, remote, coder, released, issue):
    today = as_released(coder, released)
    run(github, coder, issue, "git checkout -qb feature; echo fix > a.txt; commit", START)
    coder.command = today
    coder.work(issue, "echo more > b.txt")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "fix", "b.txt": "more"}


def format_of(path):
    with closing(sqlite3.connect(path)) as ledger:
        return ledger.execute("PRAGMA user_version").fetchone()[0]


# Dies within the migration's transaction, after all of its statements.
KILLED_WHILE_MIGRATING = """
import os, sqlite3
from loop_machines.adapters.sqlite import database
connect = sqlite3.connect
def doomed(*args, **options):
    connection = connect(*args, **options)
    connection.set_trace_callback(lambda sql: "user_version =" in sql and os._exit(9))
    return connection
sqlite3.connect = doomed
from loop_machines.cli import main
main()
"""


def test_a_migration_is_backed_up_survives_a_kill_and_keeps_a_give_up(github, bot, released, issue, start):
    today, ledger = as_released(bot, released), bot.workdir / ".loop/ledger.sqlite"
    start(bot, issue)
    bot.configure(polling={"maxRetries": 1})
    bot.break_agent()
    lost = github.comment(issue, "maintainer", "lost")
    bot.once()
    bot.mend_agent()
    before = json.loads(bot.measure([*bot.command[:-1], "show", "1", "--json"]).output)
    assert before["poll"]["gaveUp"]["comments"] == [lost.node_id]

    assert bot.measure([sys.executable, "-c", KILLED_WHILE_MIGRATING, "run", "--once"]).returncode == 9
    assert format_of(ledger) == format_of(f"{ledger}.format-1") == 1
    assert bot.record(issue) == before
    assert (format_of(ledger), format_of(f"{ledger}.format-1")) == (2, 1)

    bot.command = today
    assert bot.once().returncode == 0
    assert bot.heard(issue).count("lost") == 1, "another version tries a give-up again"


def test_the_ledger_of_a_running_release_is_left_alone(bot, released, issue, start):
    as_released(bot, released)
    start(bot, issue)
    bot.start()
    wait(lambda: "Watching" in bot.log(), "the daemon")
    assert "stop it first" in bot.cli("status").stderr
    assert format_of(bot.workdir / ".loop/ledger.sqlite") == 1


def test_names_of_ones_own_that_loop_has_taken_move_aside_with_their_records(github, bot, released, issue, start):
    today, machines = as_released(bot, released), bot.workdir / "machines"
    namesakes.write(bot.workdir, released)

    def say(text):
        github.comment(issue, "maintainer", text)
        return bot.once(120)

    start(bot, issue)
    say("first")
    assert said(github, issue)[-1] == "repairs: 2, lagging: 1"

    bot.command = today
    assert "verification_own" in bot.cli("why", "1").stdout, "before any run"
    run = say("second")
    assert said(github, issue)[-1] == "repairs: 3, lagging: 1" and "Your lagging is now lagging_own" in run.output
    assert (machines / "originals/verification.yaml").read_text() == namesakes.OWN
    assert (machines / "verification_own.yaml").read_text().replace("_own", "") == namesakes.OWN
    assert "is now" not in say("third").output and said(github, issue)[-1] == "repairs: 4, lagging: 1"
