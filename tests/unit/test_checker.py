import json
import re

import pytest

from loop_machines.check import proof, vacuity
from loop_machines.check.proof import Violation
from loop_machines.core.problems import Invalid
from loop_machines.story.replay import replayed
from tests.mutation.__main__ import search
from tests.mutation.mutants import mutants, rulebook_with
from tests.support.editing import edit, loop
from tests.support.rehearsal import rulebook

REFUSAL = """        - to: settled
          do: [{drop: awaiting-start}, {settle: awaiting-start}]"""
OUTSIDERS = "        - name: outsider\n"
SPENT_IS_DROPPED = "{when: [attempts.spent], to: settled, send: [comment.ignored]}"
FACTS = """facts:
  isBot: {comment.bot: {const: true}}
  isInline: {comment.kind: {const: inline}}
  isReview: {comment.kind: {const: review}}
  isDraft: {item.draft: {const: true}}
"""
DAILY = """machine: daily
initial: ticking
states:
  ticking:
    after: 24h
    on:
      restarted: [{to: ticking}]
      timeout: [{to: ticking}]
"""


def leak(*guards):
    when = ", ".join([*guards, "not authorized, not command, not ambiguous, not firstSight, not imported"])
    rule = f"        - {{when: [{when}], to: pending, send: [delivery.open]}}\n"
    return [("comment.yaml", OUTSIDERS, rule + OUTSIDERS), ("facts.yaml", "", FACTS)], "nothing unauthorized reaches"


KNOWN_BUGS = {
    "first sight swallows a start": (
        [("comment.yaml", "[firstSight, not command]", "[firstSight, not fromTerminal]")],
        "an authorized command is executed or rejected",
    ),
    "the item's author silences the thread": (
        [("comment.yaml", OUTSIDERS, "        - {when: [not authorAuthorized], to: baselined}\n" + OUTSIDERS)],
        "an authorized command is executed or rejected",
    ),
    "a refusal stays in flight": (
        [("comment.yaml", REFUSAL, "        - do: [{drop: awaiting-start}]")],
        "refuses comments",
    ),
    "a refusal is filed as a give-up": (
        [("comment.yaml", REFUSAL, REFUSAL.replace("settled", "gaveUp"))],
        "a refusal is never replayed",
    ),
    "a crash sends the running turn's comments again": (
        [("delivery.yaml", "      requeue:\n", "      restarted:\n        - {to: queued}\n      requeue:\n")],
        "nothing is delivered twice",
    ),
    "an upgrade revives an imported command": (
        [
            (
                "comment.yaml",
                "      upgraded:\n        - name: command\n          when: [forLoop]",
                "      upgraded:\n        - when: [ambiguous]",
            )
        ],
        "an authorized command is executed or rejected",
    ),
    "an event meets no rule": (
        [("session.yaml", "      pause: ignore\n", "")],
        "session.paused has no rule for 'pause'",
    ),
    "a live session refuses comments during a turn": (
        [
            (
                "session.yaml",
                "{do: [{react: eyes}], why: The",
                "{when: [turn.running], send: [delivery.refuse]}\n        - {why: The",
            )
        ],
        "nothing is lost",
    ),
    "a stop is rejected during a turn": (
        [("item.yaml", "      when: [stale]\n", "      when: [command.stop, turn.running]\n")],
        "the last authorized command is honoured",
    ),
    "an outsider's edit is pinned": (
        [("item.yaml", "trusted, when: [authorAuthorized], do: [pin], ", "trusted, do: [pin], ")],
        "an outsider's text stays as it was",
    ),
    "a leak while a turn is retrying": leak("turn.retrying"),
    "a leak once the label is off": leak("followed"),
    "a leak that needs two facts": leak("isBot", "isInline"),
    "a leak that needs the item's fact and the comment's": leak("isDraft", "isBot"),
    "a leak behind another comment": leak("some delivery.inflight"),
    "a leak while work is kept": leak("publishing.kept"),
    "a leak on a linked pull request": leak("onLinkedPull"),
    "a comment waits for good, while a daily timer ticks": (
        [
            ("turn.yaml", "[every delivery.answered, session.proceed]", "[every delivery.answered]"),
            ("daily.yaml", "", DAILY),
        ],
        "nothing stays pending",
    ),
    "a post stalls for good, while a timer asks for job after job": (
        [
            ("posting.yaml", "{to: flowing, do: [resendPost], why: It may work now.}", "{to: flowing}"),
            ("daily.yaml", "", DAILY.replace("timeout: [{to: ticking}]", "timeout: [{to: ticking, do: [publish]}]")),
        ],
        "no post stalls for good",
    ),
    "a lower limit in the config loses a comment": (
        [("delivery.yaml", "      dispatch:\n", f"      dispatch:\n        - {SPENT_IS_DROPPED}\n")],
        "nothing is lost",
    ),
    "work waits for a person to reopen a pull request": (
        [("publishing.yaml", "      pushed:\n", "      pushed:\n        - {when: [pullRejected], to: waiting}\n")],
        "saved work reaches a pull request",
    ),
    "one counter is spent before another": (
        [
            ("checks.yaml", "counters:\n", "counters:\n  early: {limit: 2}\n"),
            (
                "checks.yaml",
                "        - {do: [{count: fixes}],",
                "        - {when: [early.spent], send: [turn.launch]}\n"
                "        - {do: [{count: fixes}, {count: early}],",
            ),
        ],
        "has no rule for 'launch'",
    ),
    "an outage is never got over": (
        [("publishing.yaml", "{to: pushing, do: [push], why: It may work now.}", "{to: waiting}")],
        "saved work reaches a pull request",
    ),
}


