import copy

import pytest

from loop_machines.daemon import writer
from loop_machines.lifecycle.decide import decide
from loop_machines.lifecycle.failures import Failure
from tests.support.driver import LABEL, REPO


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
