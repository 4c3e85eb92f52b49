"""Each step that `decide` takes in a random history is a step of the checker's model."""

from collections import defaultdict
from threading import Event

import pytest

from loop_machines.check.diagrams import Budget
from loop_machines.check.model import Model
from loop_machines.check.promises import promises_of
from loop_machines.lifecycle.events import Stepped
from loop_machines.lifecycle.policy import Policy
from loop_machines.story.harness import Harness
from tests.simulation.history import History
from tests.support.following import Follower
from tests.support.rehearsal import rulebook
from tests.support.wandering import Wanderer

WAITING = 4


@pytest.fixture(scope="module")
def follower():
    return Follower(Model(rulebook(), promises_of(rulebook()), WAITING, Budget(10**12, Event())))


@pytest.fixture
def steps(monkeypatch):
    """By item, each step that was committed."""
    taken, observe = defaultdict(list), Harness._observe

    def noting(harness, decision):
        taken[decision.record.own.id] += [event for event in decision.events if isinstance(event, Stepped)]
        observe(harness, decision)

    monkeypatch.setattr(Harness, "_observe", noting)
    return taken


def followed(follower, steps):
    """How many moments there were."""
    total = 0
    for taken in steps.values():
        moments = list(follower.moments(taken))
        done = follower.follow(moments)
        assert done == len(moments), [
            (each.said.send.name, sorted(each.facts)) for each in moments[max(0, done - 4) : done + 3]
        ]
        total += done
    return total


@pytest.mark.parametrize("seed", range(16))
def test_a_random_story_is_a_history_of_the_model(follower, steps, seed):
    assert Wanderer(rulebook(), seed, most_waiting=WAITING - 2).wander(120) == []
    assert followed(follower, steps) >= 50


@pytest.mark.parametrize("seed", range(8))
def test_a_simulated_history_with_the_github_adapter_is_a_history_of_the_model(follower, steps, seed):
    history = History(seed)
    harness = history.loop.harness
    history.calm = True
    harness.reconfigure(Policy(harness.policy.config, rulebook(), follower.layout.highest))
    history.calm = False
    history.play()
    assert followed(follower, steps) >= 20


@pytest.mark.parametrize("part", ["rules", "facts", "after", "memories"])
def test_a_step_that_decide_did_not_take_is_none_of_the_models(follower, steps, part):
    player = Wanderer(rulebook(), 0).player
    player.take({"item": "label"})
    player.take({"configure": {"routing": {"spawnOnUnmatched": "labeled"}}})
    player.take({"comment": "the-loop start"})
    [taken] = steps.values()
    *earlier, last = follower.moments(taken)
    assert follower.follow([*earlier, last]) == len(earlier) + 1
    wrong = last.facts | {"closed"} if part == "facts" else getattr(earlier[0], part)
    assert follower.follow([*earlier, last._replace(**{part: wrong})]) == len(earlier)
