"""Policies and settings for one repository, through the daemon and the GitHub adapter."""

import json

import pytest

from tests.support.coder import BRANCH, REF, START, pulls, said
from tests.support.driver import LABEL, REPO, wait
from tests.support.editing import edit
from tests.support.remote import git

pytestmark = pytest.mark.slow


@pytest.fixture
def say(github, bot):
    def comment(item, text, by="maintainer"):
        github.comment(item, by, text)
        return bot.once()

    return comment


def review_once_with(coder, script):
    reviewer = {"command": ["/bin/sh", "-c", script]}
    coder.configure(use=["second-opinion"], agents={"reviewer": reviewer}, polling={"maxRetries": 1})


def test_the_mention_is_the_tokens_login_unless_that_is_a_persons(github, bot, issue, say):
    bot.configure(use=["mention-only"])
    refused = say(issue, "@helper add a test")
    assert refused.returncode == 2 and "routing.mention is required" in refused.output
    assert "routing.mention is required" in bot.cli("doctor").stdout
    github.login = "helper"
    say(issue, "Lunch first? Not `@helper`, @helper-two or me@helper.org.")
    assert bot.spawns(issue) == 1 and "add a test" in bot.heard(issue) and "Lunch" not in bot.heard(issue)
    bot.once()
    github.reset_counts()
    bot.once()
    assert github.charged == 0


def test_an_assignment_starts_an_unlabelled_item_but_not_one_that_was_stopped_since(github, bot, issue, say):
    github.login = "helper"
    github.clock_offset = -5
    github.assign(issue, "helper", "maintainer")
    github.clock_offset = 0
    say(issue, "the-loop stop")
    bot.configure(use=["assign-to-start"])
    ours, theirs = github.issue(REPO, "outsider"), github.issue(REPO, "outsider")
    github.assign(ours, "helper", "maintainer")
    github.assign(theirs, "helper", "outsider")
    say(issue, "Only a remark.")
    assert [bot.spawns(item) for item in (issue, ours, theirs)] == [0, 1, 0]


def test_an_assignment_that_was_taken_back_is_no_word_for_anothers(github, bot):
    github.login, issue = "helper", github.issue(REPO, "outsider")
    bot.configure(use=["assign-to-start"])
    github.assign(issue, "helper", "maintainer")
    github.unassign(issue, "helper", "maintainer")
    bot.once()
    github.assign(issue, "helper", "outsider")
    assert bot.once().returncode == 0 and bot.record(issue) and bot.spawns(issue) == 0


def test_plan_first_publishes_nothing_before_the_approval(github, remote, coder, issue):
    coder.configure(use=["plan-first"])
    coder.work(issue, "echo one > a.txt; echo 'The plan.'", START)
    assert said(github, issue) == ["The plan."] and BRANCH not in remote.branches()
    coder.work(issue, "echo two > b.txt", "the-loop approve")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt", "b.txt"]


def test_another_agent_reviews_a_change_before_it_is_pushed(github, remote, coder, issue):
    script = (
        "if grep -q good a.txt; then echo 'VERDICT: approve'; else echo 'Make it good.'; echo 'VERDICT: changes'; fi"
    )
    coder.configure(use=["second-opinion"], agents={"reviewer": {"command": ["/bin/sh", "-c", script]}})
    coder.work(issue, "case $prompt in *'Make it good'*) echo good;; *) echo bad;; esac > a.txt", START)
    assert said(github, issue) == ["Make it good.\nVERDICT: changes", "VERDICT: approve"]
    assert remote.files(BRANCH)["a.txt"] == "good" and "bad" not in git(remote.bare, "log", "-p", BRANCH)
    coder.work(issue, "echo Nothing to change.")
    assert said(github, issue)[2:] == ["Nothing to change."]


def try_turn(coder, issue, script):
    coder.task(script)
    coder.github.comment(issue, "maintainer", "go on")
    coder.once()


def test_what_a_failed_turn_left_is_reviewed_though_a_person_has_pushed_since(github, remote, coder, issue):
    review_once_with(coder, "echo Reviewed *.txt")
    coder.work(issue, "echo one > a.txt", START)
    try_turn(coder, issue, "echo x > left.txt; exit 1")
    remote.commit(BRANCH, {"theirs.txt": "x"})
    try_turn(coder, issue, "")
    assert said(github, issue)[-1] == "Reviewed a.txt left.txt theirs.txt" and "left.txt" in remote.files(BRANCH)


