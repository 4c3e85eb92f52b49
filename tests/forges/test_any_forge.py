"""What holds on every forge: on the stand-in for GitHub, and on a real Gitea."""

import json
import re
import shutil
import time

import pytest

from tests.support.coder import BRANCH, START, problems, said
from tests.support.driver import LABEL, REPO, wait

pytestmark = pytest.mark.slow
PNG = b"\x89PNG\r\n\x1a\n" + b"pixels" * 10
IMPATIENT = """
extend:
  checks.polled:
    - {replace: owned, when: [session.live], do: [followChecks, {passAfter: 1s}, {passWithoutChecks: 1h}], why: Soon.}
"""


def notes(coder):
    return re.findall(r"note-\d+", "\n".join(coder.told()))


def cycle(coder):
    run = coder.once()
    assert run.returncode == 0, run.output


def until(coder, done):
    """For what a forge does in the background."""
    wait(lambda: cycle(coder) or done(), "a cycle to bring it", 40)


@pytest.fixture
def pull(forge, coder, issue):
    """loop's own, for the issue."""
    coder.work(issue, "printf '1\\n2\\n3\\n' > a.txt", START)
    coder.task("")
    [made] = forge.pulls()
    return made


def test_each_authorized_comment_arrives_once_and_in_order(forge, coder, issue):
    forge.comment(issue, "maintainer", "note-0")
    coder.work(issue, "echo Answered.", START)
    for number in (1, 2, 3):
        forge.comment(issue, "outsider" if number == 2 else "maintainer", f"note-{number}")
    cycle(coder)
    cycle(coder)
    assert notes(coder) == ["note-1", "note-3"] and said(forge, issue) == ["Answered."] * 2


@pytest.mark.parametrize("count", [50, 100, 130])
def test_a_thread_of_any_length_is_read_whole(forge, coder, issue, count):
    for number in range(count - 1):
        forge.comment(issue, "outsider", f"remark {number}.")
    coder.work(issue, 'cp "$LOOP_THREAD_FILE" ../thread', START)
    assert len(re.findall(r"remark \d+", (coder.workspace.parent / "thread").read_text())) == count - 1
    for number in range(count):
        forge.comment(issue, "maintainer", f"note-{number}")
    cycle(coder)
    assert notes(coder) == [f"note-{number}" for number in range(count)]


def test_the_label_and_the_close_decide_what_is_heard(forge, coder):
    cycle(coder)
    issue = forge.issue(REPO, "maintainer")
    coder.work(issue, "", START)
    assert not coder.told()
    forge.label(issue, LABEL, "maintainer")
    cycle(coder)
    forge.close(issue, "maintainer")
    cycle(coder)
    coder.work(issue, "", "note-1")
    assert len(coder.told()) == 1 and json.loads(coder.cli("status", "--json").stdout)["items"][0]["item"] == "closed"


def test_work_becomes_one_draft_whose_words_stay_current(forge, coder, issue, pull):
    assert forge.shown(pull).is_draft and forge.shown(pull).title == "Something is broken"
    coder.work(issue, """echo two > a.txt; echo '{"title": "Better", "body": "Because."}' > "$LOOP_REPORT_FILE" """)
    shown = forge.shown(pull)
    assert (shown.title, shown.is_draft, len(forge.pulls())) == ("Better", True, 1)
    assert "Closes #1\n\nBecause." in shown.body and forge.tree(BRANCH)["a.txt"] == "two" and not problems(coder)


def test_comments_reviews_and_inline_comments_arrive_and_get_their_reactions(forge, coder, pull):
    coder.configure(routing={"reactions": {"enabled": True}})
    written = [
        forge.comment(pull, "maintainer", "note-1"),
        forge.review(pull, "maintainer", "note-2", "CHANGES_REQUESTED"),
        forge.review_comment(pull, "maintainer", "note-3", "a.txt", 2),
    ]
    forge.review_comment(pull, "outsider", "note-4", "a.txt", 3)
    cycle(coder)
    cycle(coder)
    assert notes(coder) == ["note-1", "note-2", "note-3"] and "a.txt:2" in coder.told()[-1]
    assert all("rocket" in forge.reactions(comment) for comment in written)


def test_a_pending_review_stays_private_until_it_is_submitted(forge, coder, pull):
    review = forge.review(pull, "maintainer", "note-1", "PENDING")
    forge.review_comment(pull, "maintainer", "note-2", "a.txt", 1, review)
    coder.work(pull, 'cp "$LOOP_THREAD_FILE" ../thread', "note-0")
    assert notes(coder) == ["note-0"] and "note-2" not in (coder.workspace.parent / "thread").read_text()
    time.sleep(1)  # so that its comment is older than it
    forge.submit(review)
    cycle(coder)
    assert notes(coder) == ["note-0", "note-1", "note-2"]