def report(folder):
    code, output = loop(folder, "check", "--json")
    return code, json.loads(output[output.index("{") :])


def test_the_bundled_machines_keep_their_promises_and_nothing_in_them_is_idle(tmp_path):
    assert report(tmp_path) == (0, {"violations": [], "neverFired": [], "neverArises": [], "undecided": []})


@pytest.mark.proof
@pytest.mark.parametrize("bug", KNOWN_BUGS)
def test_a_known_bug_is_caught_and_its_story_reproduces_it(tmp_path, bug):
    edits, promise = KNOWN_BUGS[bug]
    for change in edits:
        edit(tmp_path, *change)
    story = tmp_path / "found.yaml"
    code, output = loop(tmp_path, "check", "--save", story)
    assert code == 1 and promise in output and re.search(r"machines/\w+\.yaml:\d+: \w+ \w+ -> ", output), output
    assert len(re.findall(r"^  \d+\. ", output, re.M)) <= 12
    code, output = loop(tmp_path, "run", "--story", story)
    assert code == 1 and promise in output, output


@pytest.mark.proof
@pytest.mark.parametrize(
    "name",
    [
        "delivery.inflight.requeue[1]: drop the rule",
        "item.*.command[2]: drop the rule",
        "session.paused.start[1]: retarget to paused",
        "session.live.pause[0]: drop do emit session.paused",
    ],
)
def test_a_mutant_that_a_random_search_breaks_is_caught(name):
    [mutant] = [each for each in mutants() if each.name == name]
    mutated = rulebook_with(mutant)
    violation = proof.prove(mutated)
    assert search(mutated) and replayed(mutated, violation).broken[0].promise == violation.promise


def test_a_history_that_the_daemon_does_not_break_a_promise_on_is_not_called_a_counterexample():
    routing = {
        "authorizedUsers": ["maintainer"],
        "control": {"requireStartCommand": True},
        "spawnOnUnmatched": "labeled",
    }
    story = {"config": {"routing": routing}, "item": {"labelled": True}, "limits": {}, "steps": [{"item": "touch"}]}
    with pytest.raises(Invalid, match="not proved: order holds"):
        replayed(rulebook(), Violation("order holds", "invariants.yaml:1", story))


@pytest.mark.proof
def test_a_users_own_promise_is_proved(tmp_path):
    edit(tmp_path, "invariants.yaml", "invariants:\n", "invariants:\n  - {name: no cleanup, never: [did release]}\n")
    code, found = report(tmp_path)
    [violation] = found["violations"]
    assert code == 1 and violation["promise"] == "no cleanup" and "the-loop cleanup" in violation["counterexample"][1]


@pytest.mark.proof
def test_harmless_edits_are_proved_and_what_can_never_happen_in_them_is_named(tmp_path):
    for change in leak("isInline", "isReview")[0]:
        edit(tmp_path, *change)
    edit(tmp_path, "daily.yaml", "", DAILY)
    edit(tmp_path, "comment.yaml", "do: [{react: rocket}], ", "")
    edit(tmp_path, "session.yaml", "{emit: session.spawned}, announce]", "{emit: session.spawned}]")
    edit(
        tmp_path,
        "link.yaml",
        "      adopted:\n",
        "      adopted:\n        - {when: [closed, spawnAllowed], to: alone}\n",
    )
    own = [
        "{name: unannounced, never: [did announce, closed]}",
        "{name: two kinds, about: comment, never: [isInline, isReview, did include]}",
        "{name: excused, never: [did release, session], unless: [session]}",
        "{name: delivered, about: comment, sometimes: [input, resolved, on turn.answered]}",
    ]
    edit(tmp_path, "invariants.yaml", "invariants:\n", "invariants:\n" + "".join(f"  - {each}\n" for each in own))
    code, output = loop(tmp_path, "check")
    assert code == 0 and "All 29 promises hold" in output, output
    assert sorted(re.findall(r"can never fire within those bounds \((.*)\)", output)) == [
        "comment.seen",
        "link.adopted",
    ]
    assert re.findall(r"never arises \((.*)\)", output) == ["unannounced", "two kinds", "excused"]


