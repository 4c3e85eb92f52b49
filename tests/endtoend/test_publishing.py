"""Only the right work is published, and none is lost on the way."""

import pytest

from tests.support.coder import BRANCH, REF, START, problems, pulls, said
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.slow
RESOLVE = "if grep -q '<<<<<<<' {0}; then echo both > {0}; fi"  # no git: a sandbox may forbid it


def meanwhile(remote, script, branch=BRANCH):
    """A person pushes during the turn."""
    fetch = f"cd {remote.clone}; git fetch -q; git checkout -q -B x origin/{branch}"
    return f"({fetch}; {script}; git push -qf origin x:{branch})"


def subjects(remote, branch=BRANCH):
    return git(remote.bare, "log", "--format=%s", f"main..{branch}").splitlines()


def test_the_items_branch_is_published_wherever_head_is(github, remote, coder, issue):
    coder.work(issue, "echo fix > a.txt; commit; git checkout -q origin/main", START)
    assert remote.files(BRANCH)["a.txt"] == "fix" and said(github, issue) == []
    coder.work(issue, "git checkout -qb experiment; echo junk > b.txt; commit; echo more > c.txt")
    coder.work(issue, "git branch --show-current; git show experiment:c.txt")
    notice, reply = said(github, issue)
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt"]
    assert (
        notice.endswith("    the branch experiment")
        and "the branch experiment" in coder.told()[-1]
        and reply == f"{BRANCH}\nmore"
    )


@pytest.mark.parametrize("move", ["git checkout -qb feature", "git branch -m feature", "git checkout -q --detach"])
def test_edits_are_published_when_head_left_the_branch_in_name_only(remote, coder, issue, move):
    coder.work(issue, f"{move}; echo one > a.txt", START)
    assert remote.files(BRANCH)["a.txt"] == "one"


@pytest.mark.parametrize(
    ("rewrite", "files"),
    [
        ("echo two > a.txt; git commit -qa --amend -m amended", {"a.txt": "two"}),
        ("git reset -q --hard HEAD~1; echo two > b.txt", {"b.txt": "two"}),
        ("git reset -q --hard HEAD~1", {}),
        ("git rebase -q origin/main", {"a.txt": "one", "README.md": "moved"}),
    ],
)
def test_rewritten_history_is_published_as_a_new_commit(remote, coder, issue, rewrite, files):
    coder.work(issue, "echo one > a.txt; commit", START)
    first = git(remote.bare, "rev-parse", BRANCH)
    remote.commit("main", {"README.md": "moved\n"})
    coder.work(issue, rewrite)
    assert remote.files(BRANCH) == {"README.md": "hello"} | files
    assert git(remote.bare, "rev-parse", f"{BRANCH}^") == first and remote.merges_cleanly(BRANCH)
    coder.work(issue, "echo next > next.txt; commit next")
    assert remote.files(BRANCH) == {"README.md": "hello", "next.txt": "next"} | files and subjects(remote)[0] == "next"


def test_an_amend_keeps_what_a_person_pushed_meanwhile(remote, coder, issue):
    coder.work(issue, "echo one > a.txt; commit", START)
    coder.work(issue, f"echo two > a.txt; git commit -qa --amend -m two; {meanwhile(remote, 'echo x > b; commit')}")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "two", "b": "x"}


@pytest.mark.parametrize("push", ["echo theirs > a.txt; commit", "echo theirs > a.txt; git commit -qa --amend -m x"])
def test_a_conflict_with_a_persons_push_is_begun_by_loop_and_resolved_by_the_agent(github, remote, coder, issue, push):
    coder.work(issue, "echo one > a.txt; commit first", START)
    coder.work(issue, f"echo ours > a.txt; {meanwhile(remote, push)}", repair=RESOLVE.format("a.txt"))
    assert remote.files(BRANCH)["a.txt"] == "both" and '- "a.txt"' in coder.told()[-1] and len(coder.told()) == 3
    assert ("first" in subjects(remote)) == ("amend" not in push) and said(github, issue) == problems(coder) == []


def test_a_conflict_with_the_base_is_resolved_without_git(github, remote, coder, issue):
    coder.work(issue, "echo ours > README.md", START)
    remote.commit("main", {"README.md": "theirs\n", "other.txt": "x"})
    coder.work(issue, "", "Please merge main.", repair=RESOLVE.format("README.md"))
    assert remote.files(BRANCH) == {"README.md": "both", "other.txt": "x"} and remote.merges_cleanly(BRANCH)


