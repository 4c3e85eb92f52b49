"""The poller's costs and limits, and GitHub's misbehaviour, in virtual time."""

import re
from itertools import pairwise

import pytest

from loop_machines.adapters.clock import VirtualClock
from loop_machines.story.embedded import result_of
from tests.support.driver import LABEL, REPO
from tests.support.rehearsal import Rehearsal


def started(loop, repo=REPO, kind="issue"):
    item = getattr(loop.github, kind)(repo, "maintainer", [LABEL])
    loop.github.comment(item, "maintainer", "the-loop start")
    loop.cycle(2)
    return item


def say(loop, item, text):
    loop.github.comment(item, "maintainer", text)
    loop.cycle()
    return loop.heard(item).count(text)


def populate(loop, count, repo=REPO):
    loop.github.clock_offset = -86400
    items = [loop.github.issue(repo, "maintainer", [LABEL]) for _ in range(count)]
    loop.github.clock_offset = 0
    return items


def test_a_busy_cycle_is_charged_for_two_lists_however_many_items_changed(rehearsal):
    rehearsal.agent.behave = lambda turn: result_of(turn, "answered")._replace(reply="")
    items = [started(rehearsal) for _ in range(8)]
    rehearsal.github.reset_counts()
    for item in items:
        rehearsal.github.comment(item, "maintainer", "news")
    rehearsal.cycle()
    assert rehearsal.github.charged == 2 and all("news" in rehearsal.heard(item) for item in items)


def test_a_quiet_sweep_is_free_and_finds_what_the_lists_missed(rehearsal):
    item = started(rehearsal)
    rehearsal.harness.wait(1000)
    rehearsal.github.reset_counts()
    rehearsal.harness.wait(1000)
    assert rehearsal.github.charged == 0 and len(rehearsal.github.requests) > 3
    rehearsal.github.hide(rehearsal.github.comment(item, "maintainer", "overlooked"), 600)
    rehearsal.clock.sleep(300)
    for n in range(120):
        rehearsal.clock.sleep(2)
        rehearsal.github.comment(rehearsal.github.issue(REPO, "outsider"), "outsider", str(n))
    rehearsal.cycle()
    rehearsal.harness.wait(100)
    assert "overlooked" not in rehearsal.heard(item)
    rehearsal.harness.wait(900)
    assert rehearsal.heard(item).count("overlooked") == 1


def test_a_thread_of_exactly_one_page_is_seen_to_grow(rehearsal):
    item = rehearsal.github.issue(REPO, "maintainer", [LABEL])
    for n in range(100):
        rehearsal.github.comment(item, "outsider", str(n))
    rehearsal.github.fail("/issues/comments", 404, times=99)
    rehearsal.cycle()
    say(rehearsal, item, "the-loop start")
    assert rehearsal.sessions(item) == 1


@pytest.mark.parametrize("status", [404, 502])
def test_without_the_comment_lists_changed_items_are_read(rehearsal, status):
    item = started(rehearsal, kind="pull")
    rehearsal.github.fail(r"s/comments\?", status, times=99)
    rehearsal.github.review_comment(item, "maintainer", "inline")
    assert [say(rehearsal, item, f"note-{n}") for n in range(4)] == [1] * 4 and "inline" in rehearsal.heard(item)
    assert any("per_page=25" in request.path for request in rehearsal.github.requests) == (status == 502)


def test_a_renamed_repository_is_followed_under_either_name(rehearsal):
    item = started(rehearsal)
    say(rehearsal, item, "the-loop start again")
    rehearsal.github.rename(REPO, "octo/new")
    rehearsal.cycle(2)
    rehearsal.github.comment(item, "maintainer", "under the old name")
    rehearsal.cycle()
    rehearsal.configure({"repositories": ["octo/new"]})
    rehearsal.github.comment(item, "maintainer", "under the new name")
    rehearsal.cycle()
    prompts = [heard.prompt for heard in rehearsal.agent.heard.values()]
    assert len(prompts) == 4 and "old name" in prompts[2] and "new name" in prompts[3]
    assert {heard.turn.home for heard in rehearsal.agent.heard.values()} == {"octo/repo/1"}
    assert (len(rehearsal.events("poll.renamed")), len(rehearsal.events("control.command"))) == (1, 2)


