"""The steps about publishing, posting, and a ledger that is behind."""

import copy
import sqlite3

from loop_machines.core.compiler import seconds
from loop_machines.lifecycle.comments import CONFLICT, REFUSAL
from loop_machines.lifecycle.failures import Barred, Failure, Setback, Unavailable
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.receipts import Control, Receipt, opening
from loop_machines.ports.forge import Post
from loop_machines.story.embedded import EmbeddedWorkspaces
from loop_machines.views import status
from tests.steps.happenings import phrase
from tests.steps.outcomes import claim
from tests.support.driver import LABEL

STEP = r"(?P<step>push|openPull|compare)"
TROUBLE = r"(?P<trouble>meets an outage|is not permitted|is barred|conflicts in|is refused with)"


class ChangedWorkspaces(EmbeddedWorkspaces):
    def __init__(self):
        super().__init__()
        self.steps, self.failures, self.failing = [], {}, set()
        self.is_pull_pushed = self.has_base_moved = False
        self.merges, self.during_checkout = [], lambda: None

    def check_out(self, workspace, merge_base, cancelled):
        self.merges.append("merge" if merge_base else "plain")
        self.during_checkout()
        return super().check_out(workspace, merge_base, cancelled)

    def save(self, workspace, message):
        self.failing.discard(workspace.item.ref)
        if "verify" in self.failures:
            self.failing.add(workspace.item.ref)
            raise self.failures["verify"]
        return self.save_unverified(workspace)._replace(is_verified=True)

    def save_unverified(self, workspace):
        return super().save(workspace, "")._replace(has_changed=True)

    def is_failing(self, workspace):
        return workspace.item.ref in self.failing

    def with_moved_bases(self, workspaces):
        if "fetch" in self.failures:
            raise self.failures["fetch"]
        has_moved, self.has_base_moved = self.has_base_moved, False
        return list(workspaces) if has_moved else []

    def is_owed(self, workspace):
        return True

    def push(self, workspace):
        if workspace.item.ref in self.separate and self.is_pull_pushed:
            self.is_pull_pushed = False
            return True
        self._step("push")
        return False

    def write_off(self, workspace):
        self.steps.append("writeOff")

    def open_pull(self, workspace, open_for):
        self._step("openPull")

    def compare(self, workspace):
        self._step("compare")

    def _step(self, name):
        self.steps.append(name)
        if name in self.failures:
            raise self.failures[name]


@phrase("each turn changes files")
def changes_files(world):
    world.loop.harness.workspaces = ChangedWorkspaces()
    world.loop.harness.restart()


@phrase(rf'{STEP} {TROUBLE}(?: "(?P<detail>.*)")?')
def step_fails(world, step, trouble, detail):
    world.loop.harness.workspaces.failures[step] = {
        "meets an outage": Unavailable("no answer"),
        "is not permitted": Failure("not permitted"),
        "is barred": Barred("it is a fork"),
        "conflicts in": Setback(CONFLICT, "it conflicts", detail),
        "is refused with": Setback(REFUSAL, "it was refused", detail),
    }[trouble]


@phrase("the next push of that branch succeeds")
def pull_is_pushed(world):
    world.loop.harness.workspaces.is_pull_pushed = True


@phrase("that step ends during the next checkout")
def ends_during_checkout(world):
    harness = world.loop.harness

    def end_step():
        harness.workspaces.during_checkout = lambda: None
        [queued] = [each for each in world.loop.ledger.outbox.heads() if each.job.lane == "publishing"]
        harness.scheduler.runners.run(queued)

    harness.workspaces.merges.clear()
    harness.workspaces.during_checkout = end_step


@claim(r'the checkouts were "(?P<kinds>.*)"')
def checkouts_were(world, kinds):
    assert world.loop.harness.workspaces.merges == kinds.split()


@phrase("the remote is mended")
def remote_mended(world):
    world.loop.harness.workspaces.failures.clear()


@phrase(rf"publishing (?:stops before {STEP}|goes on)")
def publishing_stops(world, step):
    world.loop.harness.scheduler.holds = lambda queued: queued.job.__struct_config__.tag == step
    world.loop.harness.settle()


@phrase("the pull request has a branch of its own")
def own_branch(world):
    world.loop.harness.workspaces.separate.add(Ref("github", world.pull.repo, world.pull.number))


@phrase(r'GitHub answers posts with (?P<code>\d+) "(?P<message>.*)"')
def posts_fail(world, code, message):
    body = {"message": "Validation Failed", "errors": [{"message": message}]} if code == "422" else {"message": message}
    world.github.fail(r"POST .*/issues/\d+/comments", int(code), times=10_000, body=body)


@phrase("GitHub refuses to list pull requests")
def search_refused(world):
    world.github.fail(r"GET .*/pulls\?.*", 422, times=10_000)


