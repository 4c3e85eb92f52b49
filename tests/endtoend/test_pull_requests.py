"""A pull request that a reviewer can read, and that keeps itself mergeable."""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.support.coder import BRANCH, START, problems, pulls, said, within
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import git

pytestmark = pytest.mark.slow
NEEDS_GOOD = "grep -q good a.txt || { echo NOT-YET; exit 1; }"
needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="`make test-outside` installs bubblewrap")


def reporting(**report):
    return f'printf %s {shlex.quote(json.dumps(report))} > "$LOOP_REPORT_FILE"'


def log(remote, form, branch=BRANCH):
    return git(remote.bare, "log", f"--format={form}", f"main..{branch}").splitlines()


def test_the_agent_writes_the_title_body_and_commit(github, remote, coder, issue):
    remote.commit("main", {".github/PULL_REQUEST_TEMPLATE.md": "## Why"})
    report = reporting(
        title="Keep the\nlast line", body=f"Stopped early. {github.token}", commit="fix: it", verdict=None
    )
    coder.work(issue, f"echo one > a.txt; {report}; echo Done.", START)
    [pull] = pulls(github)
    assert pull.title == "Keep the last line" and "Closes #1\n\nStopped early. [secret removed]\n" in pull.body
    assert log(remote, "%s") == ["fix: it"] and len(remote.files(BRANCH)) == 3
    assert "template, .github/PULL_REQUEST_TEMPLATE.md" in coder.told()[0]


@pytest.mark.parametrize("report", ["", "{not json", '{"title": 5}', "[]", "[" * 100_000])
def test_with_no_report_or_a_bad_one_the_final_message_and_the_title_serve(github, remote, coder, issue, report):
    (coder.workdir / "report").write_text(report)
    coder.work(issue, f'echo one > a.txt; cp {coder.workdir}/report "$LOOP_REPORT_FILE"; echo I fixed it.', START)
    [pull] = pulls(github)
    assert pull.title == issue.title and "I fixed it." in pull.body and log(remote, "%s") == [f"{issue.title} (#1)"]
    coder.work(issue, "")
    assert len(coder.named("report.ignored")) == ("report was ignored" in coder.told()[1]) == bool(report)


def test_a_report_in_a_fence_and_with_empty_values_is_read(github, remote, coder, issue):
    (coder.workdir / "report").write_text('\ufeff```json\r\n{"title": "Read", "replies": []}\r\n```\r\n')
    coder.work(
        issue, f'echo one > a.txt; cp {coder.workdir}/report "$LOOP_REPORT_FILE"; echo It; echo VERDICT: done', START
    )
    assert pulls(github)[0].title == "Read" and "VERDICT" not in pulls(github)[0].body


def test_a_report_is_not_read_through_a_link_nor_used_twice(github, remote, coder, issue):
    (coder.workdir / "private").write_text('{"body": "private words"}')
    coder.work(issue, f'echo one > a.txt; ln -s {coder.workdir}/private "$LOOP_REPORT_FILE"', START)
    coder.work(issue, f"echo two > a.txt; {reporting(commit='Second')}")
    coder.work(issue, "echo three > a.txt")
    assert "private" not in pulls(github)[0].body and log(remote, "%s").count("Second") == 1


