"""The language of edits."""

import json
import re

import pytest

from loop_machines.core.problems import Invalid
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import read_sources
from tests.recipes.test_recipes import RECIPES, play
from tests.support.editing import edit, loop
from tests.support.rehearsal import rulebook

GATE = """machine: gate
initial: open
states:
  open:
    on:
      entered session.live: [{to: asking, do: [{run: [ask]}]}]
  asking:
    on:
      runSucceeded: [{to: open, do: [{addLabel: fine}]}]
      runFailed: [{to: open, do: [{addLabel: bad}]}]
"""


def merged(folder, use=(), **files):
    for name, text in files.items():
        edit(folder, f"{name}.yaml", "", text)
    return load_rulebook(read_sources(folder / "machines", use))


def changing(path, *changes):
    return json.dumps({"extend": {path: list(changes)}})


def test_every_bundled_rule_has_a_name_of_its_own():
    for machine in rulebook().program.machines.values():
        for owner in (machine, *machine.states.values()):
            for rules in owner.on.values():
                assert len({rule.name for rule in rules} - {""}) == len(rules), rules[0].where


def test_edits_compose_and_each_rule_says_where_it_came_from(tmp_path):
    one = changing(
        "turn.idle.wanted",
        {"name": "first", "when": "closed"},
        {"name": "second", "when": "followed"},
        {"amend": "otherwise", "add": {"do": {"note": "one"}}},
        {"replace": "braked", "when": ["turns.spent", "watched"], "send": "brake.held"},
    )
    two = changing(
        "turn.idle.wanted",
        {"after": "braked", "name": "third", "when": "tidied"},
        {"amend": "otherwise", "prepend": {"do": [{"note": "two"}]}, "why": "Mine."},
        {"remove": "nothing-waits"},
    )
    rules = merged(tmp_path, one=one, two=two).program.machines["turn"].states["idle"].on["wanted"]
    assert [rule.name for rule in rules] == ["first", "second", "braked", "third", "otherwise"]
    assert [action.argument for action in rules[-1].do] == ["two", None, "one"] and rules[-1].why == "Mine."
    files = [re.findall(r"(\w+)\.yaml", rule.origin) for rule in rules]
    assert files == [["one"], ["one"], ["one"], ["two"], ["turn", "one", "two"]]