def test_a_conflict_with_the_base_keeps_no_work_back_and_has_a_budget(github, remote, coder, issue):
    coder.work(issue, f"echo ours > README.md; {meanwhile(remote, 'echo theirs > README.md; commit', 'main')}", START)
    [notice] = said(github, issue)
    assert len(coder.told()) == 1 + 3 and "cannot be merged" in notice and "    README.md" in notice
    coder.work(issue, "echo more > b.txt")
    assert remote.files(BRANCH) == {"README.md": "ours", "b.txt": "more"} and len(pulls(github)) == 1


@pytest.mark.parametrize(
    "theirs", ["echo theirs > a.txt; commit", "git rm -q a.txt; commit", "printf 'x\\0' > a.txt; commit"]
)
def test_an_unfinished_merge_is_never_pushed(github, remote, coder, issue, theirs):
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, f"echo ours > a.txt; {meanwhile(remote, theirs)}", repair="echo unrelated > b.txt")
    before = git(remote.clone, "rev-parse", "HEAD")
    assert git(remote.bare, "rev-parse", BRANCH) == before and "not published yet" in said(github, issue)[-1]
    assert "not finished" in problems(coder)[0] and "a.txt" in coder.cli("why", REF).stdout
    coder.work(issue, "echo ours > a.txt")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "ours", "b.txt": "unrelated"} and not problems(coder)


def test_an_unfinished_rebase_is_never_pushed_and_outlives_a_cleanup(github, remote, coder, issue):
    coder.work(issue, "echo ours > README.md", START)
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "git rebase origin/main >/dev/null 2>&1 || echo halfway > notes.txt")
    assert remote.files(BRANCH) == {"README.md": "ours"} and "Finish the rebase" in coder.told()[-1]
    coder.work(issue, "", "the-loop cleanup")
    clone = coder.root / "clones/octo/repo.git"
    [snapshot] = [ref for ref in git(clone, "for-each-ref", "--format=%(refname)").split() if "unfinished" in ref]
    assert git(clone, "show", f"{snapshot}:notes.txt") == "halfway"


def test_committed_conflict_markers_reach_the_remote_in_no_commit(remote, coder, issue):
    coder.work(issue, "echo ours > README.md", START)
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "git merge origin/main >/dev/null || commit", repair=RESOLVE.format("README.md"))
    assert remote.files(BRANCH) == {"README.md": "both"} and remote.merges_cleanly(BRANCH)
    assert "<<<<<<<" not in git(remote.bare, "log", "--patch", "-m", BRANCH)


def test_markers_that_the_repository_already_had_are_not_new(remote, coder, issue):
    example = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
    remote.commit("main", {"guide.md": example, "old.md": f"Another\n{example}"})
    coder.work(issue, "echo more >> guide.md; git mv old.md new.md; printf 'Title\\n=======\\n' > a.rst", START)
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.rst", "guide.md", "new.md"] and len(coder.told()) == 1


@pytest.mark.parametrize("then", ["true", "git add -f .bashrc; git commit -qm forced"])
def test_a_sandboxs_placeholders_are_never_pushed_but_real_files_of_those_names_are(remote, coder, issue, then):
    script = "mkdir .claude .vscode; touch .bashrc .claude/agents empty.py; echo {} | tee .mcp.json > .vscode/a.json"
    coder.work(issue, f"{script}; {then}", START)
    assert ".bashrc" not in git(remote.bare, "log", "--name-only", BRANCH)
    assert sorted(remote.files(BRANCH)) == [".mcp.json", ".vscode/a.json", "README.md", "empty.py"]


def test_odd_names_and_changes_of_kind_are_published(remote, coder, issue):
    remote.commit("main", {"was-file": "x", "was-folder/a": "x", "was-linked/a": "x"})
    script = """
    rm -r was-*; mkdir was-file; echo x | tee was-file/a was-folder ' two  words' ':(top)*' ./-n > 'é
line'
    ln -s was-file was-linked; chmod +x README.md
    """
    coder.work(issue, script, START)
    coder.work(issue, "git status --short")
    names = git(remote.bare, "ls-tree", "-rz", "--format=%(objectmode) %(path)", BRANCH)
    assert len(names.strip("\0").split("\0")) == 8 and "100755 README.md" in names and "120000 was-linked" in names
    assert said(coder.github, issue) == []