def test_an_inline_comment_is_answered_in_its_thread_and_a_reply_comes_with_that(forge, coder, pull):
    coder.task("echo In its thread.")
    opener = forge.review_comment(pull, "maintainer", "note-1", "a.txt", 2)
    cycle(coder)
    forge.reply(opener, "maintainer", "note-2")
    cycle(coder)
    cycle(coder)
    assert [(post.path, post.line) for post in forge.posted(pull)] == [("a.txt", 2)] * 2
    assert len(coder.told()) == 3 and re.search(r"note-1.*In its thread.*note-2", coder.told()[-1], re.S)


def test_a_reported_reply_goes_to_the_comment_that_it_names(forge, coder, pull):
    for line in (1, 3):
        forge.review_comment(pull, "maintainer", f"note-{line}", "a.txt", line)
    last_url = """$(echo "$prompt" | grep -oE 'http[^ ]+#(issuecomment-|discussion_r)[0-9]+' | tail -1)"""
    coder.task(f"""echo "{{\\"replies\\": {{\\"{last_url}\\": \\"Yes.\\"}}}}" > "$LOOP_REPORT_FILE" """)
    cycle(coder)
    assert [(post.line, post.body[-4:]) for post in forge.posted(pull)] == [(3, "Yes.")]


def test_a_failed_check_is_told_once_and_a_pass_makes_the_draft_ready(forge, coder, issue, pull):
    (coder.workdir / "machines").mkdir()
    (coder.workdir / "machines/impatient.yaml").write_text(IMPATIENT)
    forge.check(pull, "slow", None)
    forge.check(pull, "build", "failure", "note-1")
    coder.task("""echo '{"verdict": "done"}' > "$LOOP_REPORT_FILE" """)
    cycle(coder)
    cycle(coder)
    assert notes(coder) == ["note-1"] and forge.shown(pull).is_draft
    for name in ("slow", "build"):
        forge.check(pull, name, "success")
    until(coder, lambda: not forge.shown(pull).is_draft)
    assert forge.shown(pull).title == "Something is broken"


def test_a_persons_linked_pull_request_is_worked_on(forge, coder, issue):
    coder.work(issue, "", START)
    forge.commit("topic", {"theirs.txt": "teh\n"})
    pull = forge.pull(REPO, "maintainer", [LABEL], body="Fixes #1")
    cycle(coder)
    coder.work(pull, "echo the > theirs.txt")
    assert forge.tree("topic")["theirs.txt"] == "the" and len(forge.pulls()) == 1


def test_the_status_comment_and_a_label_follow_the_session(forge, coder, issue):
    coder.configure(routing={"announce": {"enabled": True}}, use=["status-label"])
    coder.work(issue, "", START)
    assert len(forge.posted(issue)) == 1 and len(forge.shown(issue).labels) == 2
    coder.work(issue, "", "the-loop stop")
    until(coder, lambda: "stopped" in forge.posted(issue)[0].body.lower())
    assert len(forge.posted(issue)) == 1 and forge.shown(issue).labels == [LABEL]


def test_an_assignment_starts_an_item(forge, coder):
    coder.configure(use=["assign-to-start"])
    issue = forge.issue(REPO, "outsider")
    cycle(coder)
    forge.assign(issue, "bot", "maintainer")
    cycle(coder)
    assert len(coder.told()) == 1


def test_only_a_persons_push_is_an_activity(forge, coder, issue):
    (coder.workdir / "machines").mkdir()
    rule = "{when: [authorized], do: [{addLabel: pushed}], why: To show it.}"
    (coder.workdir / "machines/pushed.yaml").write_text(f"extend: {{item.pushed: [{rule}]}}")
    coder.work(issue, "echo one > a.txt", START)
    coder.work(issue, "echo two > a.txt")
    wait(lambda: forge.tree(BRANCH)["a.txt"] == "two", "the push")
    cycle(coder)
    assert "pushed" not in forge.shown(issue).labels
    forge.commit(BRANCH, {"b.txt": "theirs"})
    until(coder, lambda: "pushed" in forge.shown(issue).labels)


def test_an_attached_image_is_given_as_a_file(forge, coder, issue):
    coder.work(issue, "", START)
    coder.work(issue, 'cat "${LOOP_THREAD_FILE%/*}"/*.png > ../image', f"See ![it]({forge.attach(PNG)})")
    assert (coder.workspace.parent / "image").read_bytes() == PNG


def test_a_deleted_state_root_repeats_nothing(forge, coder, issue, pull):
    coder.work(issue, "echo Answered.", "note-1")
    shutil.rmtree(coder.root)
    cycle(coder)
    coder.work(issue, "echo more > b.txt", "note-2")
    assert notes(coder) == ["note-1", "note-2"] and len(forge.pulls()) == 1
    assert forge.tree(BRANCH).keys() == {"README.md", "a.txt", "b.txt"}


def test_a_refused_token_is_named_and_loses_nothing(forge, coder, issue):
    coder.work(issue, "", START)
    forge.comment(issue, "maintainer", "note-1")
    [variable] = [name for name in coder.env if name.endswith("_TOKEN")]
    coder.env[variable] = "0" * 40
    assert "refused the token" in coder.once().output and coder.cli("doctor").returncode == 1
    coder.env[variable] = forge.token
    cycle(coder)
    assert notes(coder) == ["note-1"]
