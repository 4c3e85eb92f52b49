import json
import re

import pytest

from loop_machines.check import explorer
from loop_machines.check.counterexamples import as_story
from loop_machines.core.problems import Invalid
from loop_machines.rulebook.loading import check_documents
from loop_machines.story.player import Player
from tests.mutation.mutants import bundled_documents, mutants
from tests.support.editing import edit, loop

REFUSAL = """        - to: settled
          do: [{drop: awaiting-start}, {settle: awaiting-start}]"""
THROTTLED = "    after: 1m\n    doubling: faults\n    on:\n"
KNOWN_BUGS = {
    "first sight swallows a start": (
        [("comment.yaml", "[firstSight, not command]", "[firstSight, not fromTerminal]")],
        "an authorized command is executed or rejected",
    ),
    "the item's author silences the thread": (
        [
            (
                "comment.yaml",
                "        - when: [not authorized]\n",
                "        - {when: [not authorAuthorized], to: baselined}\n        - when: [not authorized]\n",
            )
        ],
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
    "a restart leaves a throttled post waiting": (
        [("posting.yaml", THROTTLED + "      restarted:", THROTTLED + "      upgraded:")],
        "an outage is waited out",
    ),
    "a restart re-arms a give-up": (
        [("comment.yaml", "      upgraded:", "      restarted:")],
        "only an upgrade or a retry",
    ),
    "a crash sends the running turn's comments again": (
        [("delivery.yaml", "      requeue:\n", "      restarted:\n        - {to: queued}\n      requeue:\n")],
        "nothing is delivered twice",
    ),
}


def test_the_bundled_machines_keep_their_promises(tmp_path):
    code, output = loop(tmp_path, "check")
    assert code == 0 and "Bounds:" in output and "promises hold" in output


@pytest.mark.parametrize("bug", KNOWN_BUGS)
def test_a_known_bug_is_caught_and_its_story_reproduces_it(tmp_path, bug):
    edits, promise = KNOWN_BUGS[bug]
    for change in edits:
        edit(tmp_path, *change)
    story = tmp_path / "found.yaml"
    code, output = loop(tmp_path, "check", "--save", story)
    assert code == 1 and promise in output and re.search(r"machines/\w+\.yaml:\d+: \w+ \w+ -> ", output), output
    assert len(re.findall(r"^  \d+\. ", output, re.M)) <= 10
    code, output = loop(tmp_path, "run", "--story", story)
    assert code == 1 and promise in output, output


def test_the_real_engine_breaks_each_promise_that_the_checker_says_a_mutant_does(tmp_path, monkeypatch):
    monkeypatch.setitem(explorer.SITUATIONS_PER_DEPTH, 1, 2000)
    replayed = 0
    for mutant in list(mutants())[::9]:
        documents = dict(bundled_documents())
        documents[mutant.file] = documents[mutant.file]._replace(data=mutant.data)
        try:
            rulebook = check_documents("mutant", documents)
            violation = explorer.explore(rulebook).violations[0]
        except Invalid:  # caught statically, or only by a long history
            continue
        (tmp_path / "story.yaml").write_text(json.dumps(as_story(violation)))
        problems = [each for beat in Player(tmp_path / "story.yaml", rulebook, 1.8e9).play() for each in beat.problems]
        expected = "has no rule for" if violation.promise.startswith("every event") else violation.promise
        assert expected in "".join(problems), mutant.name
        replayed += 1
    assert replayed >= 30


def test_a_users_own_promise_is_proved(tmp_path):
    edit(tmp_path, "invariants.yaml", "invariants:\n", "invariants:\n  - {name: no cleanup, never: [did release]}\n")
    code, output = loop(tmp_path, "check", "--json")
    [violation] = json.loads(output[output.index("{") :])["violations"]
    assert code == 1 and violation["promise"] == "no cleanup" and "the-loop cleanup" in violation["counterexample"][1]


def test_a_rule_that_never_fires_and_a_thing_that_never_happens_are_named(tmp_path):
    edit(
        tmp_path,
        "link.yaml",
        "      adopted:\n",
        "      adopted:\n        - {when: [closed, spawnAllowed], to: alone}\n",
    )
    assert re.search(r"link.yaml:\d+: this rule never fired", loop(tmp_path, "check")[1])
    edit(
        tmp_path,
        "invariants.yaml",
        "invariants:\n",
        "invariants:\n  - {name: a wonder, sometimes: [closed, spawnAllowed]}\n",
    )
    code, output = loop(tmp_path, "check")
    assert code == 1 and "a wonder" in output and "in no history" in output


def test_a_state_space_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(explorer.SITUATIONS_PER_DEPTH, 1, 500)
    code, output = loop(tmp_path, "check")
    assert code == 2 and "more than the limit of 500 situations" in output
