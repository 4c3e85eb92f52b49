"""The interpreter alone, on tiny machines with a vocabulary of their own: a shop, and its orders."""

from copy import deepcopy

import pytest

from loop_machines.core.compiler import compile_machines
from loop_machines.core.document import Document
from loop_machines.core.interpreter import MAX_DOUBLINGS, Input, Timer, begin, newcomer, step, timers
from loop_machines.core.model import Given, Send, Term, Verb, Vocabulary

VOCABULARY = Vocabulary(
    member="order",
    facts={"sunny": Term(""), "busy": Term(""), "paid": Term("", per_member=True)},
    actions={"say": Verb("", takes="text")},
    events={},
    arguments={},
    settings=frozenset({"patience"}),
)


def machine(name, states, **rest):
    """It begins in its first state. Each is given by its rules, or by a whole spec with `on` or `final`."""
    specs = {state: spec if {"on", "final"} & set(spec) else {"on": spec} for state, spec in states.items()}
    return {"machine": name, "initial": next(iter(states)), "states": specs, **rest}


def saying(text, **rest):
    return {"do": [{"say": text}], **rest}


class Shop:
    def __init__(self, *machines, limits=None):
        self.program = compile_machines([Document("test", each, {}) for each in machines], VOCABULARY)
        self.snapshot = begin(self.program)
        self.limits = limits or {}

    def take(self, *inputs, facts=(), now=0):
        given = Given(frozenset(facts), {"patience": 7}, self.limits, now)
        outcome = step(self.program, self.snapshot, inputs, given)
        self.snapshot = outcome.snapshot
        return outcome

    def order(self, key, *facts):
        return newcomer(self.program, key, frozenset(facts))

    def cell(self, name):
        return dict(zip(self.program.root, self.snapshot.cells, strict=True))[name]

    def keys(self):
        return [member.key for member in self.snapshot.members]

    def timers(self):
        return timers(self.program, self.snapshot)


def event(name, member=None, every=False):
    return Input(Send(*name.split("."), every), member)


def said(outcome):
    return [effect.action.argument for effect in outcome.effects]


ORDER = machine(
    "order",
    {
        "new": {"place": [{"to": "open"}]},
        "open": {
            "ship": [saying("shipped", when="paid", to="done", send="shop.thank")],
            "hold": [{"to": "held"}],
        },
        "held": {"after": "5s", "on": {"timeout": [{"to": "open"}]}},
        "done": {"final": True},
    },
    per="order",
)
THANKING = machine(
    "shop", {"open": {"thank": [saying("thanks", when="some order.done")], "ask": [saying("yes", when="paid")]}}
)


def test_the_first_rule_that_matches_is_the_only_one_to_fire():
    shop = Shop(machine("shop", {"open": {"go": [saying("a", when="sunny"), saying("b", when="busy"), saying("c")]}}))
    assert said(shop.take(event("shop.go"), facts=["sunny", "busy"])) == ["a"]
    assert said(shop.take(event("shop.go"), facts=["busy"])) == ["b"]
    assert said(shop.take(event("shop.go"))) == ["c"]


def test_a_states_rules_come_before_the_machines():
    shop = Shop(machine("shop", {"open": {"go": [saying("state", when="sunny")]}}, on={"go": [saying("machine")]}))
    assert said(shop.take(event("shop.go"), facts=["sunny"])) == ["state"]
    assert said(shop.take(event("shop.go"))) == ["machine"]


@pytest.mark.parametrize("facts", [[], ["sunny"], ["busy"], ["sunny", "busy"]])
def test_a_guard_needs_each_of_its_facts(facts):
    shop = Shop(machine("shop", {"shut": {"go": [{"when": ["sunny", "not busy"], "to": "open"}]}, "open": {}}))
    shop.take(event("shop.go"), facts=facts)
    assert shop.cell("shop") == ("open" if facts == ["sunny"] else "shut")


def test_sends_run_depth_first_after_the_move_and_before_the_next_input():
    shop = Shop(
        machine("shop", {"shut": {"go": [saying("shop", to="open", send=["till.one", "till.two"])]}, "open": {}}),
        machine("till", {"ready": {"one": [saying("one", send="bell.ring")], "two": [saying("two")]}}),
        machine("bell", {"ready": {"ring": [saying("ring", when="shop.open")]}}),
    )
    outcome = shop.take(event("shop.go"), event("till.two"))
    assert said(outcome) == ["shop", "one", "ring", "two", "two"]
    assert [effect.cause for effect in outcome.effects] == [0, 0, 0, 0, 1]


def test_every_goes_in_order_to_the_members_that_handle_it():
    shop = Shop(THANKING, ORDER)
    orders = [shop.order("z", "paid"), shop.order("unpaid"), shop.order("held", "paid"), shop.order("a", "paid")]
    shop.take(*(event("order.place", order) for order in orders), event("order.hold", "held"))
    outcome = shop.take(event("order.ship", every=True))
    assert [fired.key for fired in outcome.fired if fired.machine == "order"] == ["z", "a"]
    assert shop.keys() == ["unpaid", "held"]


def test_every_to_a_root_machine_may_go_unhandled():
    shop = Shop(machine("shop", {"open": {"go": [saying("a", when="sunny")]}}))
    assert shop.take(event("shop.go", every=True), event("shop.other", every=True)).fired == []
    assert said(shop.take(event("shop.go", every=True), facts=["sunny"])) == ["a"]