def test_later_turns_keep_the_text_current_until_a_person_edits_it(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt; echo First.", START)
    [pull] = pulls(github)
    coder.work(issue, "echo Only an answer.")
    coder.work(issue, "echo two > a.txt; echo Second.")
    assert "First.\n\n**Later:** Second." in pull.body and "answer" not in pull.body
    coder.work(issue, reporting(title="New title", body="New body"))
    assert pull.title == "New title" and "New body" in pull.body and "First" not in pull.body
    pull.title, pull.body = "Mine", pull.body.replace("\n", "\r\n")
    coder.work(issue, reporting(title="Newer title", body="Newer body"))
    assert pull.title == "Mine" and "Newer body" in pull.body
    github.describe(pull, edited := f"{pull.body}\nMy note.")
    coder.work(issue, f"echo three > a.txt; {reporting(body='Newest body')}")
    assert pull.body == edited


def test_a_pull_request_after_a_merge_has_only_the_new_works_words(github, remote, coder, issue):
    coder.work(issue, "echo one > a.txt; echo First.", START)
    hook = remote.refuse_pushes("service unavailable")
    coder.work(issue, "echo two > b.txt; echo Second.")
    [first] = pulls(github)
    first.head = git(remote.bare, "rev-parse", BRANCH)
    git(remote.bare, "branch", "-f", "main", BRANCH)
    github.close(first, "maintainer", merged=True)
    coder.once()
    hook.unlink()
    coder.once()
    assert "Second." in pulls(github)[1].body and "First." not in pulls(github)[1].body


def test_nothing_that_loop_writes_closes_another_item(github, remote, coder):
    issue = github.issue(REPO, "maintainer", [LABEL], title="Fix #7 again")
    coder.work(issue, "echo one > a.txt; echo Resolves: other/repo#8", START)
    coder.work(issue, f"echo two > a.txt; {reporting(commit='Closes #9, closes #1')}")
    [pull] = pulls(github)
    assert pull.title == "Fix issue #7 again" and "Resolves issue: other/repo#8" in pull.body
    assert log(remote, "%s") == ["Closes issue #9, closes #1", "Fix issue #7 again (#1)"]


def test_the_branch_has_the_name_that_it_was_first_given(github, remote, coder):
    issue = github.issue(REPO, "outsider", [LABEL], title="Ünïcode: ../$(breaks) it")
    coder.configure(workspace={"branch": "agent/{number}-{title}"})
    coder.work(issue, "echo one > a.txt", START)
    coder.configure(workspace={"branch": "other/{number}"})
    coder.work(pulls(github)[0], "echo two > a.txt")
    assert remote.branches() == ["agent/1-unicode-breaks-it", "main"]
    assert remote.files("agent/1-unicode-breaks-it")["a.txt"] == "two" and len(pulls(github)) == 1


@pytest.mark.parametrize(
    "pattern", ["work", "a b/{number}", "{number}/{who}", "-{number}", "{number}.lock", "a..{number}"]
)
def test_a_bad_name_for_the_branch_is_refused(coder, pattern):
    coder.configure(workspace={"branch": pattern})
    assert "write a name that git allows" in coder.once().output


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="`make test-outside` installs ssh-keygen")
def test_every_commit_is_signed_and_signed_off_the_agents_own_too(github, remote, coder, issue):
    key = coder.workdir / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (coder.workdir / "signers").write_text(f"* {key.with_suffix('.pub').read_text()}")
    git(remote.bare, "config", "gpg.ssh.allowedSignersFile", coder.workdir / "signers")
    coder.git_config(f"[gpg]\nformat = ssh\n[user]\nsigningKey = {key}\n")
    coder.configure(workspace={"author": "The Bot <bot@example.org>", "signOff": True, "sign": True})
    coder.work(issue, "echo one > a.txt; commit Own; echo two > b.txt", START)
    first = git(remote.bare, "rev-parse", BRANCH)
    coder.work(issue, "echo three > a.txt; git commit -qa --amend -m Amended")
    coder.work(issue, "echo four > a.txt; commit Last")
    assert set(log(remote, "%G? %cn %(trailers:separator=%x2C)")) == {
        "G The Bot Signed-off-by: The Bot <bot@example.org>"
    }
    assert log(remote, "%s by %an")[-2:] == [f"{issue.title} (#1) by The Bot", "Own by a"]
    assert git(remote.bare, "merge-base", first, BRANCH) == first and remote.files(BRANCH)["a.txt"] == "four"


def test_a_persons_branch_of_the_same_name_is_left_alone(github, remote, coder, issue):
    theirs = remote.commit("1-work", {"theirs.txt": "x"})
    coder.configure(workspace={"branch": "{number}-work"})
    coder.work(issue, "echo one > a.txt", START)
    shutil.rmtree(coder.root)
    coder.once()
    coder.work(issue, "echo two > b.txt")
    assert git(remote.bare, "rev-parse", "1-work") == theirs and len(pulls(github)) == 1
    assert sorted(remote.files("1-work-loop")) == ["README.md", "a.txt", "b.txt"]


