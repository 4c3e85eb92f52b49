"""The checker lets users' facts hold together exactly when some item and comment give that combination."""

from itertools import product
from threading import Event

import pytest

from loop_machines.check.diagrams import Budget, Space
from loop_machines.check.fields import Fields
from loop_machines.lifecycle.userfacts import user_fact

TEXTS = ["", "a", "ann", "bob", "abcd", "abcde", "x" * 9]
CASES = {
    "item.author": ([{"const": "Ann"}, {"enum": ["ann", "bob"]}, {"not": {"const": "bob"}}, {"maxLength": 0}], TEXTS),
    "item.title": ([{"minLength": 4}, {"maxLength": 4}, {"anyOf": [{"const": "a"}, {"minLength": 5}]}], TEXTS),
    "item.body": ([{"pattern": "^a"}, {"const": "bob"}, {"not": {"pattern": "^a"}}], [*TEXTS, "zed"]),
    "item.number": ([{"minimum": 5}, {"maximum": 5}, {"enum": [2, 9]}, {"const": 1}], range(1, 12)),
    "item.draft": ([{"const": True}, {"not": {"const": True}}], [True, False]),
    "item.labels": (
        [{"contains": {"const": "p1"}}, {"contains": {"enum": ["p1", "p2"]}}, {"contains": {"pattern": "^p"}}],
        [[], ["p1"], ["p2"], ["p3"], ["p1", "p2"], ["q"]],
    ),
}


@pytest.mark.parametrize("field", CASES)
def test_the_combinations_are_those_that_values_give(field):
    tests, values = CASES[field]
    facts, space = [user_fact("facts.yaml:1", {field: test}) for test in tests], Space(Budget(10**6, Event()))
    fields = Fields(space, facts, lambda field, name, values: space.choice(name, values))
    truths = [fields.holds(fact, lambda variable: variable.spread, {}) for fact in facts]
    possible = {
        holding
        for holding in product((False, True), repeat=len(facts))
        if space.all_of(truth if holds else ~truth for truth, holds in zip(truths, holding, strict=True)).satisfiable()
    }
    assert possible == {tuple(fact.holds({field: value}) for fact in facts) for value in values}
