"""The whole job, with each real agent, on a repository with tags, a submodule and LFS."""

import os

import pytest

from tests.support.coder import BRANCH, START, problems, pulls
from tests.support.remote import git

pytestmark = pytest.mark.outside


def test_an_issue_goes_through_a_conflict_to_a_pull_request_that_merges(
    github, agent_bot, model, remote, issue, say, tmp_path
):
    remote.add_submodule(tmp_path / "library", "lib")
    remote.track_with_lfs(agent_bot)
    agent_bot.as_person(
        remote.clone, "echo pixels > logo.bin; git add -A; git commit -qm logo; git push -q origin main"
    )
    git(remote.bare, "tag", "-am", "release", "v1.2", "main")
    with remote.served(github.token) as github.clone_url:
        model.turn("(git describe; cat lib/README.md logo.bin) > found.txt; echo ours > README.md; echo new > new.bin")
        say(START)
        remote.commit("main", {"README.md": "theirs\n", "later.bin": "later\n"})
        model.turn("git show origin/main:README.md > seen.txt")
        model.turn("grep -q '^<<<<<<<' README.md && echo both > README.md; cat later.bin >> seen.txt")
        say("Please bring it up to date.")
    files = remote.files(BRANCH)
    assert (files["found.txt"], files["seen.txt"], files["README.md"]) == (
        "v1.2\nhello\npixels",
        "theirs\nlater",
        "both",
    )
    assert sorted(files) == sorted([*remote.files("main"), "found.txt", "new.bin", "seen.txt"])
    assert "new\n" in remote.lfs_contents() and remote.merges_cleanly(BRANCH)
    assert [pull.branch for pull in pulls(github)] == [BRANCH] and not problems(agent_bot)


def test_a_persons_pull_request_is_worked_on_in_the_same_conversation(github, agent_bot, model, remote, issue, say):
    say(START)
    say("note-1")
    remote.commit("topic", {"theirs.txt": "teh\n"})
    pull = github.pull(issue.repo, "maintainer", issue.labels, body="Fixes #1")
    github.comment(pull, "maintainer", "note-2")
    model.turn("echo the > theirs.txt")
    agent_bot.once(120)
    model.turn("ls > listing.txt")
    say("note-3")
    assert remote.files("topic")["theirs.txt"] == "the" and "theirs" not in remote.files(BRANCH)["listing.txt"]
    assert model.notes() == ["note-1", "note-2", "note-3"]


def test_a_git_that_defaults_to_reftable_works(packages, remote, coder, issue):
    newer = packages.parent / "git/bin"
    if not newer.exists():
        pytest.skip("a git with reftable is installed only where there is micromamba")
    coder.env["PATH"] = f"{newer}{os.pathsep}{coder.env['PATH']}"
    coder.git_config("[init]\ndefaultRefFormat = reftable\n")
    coder.work(issue, "git init -q ../probe; test -d ../probe/.git/reftable; echo ours > README.md; commit", START)
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "", repair="echo both > README.md")
    coder.work(issue, "", "the-loop cleanup")
    assert remote.files(BRANCH) == {"README.md": "both"} and not coder.named("action.failed")
