"""What is particular to Gitea, on a real one. What holds on any forge is in tests/forges."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from loop_machines.adapters.gitea.shapes import GITEA
from tests.support.coder import BRANCH, START, Coder, problems, said
from tests.support.driver import LABEL, REPO, free_port, listening, wait
from tests.support.gitea.server import ADMIN, running_gitea
from tests.support.gitea.site import BOT, OWNER, SCOPES, Gitea, Item
from tests.support.remote import git

pytestmark = pytest.mark.outside
LAG = 6  # seconds after a change, by when loop has stopped listing it


@pytest.fixture
def github(gitea):
    """So that the usual fixtures are on Gitea."""
    return gitea


@pytest.fixture
def remote(gitea):
    return gitea


@pytest.fixture
def kind():
    return "claude"


@pytest.fixture
def pull(gitea, coder, issue):
    coder.work(issue, "printf '1\\n2\\n3\\n' > a.txt", START)
    coder.task("")
    return gitea.pulls()[0]


def requests_in(gitea, act):
    before = len(gitea.server.requests_of_loop())
    act()
    return [re.sub(r"/api/v1/repos/octo/repo|\?.*", "", each) for each in gitea.server.requests_of_loop()[before:]]


@pytest.mark.parametrize("ingress", ["polling", "webhook"])
def test_an_issue_goes_through_a_review_a_failed_status_and_a_conflict_to_a_merge(gitea, agent_bot, model, ingress):
    bot, port = agent_bot, free_port()
    rule = {"rule_name": "main", "required_approvals": 1, "enable_status_check": True, "status_check_contexts": ["ci"]}
    pushers = {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": ["maintainer"]}
    gitea.write(OWNER, "POST", "/branch_protections", rule | pushers)
    (bot.workdir / "machines").mkdir()
    sooner = {"replace": "owned", "when": ["session.live"], "do": ["followChecks", {"passAfter": "1s"}], "why": "Soon."}
    (bot.workdir / "machines/sooner.yaml").write_text(json.dumps({"extend": {"checks.polled": [sooner]}}))
    if ingress == "webhook":
        bot.configure(polling={"enabled": False}, webhook={"enabled": True, "port": port})
        gitea.add_hook(f"http://127.0.0.1:{port}/gh-webhook")

    def restart():
        bot.kill()
        bot.start()
        wait(lambda: ingress == "polling" or listening(port), "the receiver", 120)

    def has(name, text):
        return lambda: gitea.pulls() and gitea.tree(BRANCH).get(name) == text

    restart()
    issue = gitea.issue(REPO, "maintainer", [LABEL])
    model.turn("echo ours > README.md")
    model.released.clear()
    gitea.comment(issue, "maintainer", START)
    wait(lambda: model.requests, "the first turn", 120)
    restart()
    model.released.set()
    wait(has("README.md", "ours"), "the pull request", 60)
    [pull] = gitea.pulls()

    model.turn("echo reviewed > a.txt")
    gitea.review(
        pull, "maintainer", "note-1", "CHANGES_REQUESTED", [{"path": "README.md", "new_position": 1, "body": "note-2"}]
    )
    wait(has("a.txt", "reviewed"), "the review's turn", 60)
    restart()
    model.turn("echo fixed > a.txt")
    gitea.check(pull, "ci", "failure", "note-3")
    wait(has("a.txt", "fixed"), "the failure's turn", 60)
    restart()
    model.turn("""echo both > README.md; echo '{"verdict": "done"}' > "$LOOP_REPORT_FILE" """)
    gitea.commit("main", {"README.md": "theirs\n"})
    wait(has("README.md", "both"), "the conflict's turn", 90)
    gitea.check(pull, "ci", "success")
    wait(lambda: not gitea.shown(pull).is_draft, "the draft to be ready", 60)

    assert not gitea.write(BOT, "POST", f"/pulls/{pull.number}/merge", {"Do": "squash"}, may_fail=True)
    gitea.review(pull, "maintainer", "", "APPROVED")
    gitea.close(pull, "maintainer", merged=True)
    wait(lambda: bot.named("session.cleaned"), "the workspace to be released", 60)
    assert gitea.tree("main") == {"README.md": "both", "a.txt": "fixed"} and gitea.shown(issue).is_closed
    assert model.notes() == ["note-1", "note-2", "note-3"] and not problems(bot)
    assert [len(said(gitea, each)) for each in (issue, pull)] == [2, 2]


def test_a_push_to_a_protected_branch_is_told_with_giteas_reason(gitea, coder, issue):
    gitea.write(OWNER, "POST", "/branch_protections", {"rule_name": "loop/*"})
    coder.work(issue, "echo one > a.txt", START)
    assert "protected branch" in coder.told()[1] and "not published" in problems(coder)[0] and not gitea.pulls()


def test_lfs_content_comes_down_and_goes_up(gitea, coder, issue):
    tracked = "git lfs install --local; git lfs track '*.bin'; echo pixels > logo.bin"
    coder.as_person(gitea.clone, f"{tracked}; git add -A; git commit -qm logo; git push -q origin main")
    coder.work(issue, "cat logo.bin logo.bin > twice.bin", START)
    assert gitea.tree(BRANCH)["twice.bin"].startswith("version https://git-lfs")
    coder.as_person(gitea.clone, f"git checkout -q {BRANCH}")
    assert (gitea.clone / "twice.bin").read_text() == "pixels\npixels\n"
    assert git(gitea.clone, "log", "-1", "--format=%an").strip() == BOT


def test_a_cycle_costs_what_changed(gitea, coder, issue):
    coder.work(issue, "", START)
    gitea.commit("topic", {"a.txt": "1\n2\n"})
    pull = gitea.pull(REPO, "maintainer", [LABEL])
    openers = [gitea.review_comment(pull, "outsider", f"remark {n}", "a.txt", 1) for n in range(8)]
    for _ in range(60):
        gitea.comment(gitea.issue(REPO, "maintainer", [LABEL]), "outsider", "remark")
    for _ in range(2):
        coder.once()
        time.sleep(LAG)
    coder.once()
    lists = ["GET /issues/comments", "GET /issues"]
    assert requests_in(gitea, coder.once) == lists
    gitea.comment(issue, "outsider", "remark")
    gitea.reply(openers[0], "outsider", "a reply")
    reviews = f"GET /pulls/{pull.number}/reviews"
    assert requests_in(gitea, coder.once) == [*lists, reviews, f"{reviews}/{openers[0].review}/comments"]


def test_a_reply_that_takes_a_deleted_ones_place_is_heard(gitea, coder, pull):
    opener = gitea.review_comment(pull, "maintainer", "note-1", "a.txt", 2)
    wrong = gitea.reply(opener, "maintainer", "note-2")
    coder.once()
    time.sleep(1)
    gitea.delete(wrong)
    gitea.reply(opener, "maintainer", "note-3")
    coder.once()
    assert "note-3" in coder.told()[-1]


@pytest.mark.parametrize("login", [ADMIN, "maintainer"])
def test_a_token_that_sees_a_pending_review_neither_delivers_nor_publishes_it(gitea, coder, pull, login):
    coder.env["GITEA_TOKEN"] = gitea.server.tokens[login]
    gitea.review_comment(pull, "maintainer", "note-1", "a.txt", 2)
    pending = gitea.review(pull, "maintainer", "private", "PENDING")
    gitea.review_comment(pull, "maintainer", "private too", "a.txt", 3, pending)
    coder.task("echo Answered.")
    coder.once()
    assert "private" not in "".join(coder.told()) and said(gitea, pull) == ["Answered."]
    assert gitea.read(f"/pulls/{pull.number}/reviews/{pending.review}")["state"] == "PENDING"


def test_work_after_a_merge_gets_a_pull_request_of_its_own(gitea, coder, issue, pull):
    gitea.write("maintainer", "PATCH", f"/pulls/{pull.number}", {"title": "Ready", "body": "It closes nothing."})
    gitea.close(pull, "maintainer", merged=True)
    coder.work(issue, "echo later > b.txt")
    coder.work(issue, "echo last > c.txt")
    wait(lambda: [each["filename"] for each in gitea.read("/pulls/3/files")] == ["b.txt", "c.txt"], "its files")
    assert len(gitea.pulls()) == 2


def test_a_file_that_is_attached_but_not_named_is_given_too(gitea, coder, issue):
    coder.work(issue, "", START)
    coder.task('cat "${LOOP_THREAD_FILE%/*}"/*.png > ../image')
    gitea.attach(image := b"\x89PNG\r\n\x1a\n" + b"pixels" * 10, gitea.comment(issue, "maintainer", "See it."))
    coder.once()
    assert (coder.workspace.parent / "image").read_bytes() == image


def test_what_was_migrated_is_not_taken_for_the_migrators_words(gitea, issue):
    gitea.comment(issue, "maintainer", START)
    [row], migrated = gitea.read("/issues/1/comments"), {"original_author": "outsider"}
    assert GITEA.to_comment(1, "comment", row).author == "maintainer"
    assert GITEA.to_comment(1, "comment", row | migrated).author is None
    assert GITEA.to_item(REPO, gitea.read("/issues/1") | migrated).author is None


def test_a_label_whose_name_repeats_still_selects(gitea, coder, issue):
    gitea.write("maintainer", "POST", "/labels", {"name": LABEL, "color": "#000000"})
    gitea.comment(issue, "maintainer", START)
    time.sleep(LAG)
    coder.once()
    assert len(coder.told()) == 1


def test_refs_and_addresses_are_giteas(gitea, coder, pull):
    review = gitea.review(pull, "maintainer", "note-1")
    inline = gitea.review_comment(pull, "maintainer", "note-2", "a.txt", 2)
    coder.once()
    assert coder.record(Item(REPO, 1))["ref"] == f"gitea:{REPO}#1" and "gitea:" not in coder.cli("status").stdout
    for anchor in (f"#issuecomment-{review.id}", f"#issuecomment-{inline.id}", f"/files#issuecomment-{inline.id}"):
        assert "comment is delivered" in coder.cli("why", f"{gitea.url}/{REPO}/pulls/2{anchor}").stdout
    assert "Gitea has no such item" in coder.cli("why", f"gitea:{REPO}#9").stdout


def test_a_state_root_serves_one_host_wherever_that_moves(gitea, coder, issue, tmp_path):
    coder.work(issue, "", START)
    with running_gitea() as server:
        (tmp_path / "other").mkdir()
        other = Gitea(server, tmp_path / "other")
        coder.configure(gitea={"url": other.url})
        coder.env["GITEA_TOKEN"] = other.token
        assert "use a new state.root" in coder.once().output
    coder.configure(gitea={"url": gitea.url.replace("127.0.0.1", "localhost")})
    coder.env |= {"GITEA_TOKEN": gitea.token, "no_proxy": "127.0.0.1,localhost"}
    coder.work(issue, "", "note-1")
    assert "note-1" in coder.told()[1] and coder.cli("why", f"{gitea.url}/{REPO}/issues/1").returncode == 0
    coder.configure(gitea=None)
    assert "has the records of gitea" in coder.cli("status").stderr


@pytest.mark.parametrize("path", ["", "/api/v1", "/api/v3"])
def test_a_gitea_under_the_key_for_github_is_named(gitea, coder, path):
    coder.configure(gitea=None, github={"apiUrl": gitea.url + path})
    coder.env["GITHUB_TOKEN"] = gitea.token
    doctor = coder.cli("doctor")
    assert "gitea.url" in coder.once().output and "gitea.url" in doctor.stdout + doctor.stderr


def test_init_and_doctor_set_it_up(gitea, tmp_path):
    gitea.write("maintainer", "DELETE", f"/labels/{gitea.label_id(LABEL)}")
    with Coder(gitea, tmp_path / "new") as bot:
        for _ in range(2):
            (bot.workdir / "loop.yaml").unlink()
            options = ["--repo", f"{gitea.url}/{REPO}", "--user", "maintainer", "--command", "true", "--yes"]
            assert f"--gitea {gitea.url} " in bot.cli("init", *options).stderr
            assert bot.cli("init", "--gitea", gitea.url, *options).returncode == 0
        assert [label["name"] for label in gitea.read("/labels")] == [LABEL]

        def faults():
            findings = json.loads(bot.cli("doctor", "--json").stdout)
            return [each["detail"] for each in findings if each["verdict"] != "ok" and each["subject"] != "sandbox"]

        assert faults() == []
        bot.env["GITEA_TOKEN"] = gitea.new_token(BOT, ["read:issue", "read:repository", "read:user"])
        assert faults() == ["the token lacks write:issue and write:repository"]
        assert len(gitea.read("/labels")) == 1 and not gitea.pulls()


def test_an_organizations_label_is_not_made_twice(gitea, tmp_path):
    gitea.ask(OWNER, "POST", "/orgs", {"username": "acme", "visibility": "private"})
    gitea.ask(OWNER, "POST", "/orgs/acme/repos", {"name": "app"})
    gitea.ask(OWNER, "POST", "/orgs/acme/labels", {"name": LABEL, "color": "#000000"})
    with Coder(gitea, tmp_path / "new") as bot:
        for scopes, verdict in ((SCOPES, "warning"), ([*SCOPES, "read:organization"], "ok")):
            bot.env["GITEA_TOKEN"] = gitea.new_token(OWNER, scopes)
            (bot.workdir / "loop.yaml").unlink()
            bot.cli("init", "--gitea", gitea.url, "--repo", "acme/app", "--command", "true", "--yes")
            findings = json.loads(bot.cli("doctor", "--json").stdout)
            assert [each["verdict"] for each in findings if each["subject"] == "label"] == [verdict]
    assert gitea.ask(OWNER, "GET", "/repos/acme/app/labels") == []


def test_doctor_tells_a_wrong_address_from_a_wrong_token(gitea, coder):
    coder.configure(gitea={"url": f"{gitea.url}/{REPO}"})
    assert re.findall(r"FAIL +(\w+)", coder.cli("doctor").stdout) == ["address"]


def test_a_deleted_issue_leaves_nothing_to_retry(gitea, coder, issue):
    coder.configure(use=["status-label"])
    coder.work(issue, "", START)
    gitea.write(OWNER, "DELETE", "/issues/1")
    coder.cli("stop", "1")
    assert coder.named("session.closed") and not problems(coder)


def test_links_from_before_a_rename_still_name_their_item(gitea, coder, issue):
    coder.work(issue, "", START)
    gitea.write(OWNER, "PATCH", "", {"name": "renamed"})
    coder.configure(repositories=[f"{OWNER}/renamed"])
    coder.once()
    assert "session is live" in coder.cli("why", f"{gitea.url}/{REPO}/issues/1").stdout


def test_the_demo_answers_a_newcomers_start():
    argv = [sys.executable, "-m", "tests.support.gitea.demo", str(free_port())]
    with subprocess.Popen(argv, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as demo:
        try:
            told = "".join(iter(demo.stdout.readline, "\n"))
            site, login, password = re.search(r"(http://[\d.:]+)/.*as (\S+), .*password (\S+)", told, re.S).groups()
            api = f"{site}/api/v1/repos/{REPO}"
            with requests.Session() as session:
                session.trust_env, session.auth = False, (login, password)
                session.post(f"{api}/issues/1/comments", json={"body": START}).raise_for_status()
                wait(lambda: session.get(f"{api}/pulls").json(), "the pull request", 60)
        finally:
            demo.terminate()
            demo.communicate()
    assert not listening(int(argv[-1]))
