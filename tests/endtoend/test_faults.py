"""Crashes, a misbehaving GitHub, and size."""

import random
import re
import resource
import sqlite3
import subprocess
import threading
import time

import pytest

from loop_machines.cli.lone_forge import lone_accounts
from loop_machines.lifecycle.failures import Unavailable
from tests.support.driver import LABEL, REPO, wait
from tests.support.rehearsal import config_with


def numbers(bot, item):
    return [int(n) for n in re.findall(r"note-(\d+)\.", bot.heard(item))]


def test_repeated_kills_lose_and_repeat_nothing(github, bot, issue, start):
    start(bot, issue)
    chance = random.Random(1)
    for burst in range(10):
        bot.start()
        for n in range(20):
            github.comment(issue, "maintainer", f"note-{burst * 20 + n}.")
        time.sleep(chance.uniform(0.2, 1.4))
        bot.kill()
    bot.start()
    wait(lambda: 199 in numbers(bot, issue), "the last comment", 30)
    assert numbers(bot, issue) == list(range(200))
    assert github.posted(issue) == []


def test_a_burst_under_cron_arrives_once_in_order(github, bot, issue, start):
    start(bot, issue)
    for n in range(120):
        github.comment(issue, "maintainer", f"note-{n}.")
    for _ in range(3):
        bot.once()
    assert numbers(bot, issue) == list(range(120))


def test_a_very_long_thread_replays_nothing(github, bot, issue, start):
    for n in range(2500):
        github.comment(issue, "maintainer", f"note-{n}.")
    start(bot, issue)
    github.comment(issue, "maintainer", "note-2500.")
    bot.once(timeout=30)
    assert numbers(bot, issue) == [2500]


def test_the_oldest_of_many_items_is_seen(github, bot, issue):
    github.comment(issue, "maintainer", "the-loop start")
    for _ in range(450):
        github.issue(REPO, "maintainer", [LABEL])
    bot.once()
    assert bot.spawns(issue) == 1


@pytest.mark.parametrize("skip", [0, 1, 2])
def test_an_outage_mid_cycle_loses_nothing(github, bot, issue, start, skip):
    start(bot, issue)
    github.comment(issue, "maintainer", "note-1.")
    github.fail(".", 502, times=1000, skip=skip, body="<html>Bad gateway</html>")
    assert "Traceback" not in bot.once().output
    github.clear_faults()
    bot.once()
    assert numbers(bot, issue) == [1]


def test_a_comment_that_shows_up_late_is_not_missed(github, bot, issue, start):
    start(bot, issue)
    github.clock_offset = -30
    with github.lock:
        github.hide(github.comment(issue, "maintainer", "note-1."), 3)
    github.clock_offset = 0
    github.comment(issue, "maintainer", "note-2.")
    bot.once()
    time.sleep(3)
    bot.once()
    assert sorted(numbers(bot, issue)) == [1, 2]


def test_retry_after_is_obeyed(github, bot, issue):
    bot.once()
    github.fail(
        ".",
        403,
        times=1000,
        headers={"Retry-After": "60"},
        body={"message": "You have exceeded a secondary rate limit."},
    )
    github.reset_counts()
    bot.start()
    wait(lambda: github.requests, "a request")
    time.sleep(4)
    assert len(github.requests) <= 3


def test_a_bad_token_is_a_failure_that_names_the_cause(github, bot, issue):
    github.token = "another"
    run = bot.once()
    assert run.returncode != 0 and "token" in run.output.lower() and "Traceback" not in run.output


def test_a_notice_whose_answer_was_lost_is_posted_once(github, bot, issue, start):
    start(bot, issue)
    bot.break_agent()
    github.comment(issue, "maintainer", "never-arrives")
    github.fail(r"POST .*/comments", 502, after_effect=True)
    for _ in range(6):
        bot.once()
    assert len(github.posted(issue)) == 1


def test_a_second_daemon_is_refused(github, bot, issue):
    bot.start()
    wait(lambda: github.requests, "the first daemon")
    assert bot.once().returncode == 1


def test_a_full_disk_is_named_and_loses_nothing(github, bot, issue, start):
    start(bot, issue)
    with subprocess.Popen(
        bot.command, cwd=bot.workdir, env=bot.env, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as daemon:
        try:
            wait(lambda: len(bot.named("poll.cycle")) > 1, "the daemon")
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            github.comment(issue, "maintainer", "note-1.")
            assert "Nothing is lost" in daemon.stderr.readline()
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            github.comment(issue, "maintainer", "note-2.")
            wait(lambda: 2 in numbers(bot, issue), "delivery to go on")
        finally:
            daemon.terminate()
    assert numbers(bot, issue) == [1, 2]


@pytest.mark.parametrize("damage", ["emptied", "deleted", "overwritten", "truncated"])
def test_a_damaged_ledger_is_refused_and_recovery_replays_nothing(github, bot, issue, start, damage):
    start(bot, issue)
    assert bot.cli("recover").returncode == 1
    ledger = bot.workdir / ".loop/ledger.sqlite"
    sqlite3.connect(ledger).execute("PRAGMA wal_checkpoint(TRUNCATE)").connection.close()
    content = ledger.read_bytes()
    ledger.write_bytes(
        {"overwritten": content[:8192] + b"\xff" * (len(content) - 8192), "truncated": content[:9000]}.get(damage, b"")
    )
    if damage == "deleted":
        ledger.unlink()
    run = bot.once()
    assert run.returncode == 1 and "loop recover" in run.output and "Traceback" not in run.output
    assert bot.cli("recover").returncode == 0 and bot.once().returncode == 0
    assert bot.spawns(issue) == 1
    github.clock_offset = 2
    github.comment(issue, "maintainer", "the-loop start")
    bot.once()
    assert bot.spawns(issue) == 2


def test_a_hung_repository_delays_no_other(github, make_bot, issue):
    bot = make_bot(repos=["octo/hung", REPO])
    github.hangs["octo/hung"] = release = threading.Event()
    bot.start()
    github.comment(issue, "maintainer", "the-loop start")
    wait(lambda: bot.spawns(issue), "the other repository's session")
    release.set()


def test_a_hung_connection_times_out(github, monkeypatch):
    monkeypatch.setattr("loop_machines.adapters.forges.client.ANSWER_SECONDS", 0.1)
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    github.hangs["/user"] = release = threading.Event()
    with pytest.raises(Unavailable, match="timed out"):
        lone_accounts(config_with({"github.apiUrl": github.url})).of(REPO).client.get("/user")
    release.set()


def test_a_workspace_that_cannot_be_made_is_given_up_and_not_retried_for_ever(github, bot, issue):
    bot.configure(polling={"maxRetries": 1})
    bot.once()
    (bot.workdir / ".loop/workspaces").write_text("in the way")
    github.comment(issue, "maintainer", "the-loop start")
    assert bot.once().returncode == 0 and "could not start" in github.posted(issue)[0].body