@pytest.mark.proof
def test_a_rule_that_two_machines_rule_out_together_is_named(tmp_path):
    rules = "[{when: [brake.counting, item.waiting], do: [{note: never}]}, {when: [brake.counting, item.armed]}]"
    edit(
        tmp_path, "watch.yaml", "", f"machine: watch\ninitial: idle\nstates:\n  idle:\n    on:\n      retry: {rules}\n"
    )
    code, output = loop(tmp_path, "check")
    assert code == 0 and re.findall(r"can never fire within those bounds \((.*)\)", output) == ["watch.retry"]


@pytest.mark.proof
def test_a_rule_that_a_machine_which_it_does_not_name_rules_out_is_named(tmp_path):
    rules = "{calm: {on: {retry: [{when: [publishing.comparing, publishing.kept], to: alarmed}]}}, alarmed: {}}"
    edit(tmp_path, "alarm.yaml", "", f"machine: alarm\ninitial: calm\nstates: {rules}\n")
    edit(tmp_path, "checks.yaml", "  polled:\n", "  dismissed:\n    - {when: [alarm.alarmed], to: trying}\n  polled:\n")
    code, output = loop(tmp_path, "check")
    assert code == 0 and set(re.findall(r"can never fire .* \((.*)\)", output)) == {"alarm.retry", "checks.dismissed"}


@pytest.mark.proof
def test_a_bundled_rule_that_an_edit_elsewhere_has_killed_is_named(tmp_path):
    edit(tmp_path, "turn.yaml", "when: [turns.spent], ", "when: [turns.spent, brake.rested], ")
    code, found = report(tmp_path)
    places = sorted(where.rpartition("/")[2].partition(":")[0] for where in found["neverFired"])
    assert code == 0 and places == [*["brake.yaml"] * 3, "turn.yaml"] and found["undecided"] == []


@pytest.mark.proof
def test_what_the_search_for_idle_rules_cannot_settle_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(vacuity, "WORK_FOR_EACH", 1000)
    code, output = loop(tmp_path, "check")
    assert code == 0 and "the search for one passed its limit" in output and "can never fire" not in output


@pytest.mark.proof
def test_a_history_of_no_progress_shows_the_timer_that_goes_round(tmp_path):
    edit(tmp_path, *KNOWN_BUGS["an outage is never got over"][0][0])
    assert "publishing waiting -> waiting" in loop(tmp_path, "check")[1]


@pytest.mark.proof
def test_a_thing_that_must_happen_and_never_does_is_a_broken_promise(tmp_path):
    wonder = "invariants:\n  - {name: a wonder, sometimes: [closed, spawnAllowed]}\n"
    edit(tmp_path, "invariants.yaml", "invariants:\n", wonder)
    code, output = loop(tmp_path, "check")
    assert code == 1 and "a wonder" in output and "in no history" in output


def test_machines_past_the_limit_are_not_proved(tmp_path, monkeypatch):
    monkeypatch.setitem(proof.MOST_WORK, 1, 100_000)
    code, output = loop(tmp_path, "check")
    assert code == 2 and "not proved: the search passed its limit of 100,000" in output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("invariants:\n", "invariants:\n  - {name: x, never: [waiting]}\n", "'waiting' is seen only by a comment"),
        ("invariants:\n", "invariants:\n  - {name: x, never: [givenUp]}\n", "'givenUp' is seen only by a comment"),
        ("invariants:\n", "invariants:\n  - {name: x, about: comment, never: [some held]}\n", "is for the item"),
        ("  item:\n", "  item:\n    early: {from: [working]}\n", "cannot see 'working'"),
    ],
)
def test_an_observation_that_could_never_hold_there_is_refused(tmp_path, old, new, message):
    edit(tmp_path, "invariants.yaml", old, new)
    code, output = loop(tmp_path, "check")
    assert code == 2 and message in output, output


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"raise": "item.imported", "command": "nope"}, "unknown command 'nope'"),
        ({"comment": "x", "assume": ["authorized", "not authorized"]}, "both true and false"),
        ({"comment": "x", "assume": ["session.live"]}, "unknown fact to assume"),
        ({"raise": "delivery.authorRemoved"}, "say which with `for`"),
        ({"raise": "posting.sent", "for": 1}, "`for` goes only with"),
        ({"item": "touch", "pull": True}, "`pull` goes only with"),
    ],
)
def test_a_step_that_means_nothing_is_refused(tmp_path, step, message):
    (tmp_path / "story.yaml").write_text(json.dumps({"steps": [step]}))
    code, output = loop(tmp_path, "run", "--story", tmp_path / "story.yaml")
    assert code == 2 and message in output, output
