"""Each bundled policy has a story and a proof."""

import json

import pytest

from loop_machines.rulebook.bundled import MACHINES
from loop_machines.rulebook.sources import policies_in
from tests.support.editing import edit, loop

POLICIES = list(policies_in(None))


@pytest.mark.parametrize("name", POLICIES)
def test_a_policys_story_holds_with_it_and_not_without(tmp_path, name):
    story = MACHINES / "policies/stories" / f"{name}.yaml"
    code, output = loop(tmp_path, "run", "--story", story)
    assert code == 0, output
    (tmp_path / "without.yaml").write_text(story.read_text().replace(f"use: [{name}]", "use: []"))
    assert loop(tmp_path, "run", "--story", tmp_path / "without.yaml")[0] in (1, 2)


@pytest.mark.proof
@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_is_proved_and_nothing_in_it_is_idle(tmp_path, name):
    code, output = loop(tmp_path, "check", "--use", name, "--json")
    assert code == 0 and not any(json.loads(output[output.index("{") :]).values()), output


@pytest.mark.proof
@pytest.mark.parametrize(
    ("name", "change", "promise"),
    [
        ("mention-only", "comment.unseen.seen: [{amend: talk, add: {when: [turn.idle]}}]", "only a mention costs"),
        ("assign-to-start", "item.assigned: [{amend: handover, drop: {when: [handover]}}]", "nobody unauthorized"),
        ("plan-first", "publishing.kept.retry: [{amend: save, drop: {when: plan.approved}}]", "before the plan"),
        ("second-opinion", "review.idle.answered: [{amend: changed, add: {when: [not opening, owed]}}]", "a review"),
        ("two-person-start", "item.command: [{amend: first-start, add: {when: [not hasText]}}]", "one start is not"),
        ("push-interrupts", "item.pushed: [{amend: interrupt, add: {when: [not opening]}}]", "no turn outlasts"),
    ],
)
def test_an_edit_that_undoes_a_policy_breaks_its_promise(tmp_path, name, change, promise):
    edit(tmp_path, "mine.yaml", "", f"extend:\n  {change}\n")
    code, output = loop(tmp_path, "check", "--use", name, "--save", tmp_path / "found.yaml")
    assert code == 1 and promise in output, output
    code, output = loop(tmp_path, "run", "--story", tmp_path / "found.yaml")
    assert code == 1 and promise in output, output
