"""The agent's checkout is an ordinary one."""

import os
import shutil
import socket
import time

import pytest

from tests.support.coder import BRANCH, START, pulls, said
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.slow


def test_each_turn_has_the_remotes_branches_and_tags_and_can_fetch_without_a_token(github, remote, coder, issue):
    with remote.served(github.token) as github.clone_url:
        remote.commit("old", {"old.txt": "x"})
        coder.work(issue, "echo one > a.txt", START)
        remote.commit("main", {"later.txt": "x"})
        remote.commit("release/2", {"two.txt": "x"})
        git(remote.bare, "branch", "-D", "old")
        git(remote.bare, "tag", "-am", "release", "v1.2", "main")
        look = "git describe origin/HEAD; git branch -r --format='%(refname:lstrip=3)' | xargs"
        coder.work(issue, f"{look}; git fetch -q origin; git pull -q --no-rebase origin main")
    assert said(github, issue) == [f"v1.2\nHEAD item {BRANCH} main release/2"]
    assert "later.txt" in remote.files(BRANCH)


def test_a_branch_with_no_work_yet_follows_its_base(github, remote, coder, issue):
    coder.work(issue, "", START)
    remote.commit("main", {"later.txt": "news"})
    coder.work(issue, "cat later.txt")
    assert said(github, issue) == ["news"] and remote.branches() == ["main"]


def test_the_agent_cannot_push_to_what_it_fetches_from(github, coder, issue):
    coder.work(issue, "git push -q origin HEAD:refs/heads/sneaked 2>/dev/null || echo refused", START)
    assert said(github, issue) == ["refused"]


def test_a_pull_request_has_its_real_base(github, remote, coder):
    remote.commit("stable", {"README.md": "stable\n"})
    git(remote.bare, "branch", "topic", "stable")
    remote.commit("main", {"README.md": "main\n"})
    pull = github.pull(REPO, "maintainer", [LABEL])
    pull.base = "stable"
    coder.work(pull, "echo fix > a.txt", START)
    assert len(coder.told()) == 1 and "merge into origin/stable" in coder.told()[0]
    assert remote.files("topic") == {"README.md": "stable", "a.txt": "fix"}


def test_a_renamed_default_branch_is_followed(github, remote, coder, issue):
    coder.work(issue, "", START)
    git(remote.bare, "branch", "-m", "main", "trunk")
    github.default_branch = "trunk"
    coder.work(issue, "echo one > a.txt")
    assert [pull.base for pull in pulls(github)] == ["trunk"]


def test_an_empty_repository_is_named_on_the_thread(github, remote, coder, issue):
    git(remote.bare, "update-ref", "-d", "refs/heads/main")
    coder.configure(polling={"maxRetries": 1})
    github.comment(issue, "maintainer", START)
    coder.once()
    assert "the repository is empty" in said(github, issue)[0]


def test_a_branch_called_loop_is_not_in_the_way(github, remote, coder, issue):
    remote.commit("loop", {"theirs.txt": "x"})
    coder.work(issue, "echo one > a.txt", START)
    [pull] = pulls(github)
    coder.work(pull, "echo two >> a.txt")
    assert pull.branch == "loop-issue-1" and remote.files(pull.branch)["a.txt"] == "one\ntwo"


@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
def test_a_global_rewrite_to_ssh_is_passed_over(github, remote, coder, issue, rule):
    with remote.served(github.token) as github.clone_url:
        coder.git_config(f'[url "git@nowhere.invalid:"]\n{rule} = {github.clone_url.removesuffix("remote.git")}\n')
        coder.git_config("[core]\nsshCommand = false\n")
        coder.work(issue, "echo one > a.txt", START)
    assert remote.files(BRANCH)["a.txt"] == "one"


def test_locks_that_a_killed_git_left_stop_nothing(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt", START)
    for repository in [*coder.root.glob("*/octo/repo.git"), coder.root / "repositories/octo/repo/1.git"]:
        for ref in [*git(repository, "for-each-ref", "--format=%(refname)").split(), "packed-refs", "config", "HEAD"]:
            (repository / ref).parent.mkdir(parents=True, exist_ok=True)
            (repository / f"{ref}.lock").touch()
    (coder.root / "repositories/octo/repo/1.git/worktrees/1/index.lock").touch()
    remote.commit("main", {"later.txt": "x"})
    coder.work(issue, "git merge -q origin/main; echo two > a.txt")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "two", "later.txt": "x"}