def test_a_refused_push_goes_to_the_agent_and_what_was_refused_stays_out_of_history(github, remote, coder, issue):
    remote.refuse_pushes("big.dat is too large", unless="! git rev-list --objects $new | grep -q big.dat")
    coder.work(issue, "echo x > big.dat; echo one > a.txt", START, repair="rm big.dat")
    assert "big.dat is too large" in coder.told()[-1] and "    big.dat is too large" in said(github, issue)[0]
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt"] and str(remote.bare) not in said(github, issue)[0]


def test_a_push_that_stays_refused_is_kept_for_a_retry_with_its_commits(github, remote, coder, issue):
    hook = remote.refuse_pushes("refusing to update a workflow without the workflow scope")
    coder.work(issue, "echo x > a; commit first; echo y > b; commit second", START)
    coder.once()
    assert len(coder.told()) == 1 + 3 and "workflow scope" in problems(coder)[0]
    assert "loop retry" in coder.cli("why", REF).stdout
    hook.unlink()
    coder.cli("retry")
    assert subjects(remote) == ["second", "first"] and len(pulls(github)) == 1 and not problems(coder)


def test_a_push_waits_out_an_outage_and_holds_up_no_turn(github, remote, coder, issue):
    hook = remote.refuse_pushes("Internal Server Error")
    for text in (START, "two", "three", "four"):
        coder.work(issue, "echo x >> a.txt", text)
    assert len(coder.told()) == 4 and said(github, issue) == problems(coder) == []
    assert "Internal Server Error" in coder.cli("why", REF).stdout
    coder.work(issue, "", "the-loop cleanup")
    hook.unlink()
    coder.once()
    assert remote.files(BRANCH)["a.txt"] == "x\nx\nx\nx" and len(pulls(github)) == 1


def test_a_slow_push_holds_up_no_turn(github, remote, coder, issue):
    gate = coder.workdir / "gate"
    remote.refuse_pushes(
        "never", unless=f"touch {gate}.reached; for n in $(seq 400); do [ -e {gate} ] || sleep 0.1; done"
    )
    coder.task("echo x >> a.txt")
    github.comment(issue, "maintainer", START)
    coder.start()
    wait(gate.with_suffix(".reached").exists, "the push")
    github.comment(issue, "maintainer", "more")
    wait(lambda: len(coder.told()) == 2, "the next turn")
    gate.touch()
    wait(lambda: BRANCH in remote.branches() and remote.files(BRANCH)["a.txt"] == "x\nx", "both turns' work")


def test_a_push_waits_out_a_bad_token(github, remote, coder, issue):
    with remote.served(github.token) as github.clone_url:
        coder.work(issue, "", START)
        remote.password = "another"
        coder.work(issue, "echo one > a.txt")
        assert coder.named("work.delayed") and not coder.named("work.kept")
        remote.password = github.token
        coder.once()
    assert len(pulls(github)) == 1


@pytest.mark.parametrize(
    ("status", "body", "is_kept"),
    [
        (502, None, False),
        (422, {"message": "Validation Failed", "errors": [{"message": "was submitted too quickly"}]}, False),
        (422, {"message": "Draft pull requests are not supported in this repository."}, True),
    ],
)
def test_a_new_pull_request_waits_or_is_kept(github, coder, issue, status, body, is_kept):
    github.fail("POST .*/pulls", status, times=99, body=body)
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "")
    assert pulls(github) == [] and bool(problems(coder)) == bool(said(github, issue)) == is_kept
    github.clear_faults()
    coder.cli("retry", REF)
    assert len(pulls(github)) == 1 and not problems(coder)


def test_a_comment_on_a_persons_pull_request_is_worked_on_that_branch(github, remote, coder, issue):
    coder.work(issue, "echo own > own.txt", START)
    remote.commit("topic", {"theirs.txt": "teh\n"})
    pull = github.pull(REPO, "maintainer", [LABEL], body="Fixes #1")
    coder.once()
    github.comment(pull, "maintainer", "on-the-pull")
    coder.work(issue, "echo \"$prompt\" | grep -x 'on-the-.*' > last.txt", "on-the-issue")
    assert remote.files("topic") == {"README.md": "hello", "theirs.txt": "teh", "last.txt": "on-the-pull"}
    assert remote.files(BRANCH) == {"README.md": "hello", "own.txt": "own", "last.txt": "on-the-issue"}
    assert "on the branch topic" in coder.told()[1] and f"on the branch {BRANCH}" in coder.told()[2]
    coder.work(issue, "", "the-loop cleanup")
    assert list((coder.root / "workspaces" / REPO).iterdir()) == []