@pytest.mark.parametrize(
    ("one", "two"),
    [
        [changing("item.command", {"replace": "stop", "when": "command.stop"})] * 2,
        [changing("item.command", {"remove": "stop"}), changing("item.command", {"amend": "stop", "why": "x"})],
        [changing("item.command", {"before": "stop", "when": "closed"}), changing("item.command", {"remove": "stop"})],
        [changing("item.command", {"amend": "start", "drop": {"do": "pin"}})] * 2,
        [changing("item.command", {"amend": "stop", "to": "waiting"})] * 2,
        ["extend: {turn: {states: {limited: {after: 1m}}}}"] * 2,
        ["extend: {turn: {flags: {mine: x}}}"] * 2,
        ["replace: {notices: {announce: x}}"] * 2,
        ["notices: {mine: x}"] * 2,
        ["remove: {invariants: order holds}", "allow: {order holds: closed}"],
        ["invariants: [{name: mine, never: [closed]}]"] * 2,
    ],
)
def test_two_that_collide_are_refused_with_both_places(tmp_path, one, two):
    with pytest.raises(Invalid, match=r"two\.yaml:1: .*one\.yaml:1"):
        merged(tmp_path, one=one, two=two)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changing("item.command", {"remove": "stp"}), "unknown rule 'stp'; did you mean 'stop'"),
        (changing("itm.command", {"when": "closed"}), "unknown machine 'itm'"),
        (changing("item.armd.retry", {"when": "closed"}), "unknown state 'armd'"),
        (changing("item.comand", {"when": "closed"}), "unknown event 'comand'"),
        (changing("item.entered session.lve", {"when": "closed"}), "unknown state 'lve'"),
        (changing("item.a.b.c", {"when": "closed"}), "write MACHINE.STATE.EVENT"),
        (changing("item.exited session.live", {"when": "closed"}), "entered MACHINE.STATE"),
        (changing("item.command", {"amend": "stop", "do": "pin"}), "put it under `add` or `drop`"),
        (changing("item.command", {"amend": "stop", "drop": {"do": "pin"}}), "unknown entry 'pin'"),
        (changing("item.command", {"before": "stop", "after": "stop"}), "`after` cannot go with `before`"),
        (changing("item.command", {"name": "stop", "when": "closed"}), "is 'stop' too"),
        (changing("item.command", {"after": "stop", "when": "command.stop"}), "can never fire"),
        (changing("session.entered session.live", {"send": "session.pause", "to": "live"}), "cycle"),
        (changing("item.retry", {"do": {"remember": "nobody"}}), "unknown login 'nobody'"),
        (changing("item.retry", {"do": {"agent": "nobody"}}), "unknown agent 'nobody'"),
        ("allow: {order hold: [closed]}", "did you mean 'order holds'"),
        ("replace: {prompts: {nxt: x}}", "did you mean 'next'"),
        ("notices: {mine: '{{ logins.who }}'}", "unknown login 'who'"),
        ("extend: {item: {counters: {repairs: {limit: 2}}}}", "already taken at"),
        ("prompts: {next: x}", "use `replace`"),
        ("definitions: {both: {when: [closed, authorized]}}", "mixes facts"),
        ("extend: {comment: {logins: {who: x}}}", "per item"),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(Invalid, match=r"mine\.yaml:1") as refusal:
        merged(tmp_path, mine=text)
    assert message in str(refusal.value)


def test_an_edit_under_a_bundled_files_name_is_refused(tmp_path):
    with pytest.raises(Invalid, match="give an edit another name"):
        merged(tmp_path, session=changing("session.end", {"when": "closed"}))


def test_the_operator_is_nobodys_login(tmp_path):
    remembering = {"amend": "start", "add": {"do": [{"remember": "starter"}, {"post": "who"}]}}
    mine = {"item": {"logins": {"starter": "x"}}, "item.command": [remembering]}
    edit(tmp_path, "mine.yaml", "", json.dumps({"extend": mine, "notices": {"who": "By <{{ logins.starter }}>"}}))
    _, output = play(tmp_path, {"steps": [{"comment": "the-loop start"}, {"terminal": "stop"}, {"terminal": "start"}]})
    assert re.findall(r"By <(.*)>", output) == ["maintainer", ""]


def test_an_edit_lies_on_a_whole_file_and_on_a_policy(tmp_path):
    edit(tmp_path, "brake.yaml", "after: 1h", "after: 2h")
    mine = {"brake.counting.held": [{"remove": "told"}], "item.observed": [{"remove": "draft"}]}
    machines = merged(tmp_path, ["ignore-drafts"], mine=json.dumps({"extend": mine})).program.machines
    counting = machines["brake"].states["counting"]
    assert counting.after.text == "2h" and len(counting.on["held"]) == 1
    assert "draft" not in [rule.name for rule in machines["item"].rules()]


def test_a_listener_hears_each_change_of_state_once_with_the_comment_in_hand(tmp_path):
    listening = {
        "item.left session.live": [{"do": {"run": ["left"]}}],
        "item.entered session.paused": [{"when": "command.pause", "do": {"run": ["paused"]}}],
        "item.entered comment.delivered": [{"when": "byItemAuthor", "do": {"run": ["delivered"]}}],
        "delivery.queued.entered turn.preparing": [{"do": {"run": ["queued"]}}],
    }
    edit(tmp_path, "mine.yaml", "", json.dumps({"extend": listening}))
    steps = [{"comment": text} for text in ("the-loop start", "one", "the-loop pause", "the-loop pause")]
    code, output = play(tmp_path, {"steps": [*steps, {"expect": {"ran": ["queued", "delivered", "left", "paused"]}}]})
    assert code == 0, output