def test_a_hung_git_host_delays_no_other_repository(github, remote, make_coder, issue):
    coder = make_coder(repos=[REPO, "octo/hung"])
    coder.configure(routing={"maxConcurrentDispatches": 1})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        github.clone_urls["octo/hung"] = f"http://127.0.0.1:{silent.getsockname()[1]}/hung.git"
        for _ in range(6):
            github.comment(github.issue("octo/hung", "maintainer", [LABEL]), "maintainer", START)
        coder.start()
        silent.settimeout(20)
        with silent.accept()[0]:
            github.comment(issue, "maintainer", START)
            wait(coder.told, "the other repository's turn")
            coder.kill()
    assert f"{REPO}#1" in coder.told()[0]


@pytest.mark.parametrize(
    "install",
    [
        'hooks=$(git rev-parse --git-path hooks); cp "$1" "$hooks/pre-commit"; cp "$1" "$hooks/pre-push"',
        'mkdir .husky; echo "*" > .husky/.gitignore; cp "$1" .husky/pre-commit; git config core.hooksPath .husky',
    ],
)
def test_the_set_ups_hooks_run_for_the_agents_commits_alone(remote, coder, issue, install):
    hook, runs = coder.workdir / "hook", coder.workdir / "runs"
    hook.write_text(f'#!/bin/sh\necho "$LOOP_TURN token=$LOOP_GIT_TOKEN$GITHUB_TOKEN" >> {runs}\n')
    hook.chmod(0o755)
    coder.configure(workspace={"setup": ["sh", "-ec", install, "sh", str(hook)]})
    coder.work(issue, "echo one > a.txt; commit; echo left > b.txt", START)
    coder.work(issue, "echo two > a.txt; commit; echo left > c.txt")
    assert runs.read_text() == "first token=\nnext token=\n" and "c.txt" in remote.files(BRANCH)


@pytest.mark.parametrize("commits", ["", "commit"])
def test_the_set_ups_edits_stay_in_the_workspace_until_the_agent_builds_on_them(remote, coder, issue, commits):
    remote.commit("main", {"deps.lock": "a\n", "local.conf": "x\n", "long.txt": "\n".join("abcdefghij") + "\n"})
    coder.configure(workspace={"setup": ["sh", "-ec", "echo b >> deps.lock; rm local.conf; sed -i s/a/A/ long.txt"]})
    coder.work(issue, f"sed -i s/j/J/ long.txt; {commits}", START)
    files = remote.files(BRANCH)
    assert (files["deps.lock"], files["local.conf"], "".join(files["long.txt"].split())) == ("a", "x", "abcdefghiJ")
    remote.commit(BRANCH, {"theirs.txt": "t"})
    coder.work(issue, "test -e theirs.txt; test ! -e local.conf; grep -q A long.txt; echo c >> deps.lock")
    assert remote.files(BRANCH) == files | {"theirs.txt": "t", "deps.lock": "a\nb\nc"}


def test_a_set_ups_edit_that_somebody_pushes_is_not_undone(remote, coder, issue):
    coder.configure(workspace={"setup": ["sh", "-ec", "echo built > README.md"]})
    coder.work(issue, "echo one > a.txt", START)
    remote.commit(BRANCH, {"README.md": "built\n"})
    coder.work(issue, "echo two > a.txt")
    assert remote.files(BRANCH) == {"README.md": "built", "a.txt": "two"}


def test_a_set_ups_edit_that_the_agent_merges_from_main_is_not_undone(remote, coder, issue):
    coder.configure(workspace={"setup": ["sh", "-ec", "echo built > README.md"]})
    coder.work(issue, "echo one > a.txt", START)
    remote.commit("main", {"README.md": "built\n"})
    coder.work(issue, "git checkout README.md; git merge -q --no-edit origin/main")
    assert remote.files(BRANCH) == {"README.md": "built", "a.txt": "one"}


def test_a_set_up_that_outlives_a_killed_daemon_is_waited_for(github, coder, issue):
    log = coder.workdir / "set-ups"
    coder.configure(workspace={"setup": ["sh", "-c", f"echo begins >> {log}; sleep 3; echo ends >> {log}"]})
    github.comment(issue, "maintainer", START)
    coder.start()
    wait(log.exists, "the set-up")
    coder.kill()
    coder.once()
    assert log.read_text().split() == ["begins", "ends"] * 2 and len(coder.told()) == 1