@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize("is_closed", [True, False])
def test_work_after_a_squash_merge_begins_from_todays_base(github, remote, coder, issue, is_deleted, is_closed):
    coder.work(issue, "echo one > a.txt", START)
    remote.commit("main", {"a.txt": "one\n"})
    remote.commit("main", {"a.txt": "one, improved\n"})
    if is_deleted:
        git(remote.bare, "branch", "-D", BRANCH)
    github.close(pulls(github)[0], "maintainer", merged=True)
    if is_closed:
        github.close(issue, "maintainer")
        coder.once()
        assert not coder.workspace.exists()
        github.reopen(issue, "maintainer")
    coder.work(issue, "echo two >> a.txt", f"{START} on the rest")
    second = pulls(github)[1]
    coder.work(second, "echo three >> a.txt")
    assert second.branch == (BRANCH if is_deleted else f"{BRANCH}-2") and len(subjects(remote, second.branch)) == 2
    assert remote.files(second.branch)["a.txt"] == "one, improved\ntwo\nthree" and len(pulls(github)) == 2


def test_work_of_a_turn_that_the_merge_overtook_gets_a_new_pull_request(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt", START)
    gate = coder.workdir / "gate"
    coder.task(f"echo two > b.txt; for n in $(seq 400); do [ -e {gate} ] || sleep 0.1; done")
    github.comment(issue, "maintainer", "more")
    coder.start()
    wait(lambda: len(coder.told()) == 2, "the turn")
    remote.commit("main", {"a.txt": "one\n"})
    github.close(pulls(github)[0], "maintainer", merged=True)
    gate.touch()
    wait(lambda: len(pulls(github)) == 2, "the next pull request")
    assert git(remote.bare, "diff", "--name-only", f"main...{pulls(github)[1].branch}") == "b.txt"


def test_a_large_file_does_not_swell_the_daemon(github, coder, issue):
    coder.task("head -c 30000000 /dev/urandom > model.dat")
    github.comment(issue, "maintainer", START)
    coder.start()
    wait(lambda: pulls(github), "the pull request", 120)
    assert coder.usage()[1] < 75


def test_a_nested_repository_is_named_to_the_thread_once_and_to_the_agent(github, remote, coder, issue):
    coder.work(issue, "git init -q tool; echo x > tool/main.rs; echo one > a.txt", START)
    coder.work(issue, "")
    coder.work(issue, "rm -r tool/.git")
    [notice] = said(github, issue)
    assert all("the nested git repository tool" in text for text in (notice, *coder.told()[1:]))
    assert "tool/main.rs" in remote.files(BRANCH)


def test_markers_have_the_size_that_the_files_attributes_give(remote, coder, issue):
    remote.commit("main", {".gitattributes": "*.md conflict-marker-size=32\n"})
    coder.git_config("[color]\nui = always\n")
    coder.work(issue, "echo ours > README.md; printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > guide.md", START)
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "", repair="echo 'Which side should win?'")
    assert remote.files(BRANCH)["README.md"] == "ours" and "guide.md" in remote.files(BRANCH)
    assert "A merge is under way" in coder.told()[-1]


def test_a_conflict_that_a_merge_driver_resolves_is_committed(remote, coder, issue):
    remote.commit("main", {".gitattributes": "README.md merge=union\n"})
    coder.work(issue, "echo ours >> README.md", START)
    remote.commit("main", {"README.md": "hello\ntheirs\n"})
    coder.work(issue, "")
    assert remote.files(BRANCH)["README.md"] == "hello\nours\ntheirs" and remote.merges_cleanly(BRANCH)


def test_a_rebase_off_main_is_published_and_undoes_none_of_its_commits(github, remote, coder, issue):
    git(remote.bare, "branch", "release", "main")
    remote.commit("main", {"feature.txt": "x"})
    coder.work(issue, "echo one > a.txt", START)
    pulls(github)[0].base = "release"
    coder.work(issue, "git rebase -q --onto origin/release origin/main; echo two > a.txt")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "two", "feature.txt": "x"}
    [notice] = said(github, issue)
    assert "commits of origin/main, which are merged back in" in notice and "origin/release" not in notice


