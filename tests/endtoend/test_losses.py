"""Replies are not lost or repeated, and nobody is obeyed who should not be."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.coder import REF, START, problems, pulls, said
from tests.support.driver import LABEL, REPO, wait


def say(github, bot, item, text):
    comment = github.comment(item, "maintainer", text)
    bot.once()
    return comment


def queue_behind_a_turn(github, bot, item, by, text):
    bot.hold_agent()
    bot.start()
    github.comment(item, "maintainer", "a long task")
    wait(lambda: "a long task" in bot.heard(item), "the turn")
    github.comment(item, by, text)
    wait(lambda: queue(bot) == 2, "the comment to queue")


def queue(bot):
    return json.loads(bot.cli("status", "--json").stdout)["items"][0]["queue"]


@pytest.fixture
def bot(make_bot):
    made = make_bot(authorized=["maintainer", "leaver"])
    (made.workdir / "reply").write_text("the answer")
    return made


@pytest.mark.parametrize("command", ["retry", "dismiss"])
def test_a_refused_reply_fails_the_status_until_it_is_retried_or_dismissed(github, bot, issue, command):
    github.fail(r"POST .*/issues/1/comments", 403, body={"message": "The issue is locked."})
    say(github, bot, issue, START)
    bot.once()
    assert said(github, issue) == [] and "a reply was refused" in problems(bot)[0]
    assert "The issue is locked" in bot.cli("why", REF).stdout
    bot.cli(command, REF)
    bot.once()
    assert said(github, issue) == (["the answer"] if command == "retry" else []) and not problems(bot)


def test_a_refused_token_rests_and_a_renewed_one_is_found_in_the_env_file(github, make_bot, issue):
    bot = make_bot(interval=0.1)
    (bot.workdir / "reply").write_text("it was renewed-token-value")
    bot.start()
    wait(lambda: bot.named("poll.cycle"), "the daemon")
    github.token = "renewed-token-value"
    github.comment(issue, "maintainer", START)
    wait(lambda: bot.named("poll.failed"), "the refusal")
    cycles = len(bot.named("poll.cycle"))
    wait(lambda: len(bot.named("poll.cycle")) > cycles + 20, "more cycles")
    assert sum(request.status == 401 for request in github.requests) <= 3
    (bot.workdir / "env").write_text('PATH=/bin\r\nexport GITHUB_TOKEN="renewed-token-value"\r\n')
    wait(lambda: github.posted(issue), "the reply")
    assert said(github, issue) == ["it was [secret removed]"]


def test_taking_away_a_person_withdraws_their_queued_comment(github, bot, issue):
    say(github, bot, issue, START)
    queue_behind_a_turn(github, bot, issue, "leaver", "a parting wish")
    bot.configure(routing={"authorizedUsers": ["maintainer"]})
    wait(lambda: queue(bot) == 1, "the withdrawal")
    bot.release_agent()
    github.comment(issue, "maintainer", "later")
    wait(lambda: "later" in bot.heard(issue), "the next turn")
    assert "a parting wish" not in bot.heard(issue)


def test_taking_away_a_repository_ends_its_turns(github, make_bot):
    bot, item = make_bot(repos=[REPO, "octo/two"]), github.issue("octo/two", "maintainer", [LABEL])
    say(github, bot, item, START)
    queue_behind_a_turn(github, bot, item, "maintainer", "one more")
    bot.configure(repositories=[REPO])
    wait(lambda: not Path("/proc", (bot.workdir / "pid").read_text().strip()).exists(), "the turn to end")
    assert queue(bot) == 0 and "one more" not in bot.heard(item)


def test_a_repositorys_new_name_is_no_removal(github, bot, issue):
    say(github, bot, issue, START)
    github.rename(REPO, "octo/renamed")
    bot.configure(repositories=["octo/renamed"])
    bot.once()
    say(github, bot, issue, "go on")
    assert not bot.named("session.closed") and said(github, issue) == ["the answer"] * 2


def test_a_deleted_state_root_replays_nothing_and_the_item_is_still_started(github, bot, issue):
    for text in (START, "first", "the-loop pause", "the-loop resume", "second"):
        say(github, bot, issue, text)
    shutil.rmtree(bot.workdir / ".loop")
    bot.once()
    assert len(bot.prompts(issue)) == len(said(github, issue)) == 3
    say(github, bot, issue, "third")
    assert bot.heard(issue).count("\nthird\n") == 1


@pytest.mark.parametrize("taken", ["before the start", "at rest", "with a turn and a queue"])
def test_an_old_backup_repeats_nothing_that_was_answered(github, bot, issue, taken):
    root, backup = bot.workdir / ".loop", bot.workdir / "backup"
    bot.once()
    if taken != "before the start":
        say(github, bot, issue, START)
    if taken == "with a turn and a queue":
        queue_behind_a_turn(github, bot, issue, "maintainer", "queued")
        bot.stop()
    shutil.copytree(root, backup, symlinks=True)
    bot.release_agent()
    for text in (START, "first", "the-loop pause", "refused", "the-loop resume", "second"):
        say(github, bot, issue, text)
    prompts, posts = bot.prompts(issue), said(github, issue)
    shutil.rmtree(root)
    backup.rename(root)
    github.fail(".", 503, times=99)
    bot.once()
    github.clear_faults()
    bot.once()
    assert (bot.prompts(issue), said(github, issue)) == (prompts, posts)
    say(github, bot, issue, "third")
    assert bot.heard(issue).count("\nthird\n") == 1


def test_export_then_import_keeps_a_pull_requests_link(github, make_coder, issue):
    old, new = make_coder(), make_coder()
    old.work(issue, "echo one > a.txt", START)
    [pull] = pulls(github)
    old.work(pull, "", "answered before")
    old.cli("export", str(old.workdir / "out"))
    new.cli("import", str(old.workdir / "out"))
    new.work(pull, "echo two >> a.txt", "after the move")
    assert new.record(pull)["linkedTo"] == f"github:{REF}" and len(pulls(github)) == 1
    assert "after the move" in new.told()[-1] and "answered before" not in "".join(new.told())


def test_after_a_deleted_state_root_loops_pull_request_is_heard_again(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt; echo Done.", START)
    [pull] = pulls(github)
    coder.work(pull, "echo Done.", "answered before")
    shutil.rmtree(coder.root)
    coder.work(pull, "echo two > a.txt", "after the loss")
    assert remote.files(pull.branch)["a.txt"] == "two" and "".join(coder.told()).count("answered before") == 1
