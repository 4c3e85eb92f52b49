"""Applies exactly the text of docs/recipes.md."""

import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.editing import edit, loop

RELEASED_STORIES = YAML(typ="safe").load(Path(__file__).with_name("stories.yaml"))
STORIES = RELEASED_STORIES | YAML(typ="safe").load(Path(__file__).with_name("more_stories.yaml"))
_SECTIONS = (Path(__file__).parents[2] / "docs/recipes.md").read_text().split("\n### ")[1:]
RECIPES = {section.partition("\n")[0]: re.search(r"```yaml\n(.*?)```", section, re.S)[1] for section in _SECTIONS}
NOW_POLICIES = {
    "Hold comments while paused": "hold-while-paused",
    "Ignore draft pull requests": "ignore-drafts",
    "Show a status label, and run a command on a give-up": "status-label",
}


def play(folder, story):
    (folder / "story.yaml").write_text(json.dumps(story))
    return loop(folder, "run", "--story", folder / "story.yaml")


def test_every_story_has_a_recipe_or_a_policy():
    assert STORIES.keys() == RECIPES.keys() | NOW_POLICIES.keys()


@pytest.mark.proof
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_is_proved_and_does_what_it_says(tmp_path, title):
    assert play(tmp_path, STORIES[title])[0] == 1, "the story holds without the recipe"
    change, _, amendment = RECIPES[title].partition("allow:\n")
    if amendment:
        edit(tmp_path, "mine.yaml", "", change)
        code, output = loop(tmp_path, "check")
        assert code == 1 and re.search(r"broken promise: (.*)", output)[1] in amendment, output
    edit(tmp_path, "mine.yaml", "", RECIPES[title])
    for code, output in (loop(tmp_path, "check"), play(tmp_path, STORIES[title])):
        assert code == 0, output


@pytest.mark.parametrize("title", NOW_POLICIES)
def test_a_policy_does_what_its_released_recipe_did(tmp_path, title):
    edit(tmp_path, "mine.yaml", "", RECIPES["Run a command on a give-up"])
    code, output = play(tmp_path, STORIES[title] | {"config": {"use": NOW_POLICIES[title]}})
    assert code == 0, output