@pytest.mark.parametrize(("manner", "label"), [("work", "fine"), ("fail", "bad")])
def test_a_machine_hears_how_its_command_ended(tmp_path, manner, label):
    edit(tmp_path, "gate.yaml", "", GATE)
    expected = {"labels": label, "ran": "ask", "posted": ["announce", "reply"]}
    code, output = play(
        tmp_path, {"steps": [{"commands": manner}, {"comment": "the-loop start"}, {"expect": expected}]}
    )
    assert code == 0, output
    assert "runs     ask" in output and f"labels   +{label}" in output


def test_an_old_activity_on_a_linked_pull_request_is_history_too(tmp_path):
    edit(tmp_path, "mine.yaml", "", changing("item.reviewed", {"do": {"run": ["heard"]}}))
    verdicts = [{"activity": "verdict", "pull": True, "assume": assumed} for assumed in (["firstRead"], [])]
    code, output = play(tmp_path, {"steps": [{"item": "touch"}, *verdicts, {"expect": {"ran": "heard"}}]})
    assert code == 0, output


def test_an_agent_for_every_turn_does_not_take_the_reviewers(tmp_path):
    edit(tmp_path, "mine.yaml", "", RECIPES["Give hard items to another agent"])
    steps = [{"agent": "works"}, {"comment": "the-loop start"}, {"finish": "answered", "assume": "workChanged"}]
    story = {"config": {"use": "second-opinion"}, "item": {"labels": "hard"}}
    code, output = play(tmp_path, story | {"steps": [*steps, {"expect": {"agents": ["expert", "reviewer"]}}]})
    assert code == 0, output


def test_the_checker_follows_a_commands_answer(tmp_path):
    edit(tmp_path, "gate.yaml", "", GATE.replace("{addLabel: bad}", "release"))
    code, output = loop(tmp_path, "check")
    assert code == 1 and "The command fails" in output and "no agent runs without a live session" in output


def test_the_checker_tells_a_remembered_login_from_another(tmp_path):
    mine = {
        "item": {"logins": {"starter": "x"}},
        "item.command": [
            {"amend": "start", "add": {"do": {"remember": "starter"}}},
            {
                "before": "stop",
                "when": ["command.stop", "starter.known", "not starter.same"],
                "send": "comment.executed",
            },
        ],
    }
    edit(tmp_path, "mine.yaml", "", json.dumps({"extend": mine}))
    code, output = loop(tmp_path, "check")
    assert code == 1 and "the last authorized command is honoured" in output


def test_diff_and_docs_show_the_merged_rules_and_their_files(tmp_path):
    assert loop(tmp_path, "diff") == (0, "The rules are the bundled ones.\n")
    edit(tmp_path, "mine.yaml", "", changing("item.command", {"amend": "start", "drop": {"do": "brief"}}))
    (tmp_path / "loop.yaml").write_text("repositories: [a/b, {name: c/d, use: status-label}]")
    [gone, come] = json.loads(loop(tmp_path, "diff", "--json")[1])["item.command"]
    assert "[brief, pin]" in gone["text"] and "[pin]" in come["text"] and come["where"].endswith("mine.yaml:1")
    assert (
        "status-label" not in loop(tmp_path, "diff")[1] and "status-label" in loop(tmp_path, "diff", "--repo", "c/d")[1]
    )
    loop(tmp_path, "docs", "--out", tmp_path, "--repo", "c/d")
    page = (tmp_path / "cli/state.md").read_text()
    assert "| `item.yaml`, `mine.yaml` |" in page and "| `policies/status-label.yaml` |" in page


