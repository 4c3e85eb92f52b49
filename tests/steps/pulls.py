"""The steps about a pull request's way to a merge, the status comment and the day's budget."""

from loop_machines.lifecycle.comments import UNVERIFIED
from loop_machines.lifecycle.failures import Setback, Unavailable
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.receipts import visible_text
from loop_machines.lifecycle.reports import Report
from loop_machines.lifecycle.results import PlanStep
from loop_machines.ports.store import EVERY_ITEM
from loop_machines.story.embedded import EmbeddedWorkspaces, result_of
from loop_machines.views import status
from tests.steps.happenings import phrase
from tests.steps.outcomes import COUNT, claim, number
from tests.support.driver import LABEL, REPO


def answer_with(world, **fields):
    world.loop.agent.behave = lambda turn: result_of(turn, "answered")._replace(**fields)


@phrase(r'verification (?:passes|fails with "(?P<output>.*)")')
def verification(world, output):
    failures = world.loop.harness.workspaces.failures
    failures.pop("verify", None)
    if output:
        failures["verify"] = Setback(UNVERIFIED, "its verification exited 1", output)


@phrase("the base moves")
def base_moves(world):
    world.loop.harness.workspaces.has_base_moved = True
    world.loop.harness.wait(30)


@phrase("the base cannot be fetched")
def base_unread(world):
    world.loop.harness.workspaces.failures["fetch"] = Unavailable("no answer")


@phrase(r'maintainer says "(?P<text>.*)" on (?P<which>a|that) linked pull request(?: of their own)?')
def on_their_own(world, text, which):
    if which == "a":
        world.theirs = world.github.pull(REPO, "maintainer", [LABEL], "Fixes #1")
        world.loop.harness.workspaces.separate.add(Ref("github", REPO, world.theirs.number))
    world.github.comment(world.theirs, "maintainer", text)
    world.loop.cycle()


@claim(r'that linked pull request was told "(?P<text>.*)"')
def theirs_was_told(world, text):
    assert sum(text in post.body for post in world.github.posted(world.theirs)) == 1


@claim(r'loop status says that (?:nothing|"(?P<name>.*)") needs the operator')
def needs_operator(world, name):
    concerns = [concern["name"] for item in status.items(world.loop.ledger, EVERY_ITEM) for concern in item["needsYou"]]
    assert concerns == ([name] if name else [])


@phrase(r'the branch moves on, and then back to a re-run that fails, noting "(?P<note>.*)"')
def moves_back(world, note):
    first = world.pull.sha
    world.github.push(world.pull)
    world.loop.cycle()
    world.github.push(world.pull, head=first)
    job(world, "build", "failure", note)


@phrase("the agent reports that it is done")
def reports_done(world):
    answer_with(world, report=Report(verdict="done"))


@phrase(r"the agent's conversation has cost \$(?P<dollars>[\d.]+)")
def costs(world, dollars):
    answer_with(world, total_cost=float(dollars))


@phrase(r'the agent plans "(?P<text>.*)"')
def plans(world, text):
    world.loop.agent.steps = [PlanStep("Read it", True), PlanStep(text, False)]


@phrase(r'the job (?P<name>\S+) (?:still runs|ends as (?P<conclusion>\w+))(?:, noting "(?P<note>.*)")?')
def job(world, name, conclusion, note):
    world.github.check(world.pull, name, conclusion, notes=[note] if note else [])
    world.loop.cycle()


@phrase("GitHub refuses to list check runs")
def hides_checks(world):
    world.github.fail("check-runs", 403, times=1000)


@phrase("a person makes it a draft again, and no turn changes files")
def drafts_again(world):
    world.pull.draft, world.loop.harness.workspaces = True, EmbeddedWorkspaces()


@phrase("a person deletes the status comment")
def deletes_status(world):
    world.github.delete(world.github.posted(world.item)[0])


@claim(r"the pull request is (?P<state>a draft|ready)")
def is_draft(world, state):
    assert world.pull.draft == (state == "a draft")


@claim(r'the pull request\'s body (?P<verb>holds|lacks) "(?P<text>.*)"')
def body_holds(world, verb, text):
    assert (text in world.pull.body) == (verb == "holds"), world.pull.body


@claim(r'the status comment (?P<verb>holds|lacks) "(?P<text>.*)"')
def status_holds(world, verb, text):
    body = visible_text(world.github.posted(world.item)[0].body)
    assert (text in body) == (verb == "holds"), body


@claim(rf"it was edited {COUNT} times?, and never three times in a minute")
def edits(world, count):
    times = [request.time for request in world.github.requests if request.method == "PATCH"]
    assert len(times) == number(count)
    assert all(third - first > 60 for first, third in zip(times, times[2:], strict=False))