def test_a_vanished_repository_is_named_once_and_ends_nothing_while_others_go_on():
    loop = Rehearsal({"repositories": [REPO, "octo/other"]})
    gone, other = started(loop), started(loop, "octo/other")
    loop.github.vanished.add(REPO)
    loop.harness.wait(1000)
    assert say(loop, other, "still heard") == 1
    assert {"does not exist" in event["detail"] for event in loop.events("poll.failed")} == {True}
    loop.github.vanished.clear()
    assert say(loop, gone, "back again") == 1 and loop.sessions(gone) == 1


@pytest.mark.parametrize("fate", ["deleted", "octo/other"])
def test_a_deleted_or_transferred_issue_ends_its_session(rehearsal, fate):
    item, neighbour = started(rehearsal), started(rehearsal)
    rehearsal.github.comment(rehearsal.github.issue("octo/other", "maintainer", [LABEL]), "maintainer", "elsewhere")
    rehearsal.github.remove(item, fate)
    rehearsal.harness.wait(1000)
    assert [rehearsal.entry(each).active for each in (item, neighbour)] == [False, True]
    assert "elsewhere" not in rehearsal.heard(item)


def test_a_revoked_token_loses_neither_a_comment_nor_a_reply(rehearsal):
    item = started(rehearsal)
    rehearsal.agent.behave = lambda turn: None
    say(rehearsal, item, "before")
    rehearsal.github.token = "a-new-token"
    rehearsal.agent.behave = lambda turn: result_of(turn, "answered")
    assert say(rehearsal, item, "during") == 0
    rehearsal.harness.wait(7200)
    assert ["token" in event["detail"] for event in rehearsal.events("poll.failed")] == [True]
    rehearsal.harness.restart()
    rehearsal.cycle()
    assert rehearsal.heard(item).count("during") == 1 and len(rehearsal.github.posted(item)) == 3


def test_the_token_follows_no_redirect_to_another_host(rehearsal):
    rehearsal.github.fail(".", 301, times=9, headers={"Location": "http://127.0.0.2:9/repos/octo/repo"})
    rehearsal.cycle()
    assert "another host" in rehearsal.events("poll.failed")[0]["detail"]


@pytest.mark.parametrize("jump", [-86400, 86400])
def test_a_clock_jump_neither_loses_a_comment_nor_lengthens_a_wait(rehearsal, jump):
    item = started(rehearsal)
    rehearsal.agent.behave = lambda turn: result_of(turn, "failed")
    say(rehearsal, item, "retried")
    rehearsal.agent.behave = lambda turn: result_of(turn, "answered")
    rehearsal.clock.start += jump
    rehearsal.github.clock_offset = -jump
    rehearsal.cycle(35)
    assert rehearsal.heard(item).count("retried") == 2 and say(rehearsal, item, "afterwards") == 1


def busiest_minute(requests):
    points = [(request.time, 1 if request.method == "GET" else 5) for request in requests]
    return max(sum(cost for then, cost in points if 0 <= then - at < 60) for at, _ in points)


def test_a_long_first_sight_keeps_to_the_limits_and_serves_a_live_session_first():
    loop = Rehearsal({"github.requestsPerMinute": 400, "repositories": [REPO]})
    live = started(loop)
    loop.github.rate_limit(5000)
    loop.github.reset_counts()
    populate(loop, 2300, "octo/big")
    loop.configure({"repositories": [REPO, "octo/big"]})
    for minute in range(12):
        loop.clock.sleep(60)
        assert say(loop, live, f"minute-{minute}.") == 1
    assert busiest_minute(loop.github.requests) <= 400
    assert 2000 <= loop.github.charged <= 2100 and loop.ledger.items.count_watched("octo/big") < 2300
    loop.clock.sleep(3600)
    for _ in range(3):
        loop.harness.wait(60)
    assert loop.ledger.items.count_watched("octo/big") == 2300


def test_loop_never_takes_more_than_half_of_the_hour_even_across_restarts(rehearsal):
    item = started(rehearsal)
    rehearsal.github.rate_limit(5000)
    rehearsal.cycle()
    rehearsal.harness.forge.budget.hour.spent = 2496
    rehearsal.github.reset_counts()
    for n in range(6):
        say(rehearsal, item, f"note-{n}")
        rehearsal.harness.restart()
    assert rehearsal.github.charged <= 5
    rehearsal.harness.wait(3700)
    assert [rehearsal.heard(item).count(f"note-{n}") for n in range(6)] == [1] * 6


