"""Every small wrong edit of the bundled machines' rules."""

import copy
from functools import cache, reduce
from operator import getitem
from typing import NamedTuple

from loop_machines.rulebook.loading import load_rulebook, read_sources


class Mutant(NamedTuple):
    name: str
    file: str
    data: dict


@cache
def bundled_documents():
    return load_rulebook(read_sources(None)).documents


def mutants():
    for file, document in bundled_documents().items():
        data = document.data
        places = [("on",)] + [("states", state, "on") for state in data.get("states", {})]
        for place in places:
            for event, rules in reduce(lambda node, key: node.get(key, {}), place, data).items():
                for at, rule in enumerate([] if rules == "ignore" else rules):
                    state = place[1] if len(place) > 1 else None
                    for change, replacement in _changes(rule, list(data["states"])):
                        mutated = copy.deepcopy(data)
                        handlers = reduce(getitem, place, mutated)
                        handlers[event][at : at + 1] = replacement
                        if not handlers[event]:
                            del handlers[event]
                        yield Mutant(f"{data['machine']}.{state or '*'}.{event}[{at}]: {change}", file, mutated)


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