def test_a_failed_set_up_leaves_no_copies_and_the_next_begins_clean(github, coder, issue):
    script = f"test ! -e debris; touch debris; test -e {coder.workdir}/mended"
    coder.configure(workspace={"setup": ["sh", "-ec", script]})
    github.comment(issue, "maintainer", START)
    for _ in range(3):
        coder.once()
    assert "set-up command failed" in said(github, issue)[0] and len(list(coder.root.rglob("debris"))) == 1
    (coder.workdir / "mended").touch()
    coder.cli("retry")
    assert len(coder.told()) == 1 and len(list(coder.root.rglob("README.md"))) == 1


@pytest.mark.parametrize("deleted", ["workspaces", "workspaces and repositories", "mirrors"])
def test_work_outlives_a_deleted_folder(github, remote, coder, issue, deleted):
    hook = remote.refuse_pushes("no")
    coder.work(issue, "echo one > a.txt; commit", START)
    for name in deleted.split(" and "):
        shutil.rmtree(coder.root / name)
    hook.unlink()
    coder.work(issue, "echo two >> a.txt")
    assert remote.files(BRANCH)["a.txt"] == "one\ntwo"


@pytest.mark.parametrize("then", ["go on", "the-loop cleanup"])
def test_commits_that_were_never_saved_outlive_a_deleted_worktree(remote, coder, issue, then):
    coder.work(issue, "", START)
    coder.as_person(coder.workspace, "echo mine > a.txt; git add a.txt; git commit -qm mine")
    shutil.rmtree(coder.workspace)
    coder.work(issue, "", then)
    coder.work(issue, "", f"{START} again")
    assert remote.files(BRANCH)["a.txt"] == "mine"


def test_what_cleanup_removes_stays_in_the_trash_for_30_days(remote, coder, issue):
    remote.commit("main", {".gitignore": "results/\n"})
    coder.work(issue, "mkdir results; echo mine > results/notes.md; head -c 6000000 /dev/zero > results/run", START)
    coder.work(issue, "", "the-loop cleanup")
    [shelf] = coder.root.glob("trash/octo/repo/1/*")
    assert not coder.workspace.exists() and (shelf / "workspace/results/notes.md").read_text() == "mine\n"
    for days, is_there in ((29, True), (31, False)):
        os.utime(shelf, (time.time() - days * 86400,) * 2)
        coder.sql("DELETE FROM meta WHERE key = 'pruned'")
        coder.once()
        assert shelf.exists() == is_there


def test_the_doctor_fails_on_a_remote_that_git_cannot_reach(github, remote, coder, issue):
    with remote.served(github.token) as github.clone_url:
        assert coder.cli("doctor").returncode == 0
    with remote.served("another token") as github.clone_url:
        result = coder.cli("doctor")
    assert result.returncode == 1 and "git ls-remote failed" in result.stdout and not coder.root.exists()


def test_a_deleted_tag_goes_and_a_global_prune_takes_no_kept_work(github, remote, coder, issue):
    coder.git_config("[fetch]\nprune = true\n")
    git(remote.bare, "tag", "v1", "main")
    coder.work(issue, "git branch experiment", START)
    git(remote.bare, "tag", "-d", "v1")
    coder.work(issue, "echo tags: $(git tag)")
    for text in ("the-loop cleanup", START, "the-loop cleanup"):
        coder.work(issue, "", text)
    assert said(github, issue) == ["tags:"] and "experiment" in git(coder.root / "clones/octo/repo.git", "for-each-ref")


def test_a_strict_global_rule_on_line_endings_stops_nothing(remote, coder, issue):
    coder.git_config("[core]\nautocrlf = input\nsafecrlf = true\n")
    coder.work(issue, "printf 'one\\r\\n' > a.bat", START)
    assert "a.bat" in remote.files(BRANCH)


def test_a_persons_push_outlives_deleted_folders(remote, coder, issue):
    coder.work(issue, "echo one > a.txt", START)
    remote.commit(BRANCH, {"theirs.txt": "x"})
    coder.work(issue, "")
    for name in ("workspaces", "repositories"):
        shutil.rmtree(coder.root / name)
    coder.work(issue, "echo two > a.txt")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "two", "theirs.txt": "x"}


@pytest.mark.parametrize("folder", ["--git-dir", "--git-common-dir"])
def test_an_agent_that_removes_its_git_data_gets_no_second_set_up(remote, coder, issue, folder):
    coder.configure(workspace={"setup": ["sh", "-c", f"echo ran >> {coder.workdir}/set-ups"]})
    coder.work(issue, f"echo one > a.txt; commit; echo left > b.txt; rm -r $(git rev-parse {folder})", START)
    coder.work(issue, "git status --short")
    assert (coder.workdir / "set-ups").read_text() == "ran\n"
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "one", "b.txt": "left"}