def test_replies_go_before_reactions_a_second_apart_and_a_failed_reaction_harms_nothing():
    loop = Rehearsal({"routing.reactions.enabled": True})
    item = started(loop)
    loop.github.fail("reactions", 500, times=3)
    loop.github.reset_counts()
    for n in range(5):
        loop.github.comment(item, "maintainer", f"note-{n}")
    loop.cycle()
    writes = [request for request in loop.github.requests if request.method == "POST"]
    assert len(writes) == 11 and [request.path.endswith("/comments") for request in writes].index(True) < 4
    assert all(later.time - earlier.time >= 0.999 for earlier, later in pairwise(writes))
    assert not loop.events("action.failed") and len(loop.turns(item)) == 2


def test_a_long_reply_is_cut_to_fit(rehearsal):
    rehearsal.agent.behave = lambda turn: result_of(turn, "answered")._replace(reply="```\n" + "é" * 100_000)
    [reply] = rehearsal.github.posted(started(rehearsal))
    assert len(reply.body) == 65_536 and "cut to GitHub's limit" in reply.body


def test_turns_beyond_the_slots_queue_first_come_first_served():
    loop = Rehearsal({"routing.maxConcurrentDispatches": 2})
    loop.agent.behave = lambda turn: None
    for _ in range(4):
        started(loop)
    begun = lambda: [heard.turn.ref.number for heard in loop.agent.heard.values()]  # noqa: E731
    assert begun() == [1, 2]
    loop.agent.behave = lambda turn: result_of(turn, "answered") if turn.ref.number == 2 else None
    loop.cycle()
    assert begun() == [1, 2, 3]


def test_an_item_that_closes_before_its_first_read_is_not_started(rehearsal):
    item = rehearsal.github.issue(REPO, "maintainer", [LABEL])
    rehearsal.github.fail("/issues/1/comments", 502)
    say(rehearsal, item, "the-loop start")
    rehearsal.github.close(item, "maintainer")
    rehearsal.cycle(2)
    assert rehearsal.sessions(item) == 0


def test_inline_comments_follow_their_review_whatever_their_ids(rehearsal):
    pull = started(rehearsal, kind="pull")
    say(rehearsal, pull, "the-loop pause")
    review = rehearsal.github.review(pull, "maintainer", "the-loop resume")
    rehearsal.github.review_comment(pull, "maintainer", "inline", review=review).id = 7
    rehearsal.cycle()
    assert "inline" in rehearsal.heard(pull)


def test_a_webhook_gets_through_while_the_lists_are_out(rehearsal):
    item = started(rehearsal)
    rehearsal.github.fail("sort=updated", 502, times=999)
    rehearsal.deliver(*rehearsal.github.webhook(rehearsal.github.comment(item, "maintainer", "the-loop stop")))
    rehearsal.cycle()
    assert rehearsal.command(item) == "stop"


def test_writes_and_a_wrong_clock_are_remembered_by_the_next_process(rehearsal):
    rehearsal.github.clock = VirtualClock(rehearsal.clock.now() - 600)
    started(rehearsal)
    rehearsal.harness.restart()
    forge = rehearsal.harness.forge
    assert len(forge.budget.writes()) == 1 and abs(forge.client.server_now() - rehearsal.github.clock.now()) < 3


@pytest.fixture
def crowded():
    """200 repositories, of which the first ten have sessions."""
    loop = Rehearsal({"repositories": [f"octo/repo{n}" for n in range(200)]})
    items = [populate(loop, 1, repo)[0] for repo in loop.settings["repositories"]]
    for item in items[:10]:
        loop.github.comment(item, "maintainer", "the-loop start")
    run_for(loop, 200)
    return loop, items


def run_for(loop, seconds):
    """Cycles come when the poller says."""
    until = loop.clock.now() + seconds
    while loop.clock.now() < until:
        began = loop.clock.now()
        loop.harness.cycle()
        loop.clock.sleep(max(0, began + loop.harness.poller.interval - loop.clock.now()))


def test_among_many_repositories_requests_go_where_sessions_are_and_stay_within_half_the_limit(crowded):
    loop, items = crowded
    loop.github.reset_counts()
    began = loop.clock.now()
    run_for(loop, 600)
    lists = [each for each in loop.github.requests if "sort=updated" in each.path]

    def longest_gap(item, what):
        times = [each.time for each in lists if each.path.startswith(f"/repos/{item.repo}/{what}?")]
        return max((later - earlier for earlier, later in pairwise(times)), default=0) if times else 600

    assert len(lists) <= 400 / 60 * (loop.clock.now() - began + 1) and loop.github.charged == 0
    assert max(longest_gap(item, "issues") for item in items[:10]) <= 9
    assert max(longest_gap(item, "issues") for item in items[10:]) <= 57
    assert max(longest_gap(item, "issues/comments") for item in items) <= 600