def test_commits_are_the_bots_where_the_token_is_no_authorized_persons(github, remote, coder, issue):
    github.login = "ci-bot"
    coder.git_config("[user]\nname = Operator\nemail = operator@example.org\n")
    own = "env -u GIT_AUTHOR_NAME -u GIT_AUTHOR_EMAIL git commit -qm own"
    coder.work(issue, f"echo one > a.txt; git add -A; {own}; echo two > a.txt", START)
    assert set(log(remote, "%an %ae")) == {f"ci-bot {github._user('ci-bot')['id']}+ci-bot@users.noreply.127.0.0.1"}


@needs_sandbox
def test_a_failed_verification_goes_back_before_anything_is_pushed(github, remote, coder, issue):
    coder.configure(workspace={"verify": NEEDS_GOOD})
    unpushed = f"! git --git-dir {remote.bare} rev-parse -q --verify {BRANCH}"
    coder.work(
        issue,
        f"case $prompt in *NOT-YET*) {unpushed} && echo good > a.txt;; *) echo bad > a.txt; echo All.;; esac",
        START,
    )
    assert remote.files(BRANCH)["a.txt"] == "good" and len(coder.told()) == 2 and "All." in pulls(github)[0].body


@needs_sandbox
def test_work_that_keeps_failing_is_published_as_a_draft_that_says_so(github, remote, coder, issue):
    coder.configure(workspace={"verify": NEEDS_GOOD})
    coder.work(issue, "echo bad > a.txt", START)
    [pull] = pulls(github)
    assert len(coder.told()) == 4 and pull.draft and "fails its verification" in pull.body
    assert remote.files(BRANCH)["a.txt"] == "bad" and problems(coder) == []
    github.describe(pull, f"{pull.body}\r\nMy note.")
    remote.commit(BRANCH, {"a.txt": "good"})
    coder.work(issue, "")
    assert "fails" not in pull.body and pull.body.endswith("My note.") and "now passes" in said(github, issue)[-1]


@needs_sandbox
def test_a_verification_leaves_nothing_and_runs_only_for_a_change(remote, coder, issue):
    counted = 'mkdir -p "$XDG_CACHE_HOME"; echo ran >> "$XDG_CACHE_HOME/runs"'
    coder.configure(workspace={"verify": f"{counted}; mkdir out; echo x > out/x; echo y >> a.txt; rm README.md"})
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "")
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "one"}
    assert (coder.root / "caches" / REPO / "1/xdg/runs").read_text() == "ran\n"


@needs_sandbox
def test_a_verification_reaches_no_secret_no_other_file_and_no_network(github, remote, coder, issue):
    (coder.workdir / "env").write_text("GITHUB_TOKEN=in-the-file")
    (coder.workdir / "home/.ssh").mkdir()
    (coder.workdir / "home/.ssh/id").write_text("a-private-key")
    tries = [
        f"cat {coder.workdir}/env {coder.workdir}/home/.ssh/id; ls {coder.root}",
        f"env | grep GITHUB; touch {coder.workdir}/home/escaped; git tag made",
        f"bash -c 'echo > /dev/tcp/{github.url.removeprefix('http://').replace(':', '/')}' && echo connected-$((1+1))",
        "git log -1 --format=saw-%s; exit 1",
    ]
    (coder.workdir / "check.sh").write_text("\n".join(tries))
    coder.configure(workspace={"verify": ["sh", str(coder.workdir / "check.sh")]})
    coder.work(issue, "echo one > a.txt", START)
    told = coder.told()[1]
    assert f"saw-{issue.title}" in told and not (coder.workdir / "home/escaped").exists()
    for hidden in ("in-the-file", "a-private-key", "ledger.sqlite", "GITHUB_TOKEN", "connected-2"):
        assert hidden not in told
    assert git(coder.workspace, "tag") == ""


