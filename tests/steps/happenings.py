"""The Given and When steps. Either word may open any of them."""

import json
import re
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from pytest_bdd import parsers, step

from loop_machines.core.compiler import seconds
from loop_machines.daemon import housekeeping
from loop_machines.daemon.importing import import_records
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.happenings import Broadcast, Staged
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.lifecycle.times import iso
from loop_machines.story.embedded import result_of
from tests.support.driver import LABEL, REPO

WHO = r"(?P<who>[\w\[\]-]+|a deleted account)"
WHERE = r"(?: on the (?P<where>pull request))?"


def phrase(pattern):
    return step(parsers.re(pattern, re.S))


def login(who):
    return None if who == "a deleted account" else who


def typed(text):
    return text.replace("\\n", "\n").replace("\\r", "\r").replace("MARKER", MARKER)


@pytest.fixture
def world(rehearsal):
    return SimpleNamespace(loop=rehearsal, github=rehearsal.github, item=None, pull=None, said={}, rejection=None)


def target(world, where):
    return world.pull if where else world.item


@phrase(r"(?P<name>\w+\.[\w.]+) is (?:now )?(?P<value>.+)")
def setting(world, name, value):
    world.loop.configure({name: json.loads(value)})


@phrase("this edit:")
def an_edit(world, docstring):
    world.loop.edit(docstring)


@phrase(rf"an? (?P<label>labelled|unlabelled) issue by {WHO}")
def an_issue(world, label, who):
    world.item = world.github.issue(REPO, login(who), [LABEL] * (label == "labelled"))


@phrase(rf'an? (?P<label>labelled|unlabelled) pull request by {WHO} that says "(?P<body>.*)"')
def a_pull(world, label, who, body):
    world.pull = world.github.pull(REPO, login(who), [LABEL] * (label == "labelled"), typed(body))
    world.item = world.item or world.pull


@phrase("an issue that loop has seen")
def a_seen_issue(world):
    an_issue(world, "labelled", "maintainer")
    world.loop.cycle()


@phrase("a live session")
def a_live_session(world):
    world.item = world.item or world.github.issue(REPO, "maintainer", [LABEL])
    world.github.comment(world.item, "maintainer", "the-loop start")
    world.loop.cycle()
    assert world.loop.sessions(world.item) == 1


@phrase(rf'{WHO} (?P<verb>comments|says) "(?P<text>.*)"{WHERE}')
def comments(world, who, verb, text, where):
    """What someone *says*, loop reads at once."""
    world.said[text] = world.github.comment(target(world, where), login(who), typed(text))
    world.loop.cycle(verb == "says")


@phrase(r'"(?P<text>.*)" from a minute ago surfaces late')
def surfaces_late(world, text):
    world.github.clock_offset = -60
    comments(world, "maintainer", "comments", text, None)
    world.github.clock_offset = 0


@phrase(r'"(?P<text>.*)" is edited to "(?P<new>.*)"')
def edited(world, text, new):
    world.github.edit(world.said[text], typed(new))


@phrase(r'"(?P<text>.*)" is deleted')
def deleted(world, text):
    world.github.delete(world.said[text])


@phrase(
    r'maintainer (?P<verb>submits|drafts) the review "(?P<body>.*)" with '
    r'"(?P<inline>.*)" on (?P<path>\S+) line (?P<line>\d+)'
)
def reviews(world, verb, body, inline, path, line):
    world.said[body] = review = world.github.review(world.pull, "maintainer", body, "PENDING")
    world.said[inline] = world.github.review_comment(world.pull, "maintainer", inline, path, int(line), review)
    if verb == "submits":
        world.github.submit(review)


@phrase(r'the review "(?P<body>.*)" is submitted')
def submitted(world, body):
    world.github.submit(world.said[body])


@phrase(r'the description becomes "(?P<body>.*)"')
def described(world, body):
    world.github.describe(world.pull, body)


@phrase(r"the (?:issue|(?P<where>pull request)) is (?P<change>labelled|unlabelled|closed|reopened)")
def changed(world, where, change):
    site, item = world.github, target(world, where)
    if change.endswith("labelled"):
        (site.label if change == "labelled" else site.unlabel)(item, LABEL, "maintainer")
    else:
        (site.close if change == "closed" else site.reopen)(item, "outsider")
    world.loop.cycle()


@phrase(r"loop runs(?: (?P<times>\d+) times)?")
def runs(world, times):
    world.loop.cycle(int(times or 1))


@phrase(r"loop (?P<what>restarts|is upgraded)")
def restarts(world, what):
    world.loop.harness.version += "+next" * (what == "is upgraded")
    world.loop.harness.restart()
    world.loop.cycle()


@phrase(r"(?P<duration>\d+[smhd]) pass(?:es)?")
def time_passes(world, duration):
    world.loop.harness.wait(seconds(duration))


@phrase("the ledger is pruned")
def pruned(world):
    housekeeping.prune(world.loop.harness.tools)


