"""Small wrong edits of the bundled machines."""

import copy
import random
from functools import cache, reduce
from operator import getitem
from typing import NamedTuple

from loop_machines.rulebook.loading import check_documents, load_rulebook
from loop_machines.rulebook.sources import read_sources


class Mutant(NamedTuple):
    name: str
    file: str
    data: dict


@cache
def bundled_documents():
    return load_rulebook(read_sources(None)).documents


ADDED_RULES = 300


def mutants():
    return [*_edited_rules(), *_added_rules(), *_edited_states()]


def rulebook_with(mutant):
    """Raises Invalid for one whose text shows the fault."""
    documents = dict(bundled_documents())
    documents[mutant.file] = documents[mutant.file]._replace(data=mutant.data)
    return check_documents("mutant", documents)


class Handler(NamedTuple):
    """One event's rules, in one state or for the whole machine."""

    file: str
    place: tuple
    event: str
    rules: list

    @property
    def data(self):
        return bundled_documents()[self.file].data

    def with_rules(self, at, change, rules):
        mutated = copy.deepcopy(self.data)
        handlers = reduce(getitem, self.place, mutated)
        handlers[self.event] = rules
        if not rules:
            del handlers[self.event]
        state = self.place[1] if len(self.place) > 1 else "*"
        return Mutant(f"{mutated['machine']}.{state}.{self.event}[{at}]: {change}", self.file, mutated)


def _handlers():
    for file, document in bundled_documents().items():
        data = document.data
        for place in [("on",)] + [("states", state, "on") for state in data.get("states", {})]:
            for event, rules in reduce(lambda node, key: node.get(key, {}), place, data).items():
                if rules != "ignore":
                    yield Handler(file, place, event, rules)


def _edited_rules():
    for handler in _handlers():
        for at, rule in enumerate(handler.rules):
            for change, replacement in _changes(rule, list(handler.data["states"])):
                yield handler.with_rules(at, change, [*handler.rules[:at], *replacement, *handler.rules[at + 1 :]])


def _added_rules():
    """Each does what another rule of its event or its machine does, under one to three random guards."""
    chance, handlers = random.Random(0), list(_handlers())
    facts = sorted(load_rulebook(read_sources(None)).program.facts)
    for _ in range(ADDED_RULES):
        [handler] = chance.choices(handlers, [len(each.rules) for each in handlers])
        others = [rule for each in handlers if each.file == handler.file for rule in each.rules]
        model = chance.choice(chance.choice([handler.rules, others]))
        guards = [chance.choice(["", "", "not "]) + fact for fact in chance.sample(facts, chance.randint(1, 3))]
        at = chance.randrange(len(handler.rules))
        rules = [*handler.rules[:at], model | {"when": guards}, *handler.rules[at:]]
        yield handler.with_rules(at, f"when {', '.join(guards)}: {model['why']}", rules)


def _edited_states():
    for file, document in bundled_documents().items():
        states = document.data.get("states", {})
        tags = sorted({tag for state in states.values() for tag in state.get("tags", ())})
        for name, state in states.items():
            for change, edited in _state_changes(state, tags):
                data = document.data | {"states": states | {name: edited}}
                yield Mutant(f"{document.data['machine']}.{name}: {change}", file, data)


def _state_changes(state, tags):
    own, on = state.get("tags", []), state.get("on", {})
    for tag in tags:
        yield f"{'drop' if tag in own else 'add'} the tag {tag}", state | {"tags": sorted(set(own) ^ {tag})}
    if "after" in state:
        untimed = {key: value for key, value in state.items() if key not in ("after", "doubling")}
        yield "drop the timer", untimed | {"on": {event: rules for event, rules in on.items() if event != "timeout"}}
        yield "ignore the timer", state | {"on": on | {"timeout": "ignore"}}
    else:
        for event, rules in list(on.items())[:2]:
            yield f"add a timer that acts as {event}", state | {"after": "24h", "on": on | {"timeout": rules}}


def _changes(rule, states):
    yield "drop the rule", []
    for key in ("when", "do", "send"):
        for at, entry in enumerate(rule.get(key, [])):
            shown = entry if isinstance(entry, str) else " ".join(*entry.items())
            yield f"drop {key} {shown}", [rule | {key: rule[key][:at] + rule[key][at + 1 :]}]
    for at, fact in enumerate(rule.get("when", [])):
        negated = fact.removeprefix("not ") if fact.startswith("not ") else f"not {fact}"
        yield f"negate {fact}", [rule | {"when": [*rule["when"][:at], negated, *rule["when"][at + 1 :]]}]
    if "to" in rule:
        target = states[(states.index(rule["to"]) + 1) % len(states)]
        yield f"retarget to {target}", [rule | {"to": target}]