def test_a_quick_look_hears_a_comment_and_a_later_look_one_that_left_its_item_unchanged(crowded):
    loop, items = crowded
    loop.github.comment(items[100], "maintainer", "the-loop start")
    quiet, unchanged = items[150], items[150].updated_at
    loop.github.comment(quiet, "maintainer", "the-loop start")
    quiet.updated_at = unchanged
    run_for(loop, 60)
    assert loop.sessions(items[100]) == 1
    run_for(loop, 540)
    assert loop.sessions(quiet) == 1


def old_threads(loop, count, comments=5):
    loop.github.clock_offset = -86400
    items = [(loop.github.issue if n % 2 else loop.github.pull)(REPO, "maintainer", [LABEL]) for n in range(count)]
    for item in items:
        for n in range(comments):
            loop.github.comment(item, "maintainer", f"old-{n}")
    loop.github.clock_offset = 0
    return items


def test_many_new_threads_are_read_through_the_repositorys_lists_and_no_sweep_pays_for_that(rehearsal):
    github, items = rehearsal.github, old_threads(rehearsal, 60)
    github.clock_offset = -86400
    github.review_comment(items[0], "maintainer", "old-inline")
    github.comment(items[0], "maintainer", "the-loop start")
    github.clock_offset = 0
    rehearsal.harness.wait(100)
    assert github.charged <= 30 + 15 and rehearsal.sessions(items[0]) == 1
    assert all(len(rehearsal.record(item)["poll"]["seenComments"]) >= 5 for item in items)
    assert say(rehearsal, items[0], "news") == 1 and "old-" not in rehearsal.heard(items[0])
    rehearsal.harness.wait(1000)
    github.reset_counts()
    rehearsal.harness.wait(2000)
    assert github.charged == 0


@pytest.mark.parametrize("trouble", ["fails", "hides one", "is too long"])
def test_a_thread_that_those_lists_do_not_give_whole_is_read_by_itself(rehearsal, trouble):
    github, items = rehearsal.github, old_threads(rehearsal, 30)
    if trouble == "fails":
        github.fail(r"/issues/comments\?.*page=2", 502)
    elif trouble == "hides one":
        listing, lost = github._listing, items[1].comments[0]
        github._listing = lambda *args: [row for row in listing(*args) if row is not lost]
    else:
        unwatched = github.issue(REPO, "outsider")
        for n in range(2000):
            github.comment(unwatched, "outsider", str(n))
    rehearsal.harness.wait(100)
    assert [len(rehearsal.record(item)["poll"]["seenComments"]) for item in items] == [5] * 30
    assert sum("/issues/comments?per_page" in each.path for each in github.requests) <= 2


def test_in_a_crowd_replies_go_before_announcements_and_each_post_goes_once():
    loop = Rehearsal({"routing.announce.enabled": True})
    items = populate(loop, 30)
    loop.harness.posting_waits = True
    for item in items:
        loop.github.comment(item, "maintainer", "the-loop start")
    loop.cycle(3)
    loop.harness.posting_waits = False
    loop.github.fail("POST .*/comments", 503)
    run_for(loop, 200)
    posts = sorted((post for item in items for post in loop.github.posted(item)), key=lambda post: post.id)
    assert [len(loop.github.posted(item)) for item in items] == [2] * 30 and loop.faults() == []
    assert sum("made a start" in post.body for post in posts[:30]) >= 29


def test_paging_ends_when_a_page_repeats(rehearsal):
    issue = rehearsal.github.issue(REPO, "maintainer", [LABEL])
    for number in range(100):
        rehearsal.github.comment(issue, "outsider", f"remark {number}")
    asked = []

    def ignore_paging(request):
        asked.append(request.url)
        assert len(asked) < 50
        request.url = re.sub(r"&page=\d+", "", request.url)

    rehearsal.around_request = ignore_paging
    rehearsal.cycle()
    assert len(rehearsal.record(issue)["poll"]["seenComments"]) == 100
    assert [url.rpartition("&")[2] for url in asked if "&page=" in url] == ["page=2"]