def test_policies_lists_what_exists_and_where_it_is_on(tmp_path):
    (tmp_path / "machines/policies").mkdir(parents=True)
    (tmp_path / "machines/policies/ours.yaml").write_text("means: Our own.")
    (tmp_path / "loop.yaml").write_text("use: plan-first\nrepositories: [a/b, {name: c/d, use: [ours]}]")
    found = {each["name"]: each["on"] for each in json.loads(loop(tmp_path, "policies", "--json")[1])}
    assert (found["plan-first"], found["ours"], found["mention-only"]) == (["a/b"], ["c/d"], [])
    (tmp_path / "loop.yaml").write_text("repositories:\n  - name: c/d\n    use: [plan-frst]")
    code, output = loop(tmp_path, "check")
    assert code == 2 and "loop.yaml:3: unknown policy 'plan-frst'; did you mean 'plan-first'" in output


def test_a_counterexample_says_whom_it_takes_for_someone_else(tmp_path):
    others = {"before": "otherwise", "when": ["starter.known", "not starter.same"], "to": "baselined"}
    remembering = {"amend": "start", "add": {"do": [{"remember": "starter"}]}}
    mine = {"item": {"logins": {"starter": "x"}}, "item.command": [remembering], "comment.unseen.seen": [others]}
    edit(tmp_path, "mine.yaml", "", json.dumps({"extend": mine}))
    code, output = loop(tmp_path, "check")
    assert code == 1 and "as someone who is not remembered as starter" in output


def test_an_unhandled_event_asks_for_a_rule_and_not_for_an_excuse(tmp_path):
    asking = {"on": {"runSucceeded": [{"to": "quiet"}], "runFailed": [{"to": "quiet"}]}}
    asks = {"left turn.running": [{"to": "asking", "do": [{"run": ["ask"]}]}]}
    gate = {"machine": "gate", "initial": "quiet", "states": {"quiet": {}, "asking": asking}, "on": asks}
    edit(tmp_path, "mine.yaml", "", json.dumps(gate))
    code, output = loop(tmp_path, "check")
    assert code == 1 and "EVENT: ignore" in output and "`allow`" not in output, output


def test_a_story_folds_what_a_timer_repeats(tmp_path):
    ticking = {"after": "1h", "on": {"timeout": [{"to": "off", "do": [{"run": ["tick"]}]}]}}
    states = {"off": {"after": "1h", "on": {"timeout": [{"to": "set"}]}}, "set": ticking}
    clock = {"machine": "clock", "initial": "off", "states": states, "on": {"entered item.armed": [{"to": "set"}]}}
    edit(tmp_path, "mine.yaml", "", json.dumps(clock))
    code, output = play(tmp_path, {"steps": [{"comment": "the-loop start"}, {"wait": "24h"}]})
    assert code == 0 and "runs     tick (12 times)" in output and "→ … →" in output, output


def test_the_demo_plays_whatever_the_config_uses(tmp_path):
    (tmp_path / "loop.yaml").write_text("repositories: [octo/repo]\nuse: [plan-first]\n")
    code, output = loop(tmp_path, "run", "--demo")
    assert code == 0 and "Each arrow is a rule" in output, output


def test_extending_a_definition_points_to_replace(tmp_path):
    edit(tmp_path, "mine.yaml", "", "extend:\n  definitions:\n    spawnAllowed: {add: {when: [closed]}}\n")
    code, output = loop(tmp_path, "check")
    assert code == 2 and "mine.yaml:2" in output and "under `replace`" in output