def test_a_push_that_is_owed_carries_no_unreviewed_work(github, remote, coder, issue):
    review_once_with(coder, "[ ! -e later.txt ] && echo Fine")
    coder.work(issue, "echo one > a.txt", START)
    hook = remote.refuse_pushes("not now")
    coder.work(issue, "echo two > b.txt")
    coder.once()
    hook.unlink()
    try_turn(coder, issue, "echo x > later.txt; exit 1")
    remote.commit(BRANCH, {"theirs.txt": "x"})
    try_turn(coder, issue, "")
    assert coder.named("work.kept") and "could not be reviewed" in "".join(said(github, issue))
    coder.cli("retry", REF)
    assert "later.txt" not in remote.files(BRANCH)
    try_turn(coder, issue, "mv later.txt c.txt")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt", "b.txt", "c.txt", "theirs.txt"]


def test_a_resolved_conflict_is_not_pushed_before_its_review(github, remote, coder, issue):
    review_once_with(coder, "! grep -q both a.txt && echo Fine")
    coder.work(issue, "echo one > a.txt", START)
    try_turn(coder, issue, "echo mine > a.txt; exit 1")
    remote.commit(BRANCH, {"a.txt": "theirs"})
    try_turn(coder, issue, "echo both > a.txt")
    assert "could not be reviewed" in "".join(said(github, issue))
    (standing,) = [
        json.loads(path.read_text()) for path in coder.workdir.rglob("*.json") if "settled" in path.read_text()
    ]
    assert standing["saved"] == standing["settled"]
    try_turn(coder, issue, "echo mine, theirs > a.txt")
    assert remote.files(BRANCH)["a.txt"] == "mine, theirs"


def test_a_change_to_a_linked_pull_request_is_reviewed_and_published_there(github, remote, coder, issue):
    coder.configure(use=["second-opinion"], agents={"reviewer": {"command": ["/bin/sh", "-c", "echo Reviewed *.txt"]}})
    coder.work(issue, "", START)
    remote.commit("topic", {"theirs.txt": "x"})
    coder.work(github.pull(REPO, "maintainer", [LABEL], body="Fixes #1"), "echo x > fix.txt")
    assert said(github, issue) == ["Reviewed fix.txt theirs.txt"] and "fix.txt" in remote.files("topic")


def test_a_persons_push_ends_the_turn_and_loops_own_does_not(github, remote, coder, issue):
    coder.configure(use=["push-interrupts"], polling={"intervalSeconds": 0.2})
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "echo two > b.txt")
    [pull] = pulls(github)
    coder.task("until [ -e theirs.txt ]; do sleep 0.1; done; echo 'Seen it.'")
    github.comment(issue, "maintainer", "Go on.")
    coder.start()
    wait(lambda: len(coder.told()) == 3, "the turn")
    github.push(pull, head=git(remote.bare, "rev-parse", BRANCH))
    github.comment(pull, "outsider", "This is read after that push.")
    wait(lambda: len(coder.record(pull)["poll"]["seenComments"]) == 1, "the read")
    assert len(coder.told()) == 3
    remote.commit(BRANCH, {"theirs.txt": "x"})
    github.push(pull, head=git(remote.bare, "rev-parse", BRANCH))
    wait(lambda: said(github, issue) == ["Seen it."], "the answer")
    assert len(coder.told()) == 4 and "Go on." in coder.told()[-1] and "a person pushed" in coder.told()[-1]


def test_each_activity_comes_once_with_who_did_it_and_its_fields(github, bot, say):
    tests = {
        "labeled": {"comment.label": {"const": "urgent"}},
        "unlabeled": {"comment.label": {"const": "urgent"}},
        "assigned": {"comment.assignee": {"const": "ann"}, "item.assignees": {"contains": {"const": "ann"}}},
        "unassigned": {"comment.assignee": {"const": "ann"}},
        "commentEdited": {"comment.mentions": {"contains": {"const": "ann"}}},
        "reviewed": {"comment.verdict": {"const": "approved"}},
        "pushed": {"comment.kind": {"const": "push"}},
        "pullMerged": {"comment.kind": {"const": "merge"}},
    }
    facts = {event: test | {"comment.author": {"const": "colleague"}} for event, test in tests.items()}
    noting = {f"item.{event}": [{"when": event, "do": {"note": event}}] for event in tests}
    edit(bot.workdir, "mine.yaml", "", json.dumps({"facts": facts, "extend": noting}))
    pull = github.pull(REPO, "maintainer", [LABEL])
    remark = github.comment(pull, "colleague", "A remark.")
    bot.once()
    for act in (
        lambda: (github.label(pull, "Urgent", "colleague"), github.label(pull, "other", "colleague")),
        lambda: (github.unlabel(pull, "Urgent", "colleague"), github.assign(pull, "Ann", "colleague")),
        lambda: (github.unassign(pull, "Ann", "colleague"), github.edit(remark, "For @Ann.")),
        lambda: (github.review(pull, "colleague", "", "APPROVED"), github.review(pull, "outsider", "", "APPROVED")),
        lambda: github.push(pull, "colleague"),
        lambda: github.close(pull, "colleague", merged=True),
        lambda: None,
    ):
        act()
        assert bot.once().returncode == 0
    assert sorted(event["detail"] for event in bot.named("machine.note")) == sorted(tests)


