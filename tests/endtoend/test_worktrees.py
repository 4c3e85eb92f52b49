"""Real git and a local remote. The agent runs whatever shell script the test last gave it."""

import pytest

from tests.support.coder import BRANCH, pulls
from tests.support.driver import LABEL, REPO
from tests.support.editing import edit
from tests.support.remote import git

pytestmark = pytest.mark.slow


@pytest.fixture
def bot(coder):
    return coder


@pytest.fixture
def work(coder):
    return coder.work


def posted(github, item):
    return "\n".join(comment.body for comment in github.posted(item))


def test_changed_files_end_in_one_draft_pull_request_that_reaches_the_same_agent(github, bot, remote, issue, work):
    with remote.served(github.token) as github.clone_url:
        first = work(issue, "echo one > a.txt", "the-loop start")
        [pull] = pulls(github)
        assert (pull.draft, pull.branch) == (True, BRANCH) and "Closes #1" in pull.body
        work(pull, "echo two > b.txt; git add b.txt; commit; echo three > c.txt; echo $LOOP_TURN")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "one", "b.txt": "two", "c.txt": "three"}
    assert remote.files("main") == {"README.md": "hello"} and len(pulls(github)) == 1
    assert posted(github, pull).endswith("next")
    stored = [
        path
        for path in (bot.workdir / ".loop").rglob("*")
        if path.is_file() and github.token.encode() in path.read_bytes()
    ]
    assert stored == [] and github.token not in first.output


def test_a_turn_that_changes_nothing_publishes_nothing(github, remote, issue, work):
    work(issue, "test -f README.md", "the-loop start")
    assert remote.branches() == ["main"] and pulls(github) == []


def test_commits_that_a_person_pushed_are_kept_whether_before_or_during_a_turn(remote, issue, work):
    work(issue, "echo one > a.txt", "the-loop start")
    before = remote.commit(BRANCH, {"before.txt": "x"})
    during = f"cd {remote.clone}; echo y > during.txt; git add .; commit; git push -q origin {BRANCH}"
    work(issue, f"test -f before.txt; echo two > a.txt; ({during})")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "two", "before.txt": "x", "during.txt": "y"}
    assert before in git(remote.bare, "rev-list", BRANCH)


@pytest.mark.parametrize("change", [{}, {"ours.txt": "y"}])
def test_what_a_force_push_removed_stays_out(github, remote, work, change):
    leaked = remote.commit("topic", {"oops.env": "x", "theirs.txt": "x"})
    pull = github.pull(REPO, "maintainer", [LABEL])
    work(pull, "true", "the-loop start")
    rewrite = f"cd {remote.clone}; git rm -q oops.env; git -c user.name=a -c user.email=a@b commit -q --amend --no-edit"
    work(pull, f"({rewrite}; git push -qf origin topic); {'echo y > ours.txt' if change else ''}")
    work(pull, "test ! -e oops.env")
    assert remote.files("topic") == {"README.md": "hello", "theirs.txt": "x", **change}
    assert leaked not in git(remote.bare, "rev-list", "topic")


def test_nothing_that_the_agent_wrote_is_run_by_loop(bot, remote, issue, work):
    sprung, victim = bot.workdir / "sprung", bot.workdir / "victim"
    victim.write_text("untouched")
    traps = f"""
    printf '#!/bin/sh\\ntouch {sprung}\\n' > trap; chmod +x trap; common=$(git rev-parse --git-common-dir)
    mkdir -p $common/hooks
    for hook in pre-commit pre-push post-commit reference-transaction; do cp trap $common/hooks/$hook; done
    git init -q nested; (cd nested; echo a > a; git add a; commit); git add nested 2>/dev/null
    echo '* filter=evil' | tee .gitattributes > nested/.gitattributes; echo b > nested/a
    git init -q --bare ../elsewhere.git; admin=$(git rev-parse --git-dir)
    for config in $common/config nested/.git/config ../elsewhere.git/config; do
        for key in core.fsmonitor filter.evil.clean credential.helper core.sshCommand; do
            git config -f $config $key $PWD/trap
        done
    done
    mkdir -p $admin/logs; ln -sf {victim} $admin/logs/HEAD
    echo "$PWD/../elsewhere.git" > $admin/commondir; echo "gitdir: $PWD/../elsewhere.git" > .git
    """
    work(issue, traps, "the-loop start")
    assert "trap" in git(remote.bare, "ls-tree", "--name-only", BRANCH)
    assert not sprung.exists() and victim.read_text() == "untouched"


