"""Machine files that were copied and edited under 0.1.0."""

import json
import shutil

import pytest

from loop_machines.rulebook.loading import load_rulebook, read_sources
from loop_machines.rulebook.upgrading import FORMAT_1
from tests.recipes.test_recipes import STORIES, recipes_in
from tests.support.editing import apply_diff, edit, loop


@pytest.fixture
def copied(released, tmp_path):
    return shutil.copytree(released / "machines", tmp_path / "machines")


def contents(folder):
    documents = load_rulebook(read_sources(folder)).documents
    found = {name: document.data | {"format": 2} for name, document in documents.items()}
    found["invariants.yaml"]["invariants"].sort(key=lambda spec: spec["name"])
    return found


def test_unedited_copies_are_todays_machines(copied):
    assert contents(copied) == contents(None)


def test_the_bases_are_the_released_files(released):
    assert all(path.read_bytes() == (released / "machines" / path.name).read_bytes() for path in FORMAT_1.iterdir())


@pytest.mark.parametrize("title", STORIES)
def test_a_released_recipe_is_the_same_edit_today(released, copied, tmp_path, title):
    for diff in recipes_in(released)[title]:
        apply_diff(tmp_path, diff)
        (tmp_path / "today").mkdir(exist_ok=True)
        apply_diff(tmp_path / "today", diff)
    assert contents(copied) == contents(tmp_path / "today/machines")
    (tmp_path / "story.yaml").write_text(json.dumps(STORIES[title]))
    code, output = loop(tmp_path, "run", "--story", tmp_path / "story.yaml")
    assert code == 0, output


def test_an_edit_and_a_bundled_change_of_one_rule_both_hold_and_each_rule_says_where_it_is(copied, tmp_path):
    edit(tmp_path, "item.yaml", "      do: [brief]\n", "      do: [brief, {note: mine}]\n")
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, ")
    rules = load_rulebook(read_sources(copied)).program.rules()
    [start] = [rule for rule in rules if rule.why == "A start arms the item."]
    [hampered] = [rule for rule in rules if rule.event == "hampered"]
    assert [action.name for action in start.do] == ["brief", "pin", "note"]
    assert start.where == f"{copied}/item.yaml:80" and hampered.where.startswith("bundled item.yaml:")
    assert "publish" not in [action.name for rule in rules if rule.machine == "turn" for action in rule.do]


def test_an_unless_keeps_its_meaning_when_its_promise_or_the_memory_that_it_names_is_gone(copied, tmp_path):
    def amend(promise, unless):
        edit(tmp_path, "invariants.yaml", f"  - name: {promise}\n", f"  - name: {promise}\n    unless: [{unless}]\n")

    edit(
        tmp_path,
        "delivery.yaml",
        "      refuse:\n",
        "      refuse:\n        - {when: [session.paused], why: It is held.}\n",
    )
    amend("nothing stays pending", "suspended, not abandoned")
    amend("an answer is posted", "hourSpent")
    code, output = loop(tmp_path, "check")
    assert code == 1 and "broken promise: a paused session refuses comments" in output
    amend("a paused session refuses comments", "not resolved")
    promises = contents(copied)["invariants.yaml"]
    assert "abandoned" in promises["memory"]["item"] and "hourSpent" not in promises["memory"]["item"]
    code, output = loop(tmp_path, "check")
    assert code == 0 and "All 22 promises hold" in output, output


def test_an_unless_follows_its_case_into_the_promise_that_took_it_over(copied, tmp_path):
    promise = "  - name: a workspace is never released under a session\n"
    edit(tmp_path, "session.yaml", "do: [{emit: session.paused}]", "do: [{emit: session.paused}, release]")
    edit(tmp_path, "invariants.yaml", promise, f"{promise}    unless: [suspended, fromTerminal]\n")
    code, output = loop(tmp_path, "check")
    assert code == 1 and "comments 'the-loop pause'" in output
    edit(tmp_path, "invariants.yaml", "[suspended, fromTerminal]", "[[suspended], [fromTerminal]]")
    code, output = loop(tmp_path, "check")
    assert code == 0, output
