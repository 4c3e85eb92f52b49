"""Applies exactly the text of docs/recipes.md."""

import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.editing import apply_diff, loop

STORIES = YAML(typ="safe").load(Path(__file__).with_name("stories.yaml"))


def recipes_in(project):
    sections = (project / "docs/recipes.md").read_text().split("\n## ")[1:]
    return {section.partition("\n")[0]: re.findall(r"```diff\n(.*?)```", section, re.S) for section in sections}


RECIPES = recipes_in(Path(__file__).parents[2])


def test_every_recipe_has_a_story_and_four_amend_a_promise():
    assert list(RECIPES) == list(STORIES)
    assert [at for at, diffs in enumerate(RECIPES.values(), 1) if len(diffs) == 2] == [1, 2, 3, 9]


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_is_proved_and_does_what_it_says(tmp_path, title):
    change, *amendments = RECIPES[title]
    story = tmp_path / "story.yaml"
    story.write_text(json.dumps(STORIES[title]))
    assert loop(tmp_path, "run", "--story", story)[0] == 1, "the story holds without the recipe"
    apply_diff(tmp_path, change)
    for amendment in amendments:
        code, output = loop(tmp_path, "check")
        assert code == 1 and re.search(r"broken promise: (.*)", output)[1] in amendment, output
        apply_diff(tmp_path, amendment)
    for command in (["check"], ["run", "--story", story]):
        code, output = loop(tmp_path, *command)
        assert code == 0, output