def test_a_commit_that_holds_a_secret_is_not_pushed(github, remote, issue, work):
    work(issue, f"echo {github.token} > leak; git add leak; commit; rm leak; echo {github.token}", "the-loop start")
    assert remote.branches() == ["main"]
    assert "hold a secret" in posted(github, issue) and github.token not in posted(github, issue)


def test_a_short_password_that_is_an_ordinary_word_blocks_no_push(bot, remote, issue, work):
    bot.env["DB_PASSWORD"] = "postgres"
    work(issue, "echo use postgres > a.txt", "the-loop start")
    assert "a.txt" in remote.files(BRANCH)


def test_a_pull_request_is_worked_on_its_own_head_after_the_set_up(github, bot, remote, work):
    bot.configure(workspace={"setup": ["sh", "-c", "echo ran >> set-up.txt"]})
    remote.commit("topic", {"theirs.txt": "x"})
    pull = github.pull(REPO, "maintainer", [LABEL])
    work(pull, "test -f theirs.txt", "the-loop start")
    work(pull, "test $(cat set-up.txt) = ran; echo y > ours.txt; commit")
    assert remote.files("topic") == {"README.md": "hello", "theirs.txt": "x", "ours.txt": "y"}
    assert pulls(github) == [pull]


@pytest.mark.parametrize("fork", [True, False])
def test_a_fork_and_the_default_branch_are_never_pushed_to(github, bot, remote, work, fork):
    bot.configure(workspace={"setup": ["touch", str(bot.workdir / "set-up")]})
    git(remote.bare, "update-ref", "refs/pull/1/head", "main")
    pull = github.pull(REPO, "outsider", [LABEL], branch="main")
    pull.fork, before = fork, git(remote.bare, "show-ref")
    work(pull, "echo y > ours.txt", "the-loop start")
    assert git(remote.bare, "show-ref") == before and "never pushes" in posted(github, pull)
    assert (bot.workdir / "set-up").exists() != fork


def test_cleanup_saves_unpublished_work_and_twice_is_harmless(github, bot, remote, issue, work):
    work(issue, "true", "the-loop start")
    workspace = bot.workdir / ".loop/workspaces/octo/repo/1"
    for name in ("first", "second"):
        (workspace / "README.md").write_text(name)
        git(workspace, "stash", "-q")
    (workspace / ".gitignore").write_text("*.ignored")
    (workspace / "notes.ignored").write_text("precious")
    (workspace / "build.ignored").write_bytes(bytes(6 << 20))
    (workspace / "unsaved.txt").write_text("precious")
    git(workspace, "init", "-q", "nested")
    (workspace / "nested/also.txt").write_text("precious")
    for _ in range(2):
        work(issue, "false", "the-loop cleanup")
        assert not workspace.exists() and not bot.named("action.failed")
    assert git(bot.workdir / ".loop/clones/octo/repo.git", "show", f"{BRANCH}:unsaved.txt") == "precious"
    assert [path.read_text() for path in (bot.workdir / ".loop/kept").rglob("also.txt")] == ["precious"]
    assert [path.name for path in (bot.workdir / ".loop/kept").rglob("*.ignored")] == ["notes.ignored"]
    assert git(bot.workdir / ".loop/clones/octo/repo.git", "for-each-ref").count("/stashes/") == 2
    work(issue, "cat unsaved.txt", "the-loop start")
    assert "precious" in posted(github, issue)


def test_publishing_can_be_turned_off_in_the_machines(bot, remote, issue, work):
    edit(bot.workdir, "turn.yaml", "[reply, publish, ", "[reply, ")
    work(issue, "echo one > a.txt", "the-loop start")
    assert remote.branches() == ["main"]
