"""Machine files that were copied and edited under 0.1.0."""

import re
import shutil

import pytest

from loop_machines.rulebook import bundled
from loop_machines.rulebook.converting import Unconvertible, convert
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import FORMAT_1, read_sources
from tests.recipes.test_recipes import RELEASED_STORIES, play
from tests.support.editing import apply_diff, edit, loop


@pytest.fixture
def copied(released, tmp_path):
    return shutil.copytree(released / "machines", tmp_path / "machines")


def recipes_in(project):
    sections = (project / "docs/recipes.md").read_text().split("\n## ")[1:]
    return {section.partition("\n")[0]: re.findall(r"```diff\n(.*?)```", section, re.S) for section in sections}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.yaml")}


def contents(folder):
    documents = load_rulebook(read_sources(folder)).documents
    found = {name: document.data | {"format": 2} for name, document in documents.items()}
    found["invariants.yaml"]["invariants"].sort(key=lambda spec: spec["name"])
    return found


def test_unedited_copies_override_nothing_and_are_put_aside(copied):
    before = files_in(copied)
    assert read_sources(copied) == read_sources(None)
    convert(copied)
    assert files_in(copied) == {} and files_in(copied / "originals") == before


def test_copies_that_only_look_different_are_todays_machines(copied):
    for path in copied.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert contents(copied) == contents(None)
    assert [each.edit for each in convert(copied)] == [b""] * 12


def test_the_bases_are_the_released_files(released):
    assert all(path.read_bytes() == (released / "machines" / path.name).read_bytes() for path in FORMAT_1.iterdir())


@pytest.mark.proof
@pytest.mark.parametrize("title", RELEASED_STORIES)
def test_a_released_recipe_works_as_a_copy_and_as_the_edit_that_it_becomes(released, copied, tmp_path, title):
    for diff in recipes_in(released)[title]:
        apply_diff(tmp_path, diff)
    code, output = play(tmp_path, RELEASED_STORIES[title])
    assert code == 0, output
    before, conversions = files_in(copied), convert(copied)
    assert files_in(copied / "originals") == {each.copy.name: before[each.copy.name] for each in conversions}
    assert not files_in(copied).keys() & files_in(bundled.MACHINES).keys() and convert(copied) == []
    assert sum(each.edit.count(b"\n") for each in conversions) < 50
    for code, output in (loop(tmp_path, "check"), play(tmp_path, RELEASED_STORIES[title])):
        assert code == 0, output


def test_a_copy_that_no_edit_can_say_is_named_and_nothing_changes(copied, tmp_path):
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, ")
    (copied / "comment.yaml").write_text((copied / "comment.yaml").read_text().replace("baselined", "known"))
    before = files_in(copied)
    with pytest.raises(Unconvertible, match=r"comment\.yaml: no edit can make its change to comment\."):
        convert(copied)
    assert files_in(copied) == before and not (copied / "originals").exists()


def test_a_copy_whose_edit_would_collide_with_a_policy_stays_a_copy(copied, tmp_path):
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, {note: mine}, publish, ")
    before = files_in(copied)
    with pytest.raises(Unconvertible, match="collides with machines/policies/plan-first"):
        convert(copied, [[], ["plan-first"]])
    assert files_in(copied) == before and load_rulebook(read_sources(copied, ["plan-first"])).policies == ["plan-first"]


def test_an_edited_prompt_gets_the_bundled_ones_changes_too(copied, tmp_path):
    edit(tmp_path, "prompts.yaml", "was cut short", "was interrupted")
    edit(tmp_path, "prompts.yaml", "    {{ brief }}\n\n    Work item", "    Be brief. {{ brief }}\n\n    Work item")
    convert(copied)
    own, usual = (load_rulebook(read_sources(folder)).prompts for folder in (copied, None))
    assert own["next"] == usual["next"].replace("was cut short", "was interrupted")
    assert own["opening"] == usual["opening"].replace("{{ brief }}", "Be brief. {{ brief }}")
    assert "    next: |\n" in (copied / "prompts-edit.yaml").read_text()


def test_a_conversion_that_was_cut_short_is_finished(copied, tmp_path):
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, ")
    copy = (copied / "turn.yaml").read_bytes()
    convert(copied)
    (copied / "turn.yaml").write_bytes(copy)
    convert(copied)
    assert list(files_in(copied)) == ["turn-edit.yaml"] and (copied / "originals/turn-2.yaml").read_bytes() == copy


def test_a_later_copy_records_its_base_and_so_follows_an_upgrade(tmp_path, monkeypatch):
    (tmp_path / "loop.yaml").write_text("repositories: [octo/repo]")
    assert loop(tmp_path, "init", "--copy-machines")[0] == 0
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, ")
    assert convert(tmp_path / "machines") == []
    upgrade = shutil.copytree(bundled.MACHINES, tmp_path / "next/machines")
    edit(tmp_path / "next", "turn.yaml", "after: 10m", "after: 11m")
    edit(tmp_path / "next", "brake.yaml", "after: 1h", "after: 2h")
    monkeypatch.setattr(bundled, "MACHINES", upgrade)
    for converted in (False, True):
        assert not converted or len(convert(tmp_path / "machines")) == 2
        machines = load_rulebook(read_sources(tmp_path / "machines")).program.machines
        assert (
            machines["turn"].states["limited"].after.text == "11m"
            and machines["brake"].states["counting"].after.text == "2h"
        )
        assert "publish" not in [action.name for rule in machines["turn"].rules() for action in rule.do]


def test_an_edit_and_a_bundled_change_of_one_rule_both_hold_and_each_rule_says_where_it_is(copied, tmp_path):
    edit(tmp_path, "item.yaml", "      do: [brief]\n", "      do: [brief, {note: mine}]\n")
    edit(tmp_path, "turn.yaml", "[reply, publish, ", "[reply, ")
    rules = load_rulebook(read_sources(copied)).program.rules()
    [start] = [rule for rule in rules if rule.why == "A start arms the item."]
    [hampered] = [rule for rule in rules if rule.event == "hampered"]
    assert [action.name for action in start.do] == ["brief", "pin", "note"]
    assert start.where == f"{copied}/item.yaml:80" and hampered.where.startswith("bundled item.yaml:")
    assert "publish" not in [action.name for rule in rules if rule.machine == "turn" for action in rule.do]


@pytest.mark.proof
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
    assert code == 0 and "All 25 promises hold" in output, output


@pytest.mark.proof
def test_an_unless_follows_its_case_into_the_promise_that_took_it_over(copied, tmp_path):
    promise = "  - name: a workspace is never released under a session\n"
    edit(tmp_path, "session.yaml", "do: [{emit: session.paused}]", "do: [{emit: session.paused}, release]")
    edit(tmp_path, "invariants.yaml", promise, f"{promise}    unless: [suspended, fromTerminal]\n")
    code, output = loop(tmp_path, "check")
    assert code == 1 and "comments 'the-loop pause'" in output
    edit(tmp_path, "invariants.yaml", "[suspended, fromTerminal]", "[[suspended], [fromTerminal]]")
    code, output = loop(tmp_path, "check")
    assert code == 0, output