def test_a_reset_that_conflicts_with_the_commits_that_it_dropped_is_mended_and_published(remote, coder, issue):
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "echo one > a.txt", START)
    before = git(remote.bare, "rev-parse", BRANCH)
    coder.work(issue, "git reset -q --hard origin/main~1; echo ours > README.md", repair=RESOLVE.format("README.md"))
    assert remote.files(BRANCH) == {"README.md": "both"} and remote.merges_cleanly(BRANCH)
    assert git(remote.bare, "merge-base", before, BRANCH) == before and problems(coder) == []


def test_markers_that_were_committed_after_a_reset_stay_out_of_the_pushed_history(remote, coder, issue):
    remote.commit("main", {"README.md": "theirs\n"})
    coder.work(issue, "echo one > a.txt", START)
    repair = (
        f"if [ -e {coder.workdir}/tried ]; then echo both > README.md; else touch {coder.workdir}/tried; commit; fi"
    )
    coder.work(issue, "git reset -q --hard origin/main~1; echo ours > README.md", repair=repair)
    assert remote.files(BRANCH) == {"README.md": "both"} and "<<<<<<<" not in git(remote.bare, "log", "-p", BRANCH)


def test_a_command_renews_the_budget_for_repairs(remote, coder, issue):
    hook = remote.refuse_pushes("not now")
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "", "the-loop stop")
    coder.work(issue, "", START, repair=f"rm {remote.bare}/hooks/pre-receive")
    assert not hook.exists() and BRANCH in remote.branches()


def test_a_reset_past_commits_of_main_is_published_and_undoes_none_of_them(github, remote, coder, issue):
    remote.commit("main", {"feature.txt": "x"})
    coder.work(issue, "echo one > a.txt", START)
    before = git(remote.bare, "rev-parse", BRANCH)
    coder.work(issue, "git reset -q --hard origin/main~1; echo two > b.txt")
    assert sorted(remote.files(BRANCH)) == ["README.md", "b.txt", "feature.txt"]
    coder.work(issue, "test -e feature.txt; echo three > c.txt")
    assert sorted(remote.files(BRANCH)) == ["README.md", "b.txt", "c.txt", "feature.txt"]
    assert git(remote.bare, "merge-base", before, BRANCH) == before and len(coder.told()) == 3
    assert all("which are merged back in" in text for text in (*said(github, issue), coder.told()[-1]))
    assert len(said(github, issue)) == 1


REPLAY = "git reset -q --hard $root; git cherry-pick -n $root..ORIG_HEAD"


@pytest.mark.parametrize(
    ("squash", "kept"),
    [
        ("git reset -q --soft $root", []),
        ("git reset -q $root; echo one > a.txt", ["x", "y"]),
        ("git checkout -q --orphan new; git branch -M loop/issue-1", []),
        (REPLAY, ["x", "y"]),
    ],
)
def test_a_squash_that_deletes_a_file_of_main_is_published_as_it_is(github, remote, coder, issue, squash, kept):
    remote.commit("main", dict.fromkeys(["unwanted", *kept], "x"))
    coder.work(issue, "echo one > a.txt", START)
    before = git(remote.bare, "rev-parse", BRANCH)
    coder.work(issue, f"root=$(git rev-list --max-parents=0 HEAD); {squash}; rm unwanted; commit Squashed")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt", *kept] and subjects(remote)[0] == "Squashed"
    assert git(remote.bare, "rev-parse", f"{BRANCH}^") == before and said(github, issue) == []
    coder.work(issue, "echo two > b.txt")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt", "b.txt", *kept] and remote.merges_cleanly(BRANCH)


@pytest.mark.parametrize("edit", ["true", "echo two > a.txt"])
@pytest.mark.parametrize("gained", [{"new.txt": "x"}, {"new.txt": "x", "README.md": "theirs"}])
def test_a_squash_onto_a_main_that_has_moved_reverts_none_of_it(github, remote, coder, issue, gained, edit):
    coder.work(issue, "echo one > a.txt; commit", START)
    remote.commit("main", gained)
    coder.work(issue, f"{edit}; git reset -q --soft origin/main; commit Squashed; echo x > b.txt")
    assert git(remote.bare, "diff", "--name-status", f"main...{BRANCH}") == "A\ta.txt\nA\tb.txt"
    assert remote.merges_cleanly(BRANCH) and subjects(remote)[0] == "Squashed" and said(github, issue) == []


