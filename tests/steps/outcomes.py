"""The Then steps."""

import json
import re
from pathlib import Path

from pytest_bdd import parsers, then

from loop_machines.lifecycle.comments import MARKER

COUNT = r"(?P<count>no|one|\d+)"


def claim(pattern):
    return then(parsers.re(pattern, re.S))


def number(count):
    return int({"no": 0, "one": 1}.get(count, count))


def stored(world, text):
    comment = world.said[text]
    found = [
        each
        for each in world.loop.ledger.comments.of(world.loop.entry(comment.item).id)
        if each.public_id == comment.node_id
    ]
    return found[0] if found else None


@claim(rf"{COUNT} sessions? ha(?:s|ve) opened(?P<where> on the pull request)?")
def sessions(world, count, where):
    assert world.loop.sessions(world.pull if where else world.item) == number(count)


@claim(rf"the agent has had {COUNT} turns?")
def turns(world, count):
    assert len(world.loop.turns(world.item)) == number(count)


@claim(r'the agent (?:got "(?P<once>.*)" once|never got "(?P<never>.*)"|was sent "(?P<text>.*)" (?P<times>\d+) times)')
def got(world, once, never, text, times):
    assert world.loop.heard(world.item).count(once or never or text) == (1 if once else int(times or 0))


@claim(r'the last prompt (?P<verb>holds|lacks) "(?P<texts>.*)"')
def last_prompt(world, verb, texts):
    """Several texts, joined by `" then "`, must come in that order."""
    prompt = " ".join(world.loop.turns(world.item)[-1].prompt.split())
    places = [prompt.find(text) for text in texts.split('" then "')]
    assert (min(places) >= 0 and places == sorted(places)) if verb == "holds" else max(places) < 0, prompt


@claim(r'the thread file (?P<verb>holds|lacks) "(?P<text>.*)"')
def thread_file(world, verb, text):
    assert (text.replace("\\n", "\n") in world.loop.turns(world.item)[-1].thread) == (verb == "holds")


@claim(r"the recorded command is (?P<name>\w+)")
def recorded(world, name):
    assert world.loop.command(world.item) == (None if name == "none" else name)


@claim("nothing is recorded of the issue")
def unrecorded(world):
    assert world.loop.entry(world.item) is None


@claim(r'"(?P<text>.*)" is (?P<state>baselined|pending|delivered|gaveUp|letGo|unseen)')
def comment_state(world, text, state):
    comment, found = world.said[text], stored(world, text)
    poll = world.loop.record(comment.item)["poll"]
    assert (found.state if found else "unseen") == state
    assert (comment.node_id in poll["seenComments"]) == (state not in ("pending", "unseen"))
    assert (comment.node_id in poll["gaveUp"].get("comments", ())) == (state in ("gaveUp", "letGo"))


@claim(r'"(?P<text>.*)" settled as (?P<outcome>[\w-]+)')
def settled(world, text, outcome):
    comment = world.said[text]
    logged = [e for e in world.loop.events("poll.comment_settled") if e["comment_id"] == comment.node_id]
    poll = world.loop.record(comment.item)["poll"]
    assert [(e["outcome"], e["actor"], e["will_retry"]) for e in logged] == [(outcome, comment.author, False)]
    assert stored(world, text).state == "settled"
    assert comment.node_id in poll["seenComments"]
    assert comment.node_id not in [*poll["commentAttempts"], *poll["gaveUp"].get("comments", ())]


@claim(rf'"(?P<text>.*)" has spent {COUNT} attempts?')
def attempts(world, text, count):
    assert world.loop.record(world.item)["poll"]["commentAttempts"].get(world.said[text].node_id, 0) == number(count)


@claim(r"the opening turn has spent (?P<count>\d+) attempts?(?P<given_up>, and is given up)?")
def opening_attempts(world, count, given_up):
    assert world.loop.record(world.item)["poll"]["spawn"] == {"attempts": int(count), "gaveUp": bool(given_up)}


@claim(r"the (?P<machine>\w+) is in state (?P<state>\w+)")
def machine_state(world, machine, state):
    assert world.loop.entry(world.pull if machine == "link" else world.item).cells[machine] == state


@claim(rf"the log has {COUNT} (?P<name>[\w.]+)(?: with (?P<fields>\{{.*\}}))?")
def logged(world, count, name, fields):
    wanted = json.loads(fields or "{}")
    assert sum(wanted.items() <= event.items() for event in world.loop.events(name)) == number(count)


@claim(r'loop posted (?:"(?P<text>.*)" once|no notice)(?P<where> on the pull request)?')
def posted(world, text, where):
    bodies = [comment.body for comment in world.github.posted(world.pull if where else world.item)]
    assert all(body.startswith(MARKER) for body in bodies)
    if text:
        assert sum(text in body for body in bodies) == 1, bodies
    else:
        assert [body for body in bodies if not body.endswith(("Done.", "made a start."))] == []


@claim(r'loop never posted "(?P<text>.*)"')
def never_posted(world, text):
    assert not [comment for comment in world.github.posted(world.item) if text in comment.body]


@claim(r'"(?P<text>.*)" has the reactions "(?P<names>.*)"')
def reactions(world, text, names):
    assert world.github.reactions(world.said[text]) == names.split()


@claim(r"the workspace was (?P<what>released|published) (?P<count>\d+) times?")
def workspace(world, what, count):
    assert len(getattr(world.loop.harness.workspaces, what)) == int(count)


@claim("the turn was ended")
def ended(world):
    assert world.loop.ledger.history.turns(world.loop.entry(world.item).id)[-1].outcome == "stopped"


@claim(r"the terminal is told (?P<reason>[\w-]+)")
def told(world, reason):
    assert world.rejection == reason


@claim(rf"an idle cycle makes {COUNT} requests, and is charged for none")
def idle(world, count):
    world.loop.harness.wait(600)
    world.loop.cycle(2)
    world.github.reset_counts()
    world.loop.cycle()
    assert (len(world.github.requests), world.github.charged) == (number(count), 0)


@claim(r'the manual\'s (?P<page>\S+) says "(?P<text>.*)"')
def manual(page, text):
    assert text in " ".join((Path(__file__).parents[2] / "docs" / page).read_text().split())


def states_of(world, item, kind):
    return {
        each.state for each in world.loop.ledger.comments.of(world.loop.entry(item).id) if each.comment.kind == kind
    }


@claim("the terminal's commands are settled")
def terminal_commands(world):
    assert states_of(world, world.item, "terminal") == {"settled"}


@claim("the checks that the agent did not hear of are baselined")
def unheard_checks(world):
    assert states_of(world, world.pull, "checks") == {"delivered", "baselined"}


@claim(r"the item went to (?P<state>\w+), and nowhere else")
def item_path(world, state):
    decisions = world.loop.ledger.history.decisions(world.loop.entry(world.item).id)
    assert [each.target for each in decisions if each.machine == "item" and each.source != each.target] == [state]
