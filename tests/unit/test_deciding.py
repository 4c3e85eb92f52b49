import copy

import pytest

from loop_machines.daemon import writer
from loop_machines.lifecycle.decide import decide
from loop_machines.lifecycle.events import Stepped
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.results import CheckedOut
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import read_sources
from tests.support.driver import LABEL, REPO
from tests.support.editing import edit


@pytest.fixture
def item(rehearsal):
    return rehearsal.github.issue(REPO, "maintainer", [LABEL])


def test_a_decision_follows_from_its_arguments_alone_and_leaves_them_unchanged(rehearsal, item, monkeypatch):
    happenings = set()

    def decide_twice(policy, record, happening):
        untouched = copy.deepcopy(record)
        first, second = decide(policy, record, happening), decide(policy, record, happening)
        assert record == untouched
        assert (first.record, first.jobs, first.rules_fired) == (second.record, second.jobs, second.rules_fired)
        happenings.add(type(happening).__name__)
        return first

    monkeypatch.setattr(writer, "decide", decide_twice)
    for text in ("the-loop start", "more", "the-loop pause", "the-loop resume", "the-loop cleanup"):
        rehearsal.github.comment(item, "maintainer", text)
        rehearsal.cycle()
    assert happenings >= {"ItemRead", "ThreadsRead", "Prepared", "TurnEnded", "WorkSaved", "PostTried"}


@pytest.mark.parametrize("error", [Failure("no such program"), KeyError("a defect"), UnicodeError("bad text")])
def test_an_error_while_a_turn_begins_fails_it_and_frees_its_slot(rehearsal, item, monkeypatch, error):
    rehearsal.configure({"routing.maxConcurrentDispatches": 1})
    begin = rehearsal.agent.begin

    def begin_all_but_one(turn, *others):
        if turn.ref.number == item.number:
            raise error
        begin(turn, *others)

    monkeypatch.setattr(rehearsal.agent, "begin", begin_all_but_one)
    other = rehearsal.github.issue(REPO, "maintainer", [LABEL])
    for each in (item, other):
        rehearsal.github.comment(each, "maintainer", "the-loop start")
    rehearsal.cycle()
    assert rehearsal.record(item)["poll"]["spawn"]["attempts"] == 1
    assert rehearsal.sessions(other) == 1


def test_an_account_that_was_pinned_in_a_failed_read_is_stored_by_the_next(rehearsal, item, monkeypatch):
    def fail(*arguments):
        raise Failure("the read is rolled back")

    with monkeypatch.context() as patch:
        patch.setattr(writer, "decide", fail)
        rehearsal.cycle()
    assert rehearsal.ledger.get("accounts") == {}
    rehearsal.cycle()
    assert list(rehearsal.ledger.get("accounts")) == ["maintainer"]


def fact_at(monkeypatch, fact):
    """The events that have come with this fact."""
    events = []

    def noting(policy, record, happening):
        decision = decide(policy, record, happening)
        steps = [event for event in decision.events if isinstance(event, Stepped) and fact in event.given.facts]
        events.extend(said.send.name for step in steps for said in step.inputs)
        return decision

    monkeypatch.setattr(writer, "decide", noting)
    return events


def test_the_rules_hear_that_the_remote_could_not_be_read(rehearsal, item, monkeypatch):
    events = fact_at(monkeypatch, "remoteUnread")
    rehearsal.github.comment(item, "maintainer", "the-loop start")
    rehearsal.cycle()
    assert events == []
    monkeypatch.setattr(rehearsal.harness.workspaces, "check_out", lambda *_: CheckedOut(is_stale=True))
    rehearsal.github.comment(item, "maintainer", "more")
    rehearsal.cycle()
    assert events == ["turn.ready"]


def test_the_rules_hear_that_a_pull_request_was_closed_unmerged(rehearsal, item, monkeypatch):
    events, github = fact_at(monkeypatch, "pullRejected"), rehearsal.github
    monkeypatch.setattr(rehearsal.harness.workspaces, "is_owed", lambda workspace: True)
    github.comment(item, "maintainer", "the-loop start")
    pull = github.pull(REPO, "maintainer", [LABEL], body="Fixes #1")
    rehearsal.cycle(2)
    assert events == []
    github.close(pull, "maintainer")
    rehearsal.cycle()
    github.comment(item, "maintainer", "try another way")
    rehearsal.cycle()
    assert events == ["publishing.pushed"]


def test_a_broadcast_reaches_each_item_that_has_a_rule_for_it_and_no_other(rehearsal, item, tmp_path):
    rehearsal.cycle()
    assert rehearsal.harness.writer.hearers("retry") == []
    edit(
        tmp_path,
        "item.yaml",
        "      imported:\n        - name",
        "      retry: [{to: armed}]\n      imported:\n        - name",
    )
    rulebook = load_rulebook(read_sources(tmp_path / "machines"))
    rehearsal.harness.writer.policy = Policy(rehearsal.harness.policy.config, rulebook)
    assert rehearsal.harness.writer.hearers("retry") == [rehearsal.entry(item).id]