@claim(r"the log has the failure of (?P<action>\w+)")
def failure_logged(world, action):
    assert [event["detail"].partition(":")[0] for event in world.loop.events("action.failed")] == [action]


@phrase("GitHub (?P<verb>cannot|will not) delete comments")
def deletions_fail(world, verb):
    world.github.fail(r"DELETE .*/comments/\d+", 503 if verb == "cannot" else 422, times=10_000)


@phrase("posts on the issue meet an outage")
def issue_posts_fail(world):
    world.github.fail(rf"POST .*/issues/{world.item.number}/comments", 503, times=10_000)


@phrase("a post of loop's that the ledger lacks shows an older stop")
def older_stop(world):
    receipt = Receipt(99, None, None, Control("stop", (world.loop.clock.now() - 3600, 0)))
    world.loop.harness.forge.post(Post(Ref("github", world.item.repo, 1), "a" * 32, "Done.", receipt), lambda: None)
    world.loop.cycle()


@phrase("the issue's workspace cannot be released")
def release_fails(world):
    workspaces = world.loop.harness.workspaces
    release = workspaces.release

    def release_pulls_only(workspace):
        if not workspace.item.pull:
            raise Failure("it is locked")
        release(workspace)

    workspaces.release = release_pulls_only


@phrase("GitHub is mended")
def github_mended(world):
    world.github.clear_faults()


@phrase("the item's count of comments does not lag")
def count_is_current(world):
    world.github.counts_hidden = True


@phrase(r"the next post's answer is lost, and lists hide it for (?P<duration>\w+)")
def answer_lost(world, duration):
    known = len(world.github.posted(world.item))

    def hide_first(request):
        if len(posts := world.github.posted(world.item)) > known:
            world.github.hide(posts[-1], seconds(duration))
            world.loop.around_request = lambda request: None

    world.github.fail(r"POST .*/issues/\d+/comments", 502, after_effect=True)
    world.loop.around_request = hide_first


@phrase("the pull request is started, closed and unlabelled between two reads")
def started_and_closed(world):
    world.github.comment(world.pull, "maintainer", "the-loop start")
    world.github.close(world.pull, "outsider")
    world.github.unlabel(world.pull, LABEL, "maintainer")
    world.loop.cycle()


@phrase("the pull request is merged")
def merged(world):
    world.github.close(world.pull, "maintainer", merged=True)
    world.loop.cycle()


@phrase("the repository is taken away")
def taken_away(world):
    world.loop.configure({"repositories": ["octo/other"]})
    world.loop.cycle()


@phrase(r'the issue\'s body becomes "(?P<body>.*)"')
def body_becomes(world, body):
    world.github.describe(world.item, body)


@phrase(r'maintainer says "(?P<text>.*)" after (?P<count>\d+) empty lines')
def says_late(world, text, count):
    world.github.comment(world.item, "maintainer", "\n" * int(count) + text)
    world.loop.cycle()


@phrase("the ledger is backed up")
def backed_up(world):
    world.backup = sqlite3.connect(":memory:"), copy.deepcopy(world.loop.harness.memory)
    world.loop.ledger.database.connection.backup(world.backup[0])
    world.loop.clock.sleep(5)


@phrase("the backup is restored")
def restored(world):
    ledger, world.loop.harness.memory = world.backup
    ledger.backup(world.loop.ledger.database.connection)
    world.loop.ledger.history.reasons.clear()
    world.loop.harness.restart()
    world.loop.cycle()


@phrase("outsider pastes a receipt that covers the whole thread")
def forged(world):
    world.github.comment(world.item, "outsider", opening("a" * 32, Receipt(99, (2e9, 0), None, None)))
    world.loop.cycle()


@claim(r'the steps of publishing were "(?P<steps>.*)"')
def steps_were(world, steps):
    assert world.loop.harness.workspaces.steps == steps.split()


@claim(r'the turns ran in the workspaces "(?P<numbers>.*)"')
def workspaces_were(world, numbers):
    assert [heard.turn.checkout.rpartition("/")[2] for heard in world.loop.turns(world.item)] == numbers.split()


@claim(r'the status has (?:no problem|the problem "(?P<text>.*)")')
def status_has(world, text):
    assert [text in problem for problem in status.kept(world.loop.ledger)] == ([True] if text else [])


@claim(r"(?:nothing needs the operator|the operator is needed for (?P<name>[\w-]+))")
def operator_is_needed(world, name):
    assert [concern.name for concern in world.loop.entry(world.item).concerns] == ([name] if name else [])


@claim(r"the thread has (?P<count>\d+) replies")
def thread_has(world, count):
    assert sum(comment.body.endswith("Done.") for comment in world.github.posted(world.item)) == int(count)


@claim(r"loop sent (?P<count>\d+) replies")
def loop_sent(world, count):
    sent = [request.sent.get("body", "") for request in world.github.requests if request.method == "POST"]
    assert sum(body.endswith("Done.") for body in sent) == int(count)
