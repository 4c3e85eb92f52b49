"""Names that a user of 0.1.0 was free to take."""

import json
import shutil
import subprocess
import sys

import pytest

from loop_machines.adapters.sqlite.migrations import own_names
from loop_machines.core.parsing import parse
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle import namesakes as taken
from loop_machines.lifecycle.texts import render
from loop_machines.rulebook import originals
from loop_machines.rulebook.converting import convert
from loop_machines.rulebook.loading import load_rulebook, parse_sources
from loop_machines.rulebook.sources import FORMAT_1, read_sources
from loop_machines.rulebook.vocabulary import EVENTS, FACTS
from tests.support import namesakes
from tests.support.editing import edit, loop


@pytest.fixture
def folder(tmp_path, released):
    namesakes.write(tmp_path, released)
    return tmp_path / "machines"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.y*ml")}


def names_in(documents):
    found = set()
    for data in (document.data for document in documents):
        machine, states = data.get("machine"), data.get("states", {})
        found |= {("name", name) for key in ("flags", "counters", "definitions") for name in data.get(key, ())}
        found |= {(key, name) for key in ("notices", "prompts", "commands") for name in data.get(key, ())}
        found |= {("memory", name) for about in data.get("memory", {}).values() for name in about}
        found |= {("name", machine), *(("state", f"{machine}.{state}") for state in states)}
        found |= {("event", f"{machine}.{event}") for each in (data, *states.values()) for event in each.get("on", ())}
    return found


def vocabulary(facts, events):
    return {("name", fact.partition(".")[0]) for fact in facts} | {("event", event) for event in events}


def test_every_name_that_loop_has_taken_since_the_release_is_listed(released):
    program = "import json, engine.lifecycle.vocabulary as v; print(json.dumps([list(v.FACTS), list(v.EVENTS)]))"
    lent = json.loads(subprocess.run([sys.executable, "-c", program], cwd=released, capture_output=True).stdout)
    then = names_in(parse(path.name, path.read_bytes()) for path in FORMAT_1.iterdir()) | vocabulary(*lent)
    now = names_in(parse_sources(read_sources(None)).values()) | vocabulary(FACTS, EVENTS)
    lists = {"name": taken.CELLS, "memory": taken.OBSERVATIONS, "state": taken.STATES, "event": taken.EVENTS}
    lists |= {"notices": taken.NOTICES, "prompts": taken.PROMPTS, "commands": ()}
    missing = {(kind, name) for kind, name in now - then if name not in lists[kind] and " " not in name}
    assert {
        name
        for kind, name in missing
        if name.partition(".")[0] not in taken.MACHINES and name.rpartition(".")[2] not in taken.EVENTS_OF_ANY_MACHINE
    } == set()


def test_they_load_as_they_will_be_written_and_only_names_change(folder):
    before, digest = files_in(folder), load_rulebook(read_sources(folder)).digest
    renaming = originals.rename_namesakes(folder)
    assert renaming.names == sorted(
        ["green", "lagging", "mentioned", "overspent", "repairs", "revoked", "verification", "verification.dismissed"]
    )
    assert load_rulebook(read_sources(folder)).digest == digest and originals.rename_namesakes(folder).files == {}
    assert files_in(folder / "originals") == {name: before[name] for name in renaming.files}
    written = (folder / "verification_own.yaml").read_text()
    for prose in ("the verification of", "An answer is lagging.", "{const: green}", "    repairs: {{", "not lagging.}"):
        assert prose in written
    convert(folder)
    assert {"verification", "verification_own"} <= load_rulebook(read_sources(folder)).program.machines.keys()


def test_a_file_as_windows_saves_it_is_renamed_alike(folder):
    (folder / "verification.yaml").unlink()
    windows = b"\xef\xbb\xbf" + f"# é😀\n{namesakes.OWN}".encode().replace(b"\n", b"\r\n")
    (folder / "verification.yml").write_bytes(windows)
    originals.rename_namesakes(folder)
    assert (folder / "verification_own.yml").read_bytes().replace(b"_own", b"") == windows
    assert "lagging_own" in load_rulebook(read_sources(folder)).program.flags


@pytest.mark.parametrize("writes", range(6))
def test_a_renaming_that_was_cut_short_is_finished(folder, tmp_path, monkeypatch, writes):
    whole, write, left = shutil.copytree(folder, tmp_path / "whole"), originals.write_whole, iter(range(writes))
    originals.rename_namesakes(whole)
    with monkeypatch.context() as patched, pytest.raises(StopIteration):
        patched.setattr(originals, "write_whole", lambda *args: (next(left), write(*args)))
        originals.rename_namesakes(folder)
    originals.rename_namesakes(folder)
    assert files_in(folder) == files_in(whole)


def test_a_state_and_an_event_of_ones_own_in_a_copy_move_aside(folder, tmp_path):
    own = "  overspent:\n    on:\n      lapse:\n        - {when: [turn.overspent], to: overspent, send: [turn.lapse]}\n"
    edit(tmp_path, "turn.yaml", "\nstates:\n", f"\nstates:\n{own}")
    originals.rename_namesakes(folder)
    assert own.replace("overspent", "overspent_own").replace("lapse", "lapse_own") in (folder / "turn.yaml").read_text()


def test_stored_states_timers_and_facts_move_aside_too():
    def stored(own):
        cells = {"turn": f"overspent{own}", f"posting{own}": "due", f"posting{own}.timer": 5.0, "owed": 1}
        return {"cells": cells, "members": [["key", ["authorized", f"mentioned{own}"], [1, 2], {f"deferred{own}": 1}]]}

    assert json.loads(own_names(json.dumps(stored("")))) == stored("_own")


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"mine.yaml": "notices: {overspent: Out of money., overspent_own: Broke.}"}, "already defined"),
        ({"mine.yaml": "facts: {mentioned: {comment.body: {const: x}}}", "edit.yaml": "extend: {}"}, "already defined"),
    ],
)
def test_a_name_that_cannot_safely_move_aside_is_refused_and_nothing_is_written(tmp_path, files, advice):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(Invalid, match=advice):
        load_rulebook(read_sources(tmp_path))
    assert originals.rename_namesakes(tmp_path).files == {}


@pytest.mark.proof
def test_a_text_that_no_rule_uses_moves_aside_too_and_check_says_so(tmp_path):
    edit(tmp_path, "mine.yaml", "", "notices: {overspent: Out of money.}\nprompts: {checkout: Look around.}")
    code, output = loop(tmp_path, "check")
    assert code == 0 and "its own checkout, overspent, so yours get _own" in output


@pytest.mark.parametrize(
    "template",
    [
        "{{ counters.get('repairs', 0) }} repairs. repairs",
        "{% set own = counters %}{{ own . repairs }}",
        "{% for name, count in counters.items() if name == 'repairs' %}{{ count }}{% endfor %} 'repairs'",
    ],
)
def test_a_template_reads_the_same_counter_however_it_reaches_it(folder, tmp_path, template):
    edit(tmp_path, "verification.yaml", "\nnotices:\n", f"\nnotices:\n  mine: |\n    {template}\n")
    renamed = load_rulebook(read_sources(folder)).notices["mine"]
    before = render(template, {"counters": {"repairs": 7}})
    assert render(renamed, {"counters": {"repairs": 0, "repairs_own": 7}}) == before and "7" in before
