"""The facts of the item and of an arriving comment, for every config, item and comment at once."""

from collections.abc import Collection, Iterable, Mapping

from loop_machines.check.diagrams import Spread, Truth, Valuation, Value
from loop_machines.check.layout import ASSIGNED, Layout
from loop_machines.check.samples import PEOPLE
from loop_machines.core.compiler import literal
from loop_machines.core.model import Literal
from loop_machines.lifecycle.comments import WRITTEN

Facts = dict[str, Truth]  # one that is left out does not hold


def all_hold(layout: Layout, facts: Mapping[str, Truth], literals: Iterable[Literal]) -> Truth:
    no = layout.space.no
    return layout.space.all_of(facts.get(name, no) if wanted else ~facts.get(name, no) for name, wanted in literals)


def of_item(layout: Layout, now: Valuation) -> Facts:
    space, facts = layout.space, Facts()
    for setting in layout.samples.settings:
        where = space.all_of(now.has(layout.settings[name], value) for name, value in setting.values.items())
        where &= now.has(layout.labelled, setting.is_labelled) & now.has(layout.closed, setting.is_closed)
        for name in setting.facts & layout.samples.facts:
            facts[name] = facts.get(name, space.no) | where
    own = {name: fact for name, fact in layout.rulebook.facts.items() if not fact.per_comment}
    facts |= {name: layout.fields.holds(fact, now.of, {}) for name, fact in own.items()}
    if layout.assigned:
        facts[ASSIGNED] = now.has(layout.assigned)
    return _with_definitions(layout, facts, per_comment=False)


def free(layout: Layout, chosen: Iterable[str], beside: Mapping[str, Truth]) -> Facts:
    """Each may hold or not, wherever what it needs is so."""
    facts = Facts()
    for name in chosen:
        needs = map(literal, layout.program.vocabulary.facts[name].needs)
        facts[name] = (layout.free_facts | layout.lasting)[name].spread[True] & all_hold(
            layout, {**beside, **facts}, needs
        )
    return facts


def is_sample_of(layout: Layout, kinds: Collection[str]) -> Truth:
    """The world has picked a comment of one of these kinds, which the config allows."""
    found = layout.space.no
    for sample, picked in zip(layout.samples.comments, layout.sample.spread.values(), strict=True):
        if sample.comment.kind in kinds:
            found |= picked & layout.settings[PEOPLE].spread[sample.people] if sample.people else picked
    return found


def of_sample(layout: Layout, kinds: Collection[str]) -> Facts:
    facts = Facts()
    for sample, picked in zip(layout.samples.comments, layout.sample.spread.values(), strict=True):
        for name in sample.facts if sample.comment.kind in kinds else ():
            facts[name] = facts.get(name, layout.space.no) | picked
    return facts


def completed(layout: Layout, now: Valuation, given: Facts) -> Facts:
    """With users' own facts about the comment, and then the definitions."""
    rulebook, kind = layout.rulebook, _kind(layout)
    own = {name: fact for name, fact in rulebook.facts.items() if fact.per_comment}
    facts = given | {name: layout.fields.holds(fact, now.of, kind) for name, fact in own.items()}
    return _with_definitions(layout, facts, per_comment=True)


def _with_definitions(layout: Layout, facts: Facts, per_comment: bool) -> Facts:
    for name, definition in layout.rulebook.definitions.items():
        if definition.per_comment == per_comment:
            facts[name] = layout.space.any_of(all_hold(layout, facts, case) for case in definition.cases)
    return facts


def _kind(layout: Layout) -> Spread:
    kinds: dict[Value, Truth] = {}
    for sample, picked in zip(layout.samples.comments, layout.sample.spread.values(), strict=True):
        kind = sample.comment.kind
        for each, where in layout.written_kind.spread.items() if kind in WRITTEN else [(kind, picked)]:
            kinds[each] = kinds.get(each, layout.space.no) | picked & where
    return kinds