@pytest.mark.parametrize(
    ("event", "step"),
    [
        ("turn.entered turn.running", {"comment": "the-loop start"}),
        ("item.entered item.disarmed", {"comment": "the-loop stop"}),
        ("item.labeled", {"activity": "label", "about": "bug"}),
        ("item.peopleChanged", {"raise": "peopleChanged"}),
    ],
)
@pytest.mark.parametrize(("aim", "ran"), [({}, ["one", "two"]), ({"before": "first"}, ["two"])])
def test_each_edit_hears_news_unless_another_overrules_it_by_name(tmp_path, event, step, aim, ran):
    first = {"name": "first", "when": "not closed", "do": {"run": ["one"]}}
    edit(tmp_path, "one.yaml", "", changing(event, first, {"do": {"run": ["hidden"]}}))
    edit(tmp_path, "two.yaml", "", changing(event, {"when": "labelled", "do": {"run": ["two"]}} | aim))
    code, output = play(tmp_path, {"steps": [{"item": "touch"}, step, {"expect": {"ran": ran}}]})
    assert code == 0, output


def test_a_decision_is_made_once_however_many_edits_have_a_rule_for_it(tmp_path):
    for name, when in [("one", "labelled"), ("two", "not closed")]:
        edit(tmp_path, f"{name}.yaml", "", changing("item.retry", {"when": when, "do": {"run": [name]}}))
    code, output = play(tmp_path, {"steps": [{"item": "touch"}, {"raise": "retry"}, {"expect": {"ran": "two"}}]})
    assert code == 0, output


def test_the_proof_follows_a_listener_that_comes_after_another(tmp_path):
    edit(tmp_path, "one.yaml", "", changing("item.labeled", {"do": {"note": "Labelled."}}))
    edit(tmp_path, "two.yaml", "", changing("item.labeled", {"when": "session.live", "do": "release"}))
    code, output = loop(tmp_path, "check")
    assert code == 1 and "no agent runs without a live session" in output


def test_otherwise_means_an_edits_rule_for_news_and_is_refused_where_two_have_one(tmp_path):
    adding = changing("item.labeled", {"do": {"run": ["one"]}})
    amending = changing("item.labeled", {"amend": "otherwise", "add": {"do": {"run": ["two"]}}})
    acting, ignoring = merged(tmp_path, a=adding, c=amending).program.machines["item"].on["labeled"]
    assert [action.argument for action in acting.do] == [("one",), ("two",)] and ignoring.ignores
    with pytest.raises(Invalid, match=r"a\.yaml:1 and .*b\.yaml:1 are both 'otherwise'"):
        merged(tmp_path, b=adding)


def test_rules_for_news_are_shown_as_they_fire(tmp_path):
    for name in ("one", "two"):
        edit(tmp_path, f"{name}.yaml", "", changing("item.labeled", {"do": {"run": [name]}}))
    assert re.search(r"run: \[one\].*and apart from those: .*run: \[two\]", loop(tmp_path, "diff")[1], re.S)
    _, output = play(tmp_path, {"steps": [{"item": "touch"}, {"activity": "label", "about": "bug"}]})
    assert re.findall(r"labeled .*/(\w+)\.yaml", output) == ["one", "two"]


def test_the_recipe_for_edited_comments_hides_them_from_no_other_edit(tmp_path):
    edit(tmp_path, "a.yaml", "", changing("item.commentEdited", {"do": {"run": ["heard"]}}))
    edit(tmp_path, "b.yaml", "", RECIPES["Send an edited comment again"])
    steps = [{"comment": "the-loop start"}, {"activity": "edit", "about": "Zebra"}]
    code, output = play(tmp_path, {"steps": [*steps, {"expect": {"ran": "heard", "heard": "Zebra"}}]})
    assert code == 0, output
    (tmp_path / "machines/a.yaml").unlink()
    assert merged(tmp_path).activities == {"edit"}


def test_a_label_can_go_on_the_pull_request(tmp_path):
    edit(tmp_path, "mine.yaml", "", changing("item.reviewed", {"do": {"addPullLabel": "seen"}}))
    steps = [{"item": "touch"}, {"activity": "verdict", "pull": True}, {"expect": {"labels": []}}]
    code, output = play(tmp_path, {"steps": steps})
    assert code == 0 and "+seen, on the pull request" in output, output