@pytest.mark.parametrize(
    ("rewrite", "text", "turns"),
    [("git reset -q --soft origin/main; commit", "both", 3), ("git rebase -q -X theirs origin/main", "ours", 2)],
)
def test_such_a_squash_hides_no_conflict_and_a_rebase_that_resolved_one_stands(
    remote, coder, issue, rewrite, text, turns
):
    coder.work(issue, "echo ours > README.md; commit", START)
    moved = meanwhile(remote, "echo theirs > README.md; commit", "main")
    mirror = f"git --git-dir {coder.root}/mirrors/{REPO}.git fetch -q {remote.bare} main:main; git fetch -q"
    coder.work(issue, f"{moved}; {mirror}; {rewrite}", repair=RESOLVE.format("README.md"))
    assert remote.files(BRANCH) == {"README.md": text} and remote.merges_cleanly(BRANCH) and len(coder.told()) == turns


def test_work_that_is_written_again_after_a_reset_past_main_undoes_none_of_it(remote, coder, issue):
    remote.commit("main", {"feature.txt": "x"})
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "git reset -q --hard origin/main~1; echo one > a.txt; echo two > b.txt")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt", "b.txt", "feature.txt"]


def test_a_file_that_only_the_history_holds_is_folded_away_at_the_second_refusal(remote, coder, issue):
    remote.refuse_pushes("too large", unless="! git rev-list --objects $new | grep -q big.dat")
    coder.work(issue, "echo one > a.txt; echo x > big.dat; commit; rm big.dat; commit", START)
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt"] and len(coder.told()) == 2


def test_a_pack_that_is_too_large_is_a_refusal_and_no_outage(remote, coder, issue):
    git(remote.bare, "config", "receive.maxInputSize", "2000")
    coder.work(issue, "head -c 9000 /dev/urandom > big.dat; echo one > a.txt", START, repair="rm big.dat")
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt"]


def test_work_on_a_persons_pull_request_that_was_merged_meanwhile_is_named(github, remote, coder, issue):
    coder.work(issue, "", START)
    remote.commit("topic", {"theirs.txt": "x"})
    pull, gate = github.pull(REPO, "maintainer", [LABEL], body="Fixes #1"), coder.workdir / "gate"
    coder.task(f"echo x > late.txt; for n in $(seq 400); do [ -e {gate} ] || sleep 0.1; done")
    github.comment(pull, "maintainer", "more")
    coder.start()
    wait(lambda: len(coder.told()) == 2, "the turn")
    github.close(pull, "maintainer", merged=True)
    wait(lambda: "#2  item waiting → closed" in coder.log(), "the merge to be read")
    gate.touch()
    wait(lambda: said(github, issue), "the notice")
    assert "loop/pull-2" in said(github, issue)[0] and "late.txt" not in remote.files("topic")


def test_a_refusal_on_a_persons_branch_keeps_no_pull_request_from_the_issues(github, remote, coder, issue):
    remote.refuse_pushes("protected", unless="[ $ref != refs/heads/topic ]")
    coder.work(issue, "", START)
    remote.commit("main", {"x": "x"})
    git(remote.bare, "branch", "topic", "main")
    pull = github.pull(REPO, "maintainer", [LABEL], body="Fixes #1")
    coder.work(pull, "echo x > theirs.txt")
    coder.work(issue, "echo x > own.txt")
    assert [each.branch for each in pulls(github)] == ["topic", BRANCH] and "protected" in problems(coder)[0]


def test_a_merge_that_an_outage_hid_is_not_proposed_again(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "")
    remote.commit("main", {"a.txt": "one\n"})
    git(remote.bare, "branch", "-D", BRANCH)
    github.close(pulls(github)[0], "maintainer", merged=True)
    github.fail(r"GET .*/pulls\?", 503, times=99)
    coder.work(issue, "echo two > b.txt")
    github.clear_faults()
    coder.once()
    assert git(remote.bare, "diff", "--name-only", f"main...{pulls(github)[1].branch}") == "b.txt"