@needs_sandbox
def test_a_verification_that_cannot_run_keeps_the_work_for_the_operator(remote, coder, issue):
    coder.configure(workspace={"verify": ["true"]})
    broken = coder.workdir / "bin/bwrap"
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create a namespace'; exit 1")
    broken.chmod(0o755)
    coder.work(issue, "echo one > a.txt", START)
    assert "No permissions" in problems(coder)[0] and len(coder.told()) == 1 and remote.branches() == ["main"]
    broken.unlink()
    coder.cli("retry", "1")
    assert remote.files(BRANCH)["a.txt"] == "one" and problems(coder) == []


@needs_sandbox
def test_a_script_that_the_agent_broke_goes_back_to_it(remote, coder, issue):
    coder.configure(workspace={"verify": ["./check"]})
    coder.work(issue, "case $prompt in *execvp*) chmod +x check;; *) echo '#!/bin/sh' > check;; esac", START)
    assert "check" in remote.files(BRANCH) and len(coder.told()) == 2


@needs_sandbox
def test_work_that_is_mended_by_undoing_it_no_longer_counts_as_failing(remote, coder, issue):
    coder.configure(workspace={"verify": "test ! -e a.txt || { echo NOT-YET; exit 1; }"})
    coder.work(issue, "case $prompt in *NOT-YET*) git reset -q --hard HEAD~1;; *) touch a.txt;; esac", START)
    assert len(coder.told()) == 2 and "mending" not in coder.cli("status").stdout


@needs_sandbox
def test_what_a_killed_verification_left_is_not_published(github, remote, coder, issue):
    coder.configure(workspace={"verify": "touch debris; sleep 100"})
    coder.task("echo one > a.txt")
    github.comment(issue, "maintainer", START)
    coder.start()
    wait((coder.workspace / "debris").exists, "the verification", 60)
    assert "verifying" in coder.cli("status").stdout and "being verified" in coder.cli("why", "1").stdout
    coder.kill()
    coder.configure(workspace={"verify": "test ! -e debris"})
    coder.once()
    assert sorted(remote.files(BRANCH)) == ["README.md", "a.txt"] and len(coder.told()) == 1


@needs_sandbox
def test_commits_of_a_deleted_workspace_wait_for_their_verification(github, remote, coder, issue):
    coder.configure(workspace={"verify": NEEDS_GOOD})
    coder.work(issue, f"echo bad > a.txt; commit; cd /; rm -r {coder.workspace}", START)
    assert remote.branches() == ["main"] and "deleted before the work could be verified" in said(github, issue)[-1]
    coder.work(issue, "case $prompt in *NOT-YET*) echo good > a.txt;; esac")
    assert remote.files(BRANCH)["a.txt"] == "good" and problems(coder) == []


def test_a_conflict_with_the_base_goes_to_the_agent_unasked(github, remote, coder, issue):
    coder.work(issue, "echo ours > README.md", START)
    coder.task("", repair="echo both > README.md")
    coder.start()
    wait(lambda: any(event["items_seen"] for event in coder.named("poll.cycle")[1:]), "a cycle")
    remote.commit("main", {"README.md": "theirs\n"})
    assert within(90, lambda: remote.files(BRANCH)["README.md"] == "both") and remote.merges_cleanly(BRANCH)


def test_a_base_that_merges_cleanly_or_that_a_person_merged_costs_no_turn_and_no_rate_limit(
    github, remote, coder, issue
):
    coder.work(issue, "echo ours > README.md", START)
    coder.once()
    github.reset_counts()
    remote.commit("main", {"other.txt": "x"})
    coder.once()
    remote.commit("main", {"README.md": "theirs\n"})
    coder.as_person(remote.clone, f"git checkout -q {BRANCH}; git merge -q -s ours main; git push -q origin {BRANCH}")
    coder.once()
    assert len(coder.told()) == 1 and github.charged == 0


def test_one_status_comment_follows_the_session(github, coder, issue):
    coder.configure(routing={"announce": {"enabled": True}})
    coder.work(issue, "echo one > a.txt", START)
    [status] = said(github, issue)
    assert status.startswith("**Idle**") and "Pull request: #2" in status