@phrase(r"the agent (?P<manner>fails|answers|is busy)")
def agent_behaves(world, manner):
    outcome = {"fails": "failed", "answers": "answered"}.get(manner)
    world.loop.agent.behave = lambda turn: outcome and result_of(turn, outcome)
    world.loop.harness.settle()


@phrase(r"the turn ends as (?P<outcome>\w+)(?P<received>, with its prompt taken)?")
def turn_ends(world, outcome, received):
    turn = world.loop.turns(world.item)[-1].turn
    world.loop.agent.results[turn.id] = result_of(turn, outcome, bool(received))
    world.loop.harness.settle()


@phrase(r"every slot is (?P<state>taken|free again)")
def slots(world, state):
    world.loop.harness.preparing_waits = state == "taken"
    world.loop.harness.settle()


@phrase("the workspace cannot be made")
def broken_workspace(world):
    world.loop.harness.workspaces.broken = True


@phrase(r"the operator (?P<verb>attaches|detaches)")
def attaches(world, verb):
    world.loop.agent.occupied = verb == "attaches"
    if verb == "detaches":
        world.loop.harness.writer.tell(world.loop.entry(world.item).id, Broadcast("freed"))
        world.loop.harness.settle()


@phrase(r"the operator runs loop (?P<name>\w+)")
def terminal(world, name):
    harness = world.loop.harness
    if name in ("retry", "dismiss"):
        harness.writer.tell(world.loop.entry(world.item).id, Broadcast("retry" if name == "retry" else "dismissed"))
    else:
        world.rejection = harness.intake.command(
            Ref("github", REPO, world.item.number), name, "operator", harness.clock.now()
        )
    world.loop.cycle()


@phrase(
    r"a record is imported with the command (?P<name>\w+)(?P<listed> and "
    r'the comments so far)?(?:, "(?P<lost>.*)" (?P<fate>given up|undelivered))?'
)
def imported(world, name, listed, lost, fate):
    record = {"control": name != "none" and {"command": name, "requestedAt": iso(world.loop.clock.now() - 600)}}
    if listed:
        given_up = {"comments": [world.said[lost].node_id], "version": "20.10.2"} if lost else {}
        record["poll"] = {"seenComments": [comment.node_id for comment in world.item.comments], "gaveUp": given_up}
    if fate == "undelivered":
        record["poll"] = {"seenComments": [], "undelivered": given_up["comments"]}
    import_record(world, record)


def import_record(world, record):
    assert not import_records(world.loop.harness.writer, [(Ref("github", REPO, world.item.number), record)])


@phrase("a record is imported that lists only a deleted comment as undelivered")
def imported_deleted(world):
    control = {"command": "start", "requestedAt": iso(world.loop.clock.now() - 600)}
    import_record(world, {"control": control, "poll": {"seenComments": [], "undelivered": ["IC_gone"]}})


@phrase("a record is imported with a start from 1969")
def imported_early(world):
    import_record(world, {"control": {"command": "start", "requestedAt": "1969-07-20T20:17:00Z"}})


@phrase("loop has opened a pull request for the issue")
def opened_pull(world):
    harness, entry = world.loop.harness, world.loop.entry(world.item)
    pull = harness.forge.open_pull(entry.item, harness.forge.origin(entry.item, "loop/issue-1"), PullText("A", "b"))
    harness.intake.adopt(pull, entry.id)
    world.loop.ledger.items.write(replace(world.loop.entry(world.item), pull=pull.ref.number))
    harness.forge.follow(pull)
    world.pull = world.github._items[REPO][pull.ref.number - 1]
    world.loop.cycle()


@phrase("publishing fails")
def publishing_fails(world):
    result = result_of(world.loop.turns(world.item)[-1].turn, "failed")
    world.loop.harness.writer.tell(world.loop.entry(world.item).id, Staged([inputs.ACTION_FAILED], result))
    world.loop.cycle()


@phrase(r"checks (?P<verdict>fail|pass|are running) on (?:(?P<count>a|\d+) new commits?|the same commit)")
def checks(world, verdict, count):
    for _ in range(int(count) if count and count != "a" else 1):
        if count:
            world.github.push(world.pull)
        world.github.check(world.pull, "unit-tests", {"fail": "failure", "pass": "success"}.get(verdict), "2 broke")
        world.loop.cycle()
        if verdict == "pass":
            time_passes(world, "3m")


@phrase(r'the webhook for "(?P<text>.*)" arrives')
def webhook(world, text):
    assert world.loop.deliver(*world.github.webhook(world.said[text])) == 202
    world.loop.harness.settle()


@phrase(r'"(?P<text>.*)" is missing from every list')
def hidden(world, text):
    world.github.hide(world.said[text], 3600)


@phrase(r"(?P<who>\w+)'s login is claimed by another account")
def claimed(world, who):
    world.github.replace_account(who)
