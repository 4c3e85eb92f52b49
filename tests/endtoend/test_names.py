"""Edits that take away a name which Python, or a stored record, relies on."""

import re

import pytest

from loop_machines.core.problems import Invalid
from loop_machines.daemon.activation import activate
from loop_machines.lifecycle.names import NEEDED
from loop_machines.lifecycle.policy import Policy
from loop_machines.rulebook.bundled import MACHINES
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import read_sources
from tests.support.driver import LABEL, REPO
from tests.support.editing import edit, loop

TALLY = """format: 2
machine: tally
initial: fresh
flags: {noticed: It has been through a restart.}
states:
  fresh:
    on:
      restarted: [{to: used, do: [{set: noticed}]}]
  used:
    on:
      restarted: [{when: [noticed], to: used}, {to: fresh}]
"""
AS_COUNTER = (
    TALLY.replace("flags: {noticed: It has been through a restart.}", "counters: {noticed: {limit: 2}}")
    .replace("set: noticed", "count: noticed")
    .replace("[noticed]", "[noticed.spent]")
)


def copy_machines(folder, change):
    (folder / "machines").mkdir()
    for path in MACHINES.glob("*.yaml"):
        (folder / "machines" / path.name).write_text(change(path.read_text()))


def renamed_machine(text, name):
    text = text.replace(f"machine: {name}\n", "machine: other\n")
    return re.sub(rf"(?<!emit: )\b{name}\.(?=\w)", "other.", text)


@pytest.mark.parametrize("needed", NEEDED, ids=lambda needed: needed.name)
def test_machines_without_a_needed_name_are_refused_by_that_name(tmp_path, needed):
    if needed.kind == "tag":
        copy_machines(tmp_path, lambda text: text.replace(f"tags: [{needed.name}]", "tags: []"))
    elif needed.kind == "machine":
        copy_machines(tmp_path, lambda text: renamed_machine(text, needed.name))
    elif needed.kind == "notice":
        edit(tmp_path, needed.file, f"  {needed.name}:", "  other:")
    else:
        copy_machines(tmp_path, lambda text: re.sub(rf"\b{needed.name}\b", "other", text))
    code, output = loop(tmp_path, "docs")
    assert code == 2 and re.search(rf"loop needs .*'{needed.name}'", output), output


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ("{a: {when: [b]}, b: {when: [a]}}", "go round in a cycle"),
        ("{a: {when: [authorised]}}", "authorized"),
        ("{authorized: {when: [command]}}", "authorized"),
    ],
)
def test_a_bad_definition_is_refused_with_its_place(tmp_path, definitions, message):
    edit(tmp_path, "mine.yaml", "", f"definitions: {definitions}\n")
    code, output = loop(tmp_path, "docs")
    assert code == 2 and "mine.yaml:1" in output and message in output, output


@pytest.mark.slow
def test_a_stored_machine_or_flag_goes_only_when_the_machines_say_where(bot, issue, start):
    mine = bot.workdir / "machines/tally.yaml"
    edit(bot.workdir, "tally.yaml", "", TALLY)
    start(bot, issue)
    bot.once()

    renamed = TALLY.replace("tally", "score").replace("noticed", "aware")
    mine.write_text(renamed)
    refusal = bot.cli("check").stderr
    assert "1 stored record is in tally.used" in refusal and "1 stored record has noticed" in refusal
    mine.write_text(renamed + "renamed: {tally: score, noticed: aware}\n")
    assert bot.once().returncode == 0

    mine.unlink()
    refusal = bot.once()
    assert refusal.returncode == 2 and "in score.used" in refusal.output and "has aware" in refusal.output
    mine.write_text("forget: [score, aware]\n")
    assert bot.once().returncode == 0
    mine.unlink()
    assert bot.once().returncode == 0


@pytest.mark.parametrize(
    ("edited", "refusal"),
    [
        (TALLY.replace("noticed", "aware") + "renamed: {noticed: openingFailed}", "openingFailed, which is in use"),
        (TALLY.replace("tally", "score") + "renamed: {tally: brake}", "brake, which is in use"),
        (AS_COUNTER, "noticed as a flag per item, but noticed is a counter per item"),
        (AS_COUNTER.replace("noticed", "times") + "renamed: {noticed: times}", "but times is a counter per item"),
    ],
    ids=["onto a flag", "onto a machine", "to another kind", "renamed to another kind"],
)
def test_a_stored_value_never_becomes_something_else(rehearsal, tmp_path, edited, refusal):
    writer = rehearsal.harness.writer

    def take(text):
        (tmp_path / "tally.yaml").write_text(text)
        activate(writer, Policy(writer.policy.config, load_rulebook(read_sources(tmp_path))))

    rehearsal.github.issue(REPO, "maintainer", [LABEL])
    rehearsal.cycle()
    writer.on_decision = lambda decision: None  # the promises are watched for the bundled machines
    take(TALLY)
    writer.broadcast("restarted")
    with pytest.raises(Invalid, match=refusal):
        take(edited)