def test_a_newcomer_joins_only_through_its_own_machine():
    shop = Shop(THANKING, ORDER)
    assert said(shop.take(event("shop.ask", shop.order("a", "paid")))) == ["yes"]
    assert shop.keys() == []
    shop.take(event("order.place", shop.order("a")))
    assert shop.keys() == ["a"]


def test_a_newcomer_that_has_not_joined_does_not_retire():
    order = machine("order", {"new": {"close": [{"to": "done"}]}, "done": {"final": True}}, per="order")
    shop = Shop(order, machine("till", {"open": {"ring": [{"send": ["order.close"]}]}}))
    assert shop.take(event("till.ring", shop.order("a"))).retired == []


def test_a_member_retires_after_its_inputs_sends_and_before_the_next_input():
    shop = Shop(THANKING, ORDER)
    shop.take(event("order.place", shop.order("a", "paid")))
    outcome = shop.take(event("order.ship", "a"), event("shop.thank"))
    assert said(outcome) == ["shipped", "thanks"]
    slot = shop.program.machines["order"].slot
    assert outcome.effects[0].member.cells[slot] == "open"
    assert [(member.key, member.cells[slot]) for member in outcome.retired] == [("a", "done")]
    assert shop.keys() == []


def test_a_timer_is_armed_on_entry_and_disarmed_by_leaving_or_firing():
    waiting = {"after": "patience", "on": {"stay": [{}], "leave": [{"to": "idle"}], "timeout": [saying("late")]}}
    shop = Shop(machine("shop", {"idle": {}, "waiting": waiting}, on={"wait": [{"to": "waiting"}]}))
    shop.take(event("shop.wait"), now=100)
    shop.take(event("shop.stay"), now=101)
    assert shop.timers() == [Timer(107, event("shop.timeout"))]
    shop.take(event("shop.wait"), now=102)
    assert shop.timers()[0].deadline == 109
    assert said(shop.take(shop.timers()[0].input)) == ["late"]
    assert shop.timers() == []
    shop.take(event("shop.wait"), event("shop.leave"))
    assert shop.timers() == []


def test_each_member_has_its_own_timer():
    shop = Shop(THANKING, ORDER)
    for now, key in enumerate("ab"):
        shop.take(event("order.place", shop.order(key)), event("order.hold", key), now=now)
    assert shop.timers() == [Timer(5, event("order.timeout", "a")), Timer(6, event("order.timeout", "b"))]


def test_a_delay_doubles_with_its_counter_up_to_a_ceiling():
    waiting = {"after": "10s", "doubling": "tries", "on": {"fail": [{"do": [{"count": "tries"}], "to": "waiting"}]}}
    shop = Shop(machine("shop", {"waiting": waiting}, counters={"tries": {"limit": 99}}), limits={"tries": 99})
    deadlines = []
    for _ in range(30):
        shop.take(event("shop.fail"))
        deadlines.append(shop.timers()[0].deadline)
    assert deadlines[:4] == [10, 20, 40, 80]
    assert deadlines[-1] == 10 * 2**MAX_DOUBLINGS


COUNTING = machine(
    "shop",
    {
        "open": {
            "fail": [{"do": [{"count": "tries"}]}],
            "forget": [{"do": [{"reset": "tries"}]}],
            "ask": [saying("spent", when="tries.spent"), saying("last", when="tries.last"), saying("more")],
        }
    },
    counters={"tries": {"limit": 3}},
)


def test_a_counter_stops_at_its_limit():
    shop = Shop(COUNTING, limits={"tries": 3})
    assert said(shop.take(*[event("shop.fail"), event("shop.ask")] * 4)) == ["more", "last", "spent", "spent"]
    assert shop.cell("tries") == 3
    shop.take(event("shop.forget"))
    assert shop.cell("tries") == 0


def test_a_counter_with_a_limit_of_zero_never_counts():
    shop = Shop(COUNTING, limits={"tries": 0})
    assert said(shop.take(event("shop.fail"), event("shop.ask"))) == ["more"]
    assert shop.cell("tries") == 0


def test_a_flag_is_set_and_cleared():
    flip = [{"when": "lit", "do": [{"clear": "lit"}, {"say": "off"}]}, {"do": [{"set": "lit"}, {"say": "on"}]}]
    shop = Shop(machine("shop", {"open": {"flip": flip}}, flags={"lit": ""}))
    assert said(shop.take(*[event("shop.flip")] * 3)) == ["on", "off", "on"]


@pytest.mark.parametrize("unhandled", [event("shop.other"), event("shop.ask"), event("order.ship", "absent")])
def test_an_unhandled_event_is_reported_and_changes_nothing(unhandled):
    shop = Shop(THANKING, ORDER)
    outcome = shop.take(unhandled)
    assert [(fired.event, fired.rule) for fired in outcome.fired] == [(unhandled.send.event, None)]
    assert outcome.snapshot == begin(shop.program)
    assert outcome.effects == []


def test_an_ignored_event_is_handled():
    [fired] = Shop(machine("shop", {"open": {"go": "ignore"}})).take(event("shop.go")).fired
    assert fired.rule.ignores


def test_a_step_leaves_its_input_unchanged():
    shop = Shop(COUNTING, ORDER, limits={"tries": 3})
    shop.take(event("order.place", shop.order("a")))
    before = shop.snapshot
    inputs = [event("shop.fail"), event("order.hold", "a"), event("order.place", shop.order("b"))]
    copies = deepcopy((before, inputs))
    first = shop.take(*inputs)
    assert first.snapshot != before
    assert (before, inputs) == copies
    shop.snapshot = before
    assert shop.take(*inputs) == first
