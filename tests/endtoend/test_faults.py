"""Crashes, a misbehaving GitHub, and size."""

import random
import re
import time

import pytest

from tests.support.driver import LABEL, REPO, wait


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