def test_with_no_rule_for_an_activity_none_is_read(github, bot, start):
    pull = start(bot, github.pull(REPO, "maintainer", [LABEL]))
    github.label(pull, "urgent", "maintainer")
    github.push(pull)
    bot.once()
    assert not [request for request in github.requests if "/events" in request.path or "/activity" in request.path]


def test_each_repository_has_its_own_people_agent_set_up_and_policies(github, bot, issue, say):
    own = {
        "name": "octo/two",
        "use": ["mention-only"],
        "agent": {"command": ["/bin/sh", "-c", "echo the other agent; cat made"]},
        "workspace": {"setup": ["sh", "-c", "echo $LOOP_WORK_ITEM > made"]},
        "routing": {"authorizedUsers": ["colleague"], "mention": "@helper", "autoExecuteLabel": "agent"},
    }
    bot.configure(repositories=[REPO, own])
    other = github.issue("octo/two", "maintainer", ["agent"])
    say(other, START)
    say(issue, START, by="colleague")
    assert not github.posted(other) and bot.spawns(issue) == 0
    say(other, START, by="colleague")
    say(other, "Lunch first?", by="colleague")
    assert said(github, other) == ["the other agent\ngithub:octo/two#1"]
    assert "policies/mention-only.yaml" in bot.cli("why", "octo/two#1").stdout
    say(issue, START)
    say(issue, "No mention here.")
    assert "No mention here." in bot.heard(issue)


def test_a_policy_can_be_switched_off_in_one_repository_while_records_use_it(github, bot, issue, say):
    other = github.issue("octo/two", "maintainer", [LABEL])
    bot.configure(use=["plan-first"], repositories=[REPO, "octo/two"])
    for item in (issue, other):
        say(item, START)
    bot.configure(repositories=[REPO, {"name": "octo/two", "use": []}])
    assert say(other, "Go on.").returncode == 0 and "Change no files" not in bot.prompts(other)[-1]
    say(issue, "the-loop approve")
    assert "has approved your plan" in bot.prompts(issue)[-1]


def test_a_repository_may_have_fewer_turns_at_once(github, make_bot):
    bot = make_bot()
    bot.configure(repositories=[{"name": REPO, "routing": {"maxConcurrentDispatches": 1}}, "octo/two"])
    items = [github.issue(repo, "maintainer", [LABEL]) for repo in (REPO, REPO, "octo/two", "octo/two")]
    for item in items:
        github.comment(item, "maintainer", START)
    bot.hold_agent()
    bot.start()
    wait(lambda: bot.spawns(items[2]) and bot.spawns(items[3]) and len(bot.named("session.spawned")) == 4, "turns")
    wait(lambda: bot.spawns(items[0]) or bot.spawns(items[1]), "a turn")
    assert bot.spawns(items[0]) + bot.spawns(items[1]) == 1
    bot.release_agent()
    wait(lambda: all(map(bot.spawns, items)), "the last turn")


def test_a_run_converts_released_copies_by_itself(released, bot, issue, start):
    (bot.workdir / "machines").mkdir()
    copy = (released / "machines/prompts.yaml").read_text().replace("You are the coding agent", "You are our agent")
    (bot.workdir / "machines/prompts.yaml").write_text(copy)
    start(bot, issue)
    assert "You are our agent" in bot.heard(issue) and (bot.workdir / "machines/prompts-edit.yaml").exists()
    assert (bot.workdir / "machines/originals/prompts.yaml").read_text() == copy
