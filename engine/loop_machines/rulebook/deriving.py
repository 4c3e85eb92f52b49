"""Writes the difference between two versions of a machine file as an edit."""

from collections.abc import Iterator
from typing import Any

from loop_machines.core.compiler import rule_name
from loop_machines.core.document import cases_in, listed
from loop_machines.rulebook.bundled import REPLACEABLE

Data = dict[str, Any]
_LISTS = ("when", "do", "send")


def edit_between(old: Data, new: Data) -> Data:
    """Only as far as an edit can say it, so the caller must see that it gives `new`."""
    edit: Data = {"extend": dict(_extensions(old, new)) if "machine" in old else {}, "replace": {}, "remove": {}}
    for section in REPLACEABLE:
        edit[section] = _added(old.get(section, {}), new.get(section, {}))
        edit["replace"][section] = _changed(old.get(section, {}), new.get(section, {}))
    edit["remove"]["commands"] = [name for name in old.get("commands", {}) if name not in new.get("commands", {})]
    edit |= {section: new.get(section) for section in ("facts", "verdicts", "agents", "renamed", "forget")}
    if "invariants" in old:
        _add_promises(edit, old, new)
    return _without_empty(edit | {key: _without_empty(edit[key]) for key in ("replace", "remove")})


def _added(old: Data, new: Data) -> Data:
    return {name: value for name, value in new.items() if name not in old}


def _changed(old: Data, new: Data) -> Data:
    return {name: value for name, value in new.items() if old.get(name, value) != value}


def _differing(old: Data, new: Data) -> Data:
    return {name: value for name, value in new.items() if old.get(name) != value}


def _without_empty(data: Data) -> Data:
    return {key: value for key, value in data.items() if value}


def _extensions(old: Data, new: Data) -> Iterator[tuple[str, Any]]:
    machine, states = old["machine"], {}
    for name, state in new.get("states", {}).items():
        before = old["states"].get(name)
        own = state if before is None else _differing(before, {key: state[key] for key in state if key != "on"})
        if own or before is None:
            states[name] = own
    sections = ("flags", "counters", "logins", "moved")
    gained = _without_empty(
        {each: _differing(old.get(each, {}), new.get(each, {})) for each in sections} | {"states": states}
    )
    if gained:
        yield machine, gained
    for name, state in old["states"].items():
        yield from _handlers(f"{machine}.{name}", state, new.get("states", {}).get(name, state))
    yield from _handlers(machine, old, new)


def _handlers(path: str, old: Data, new: Data) -> Iterator[tuple[str, Any]]:
    before, after = old.get("on", {}), new.get("on", {})
    for event in before | after:
        if event not in before:
            yield f"{path}.{event}", after[event]
        elif before[event] != after.get(event):
            yield f"{path}.{event}", list(_rule_changes(rules_in(before[event]), rules_in(after.get(event))))


def rules_in(handler: Any) -> list[Data]:
    return [{}] if handler == "ignore" else listed(handler)


def _rule_changes(old: list[Data], new: list[Data]) -> Iterator[Data]:
    before = {rule_name(rule): rule for rule in old}
    kept = {rule_name(rule): rule for rule in new if rule_name(rule) in before}
    previous = ""
    for at, rule in enumerate(new):
        name = rule_name(rule)
        if kept.get(name) is rule:
            yield from _amendment(name, before[name], rule)
            previous = name
            continue
        following = next((rule_name(each) for each in new[at:] if kept.get(rule_name(each)) is each), "")
        if following:
            yield {"before": following, **rule}
        elif previous:
            yield {"after": previous, **rule, "name": f"own-{at + 1}"}
            previous = f"own-{at + 1}"
        else:
            yield rule
    yield from ({"remove": name} for name in before if name not in kept)


def _amendment(name: str, old: Data, new: Data) -> Iterator[Data]:
    """An amendment where one will do, since the rest of that rule then follows the bundled one."""
    parts: dict[str, Data] = {"drop": {}, "prepend": {}, "add": {}}
    can_amend = all(key in new for key in old.keys() & {"to", "why"})
    for key in _LISTS:
        before, after = listed(old.get(key)), listed(new.get(key))
        staying = [entry for entry in before if entry in after]
        start = after.index(staying[0]) if staying else 0
        can_amend &= after[start : start + len(staying)] == staying
        parts["drop"][key] = [entry for entry in before if entry not in after]
        parts["prepend"][key], parts["add"][key] = after[:start], after[start + len(staying) :]
    changes = _without_empty({part: _without_empty(entries) for part, entries in parts.items()})
    changes |= _differing(old, {key: new[key] for key in ("to", "why") if key in new})
    if not can_amend:
        yield {"replace": name} | {key: value for key, value in new.items() if key != "name"}
    elif changes:
        yield {"amend": name} | changes


def _add_promises(edit: Data, old: Data, new: Data) -> None:
    before, after = ({spec["name"]: spec for spec in data["invariants"]} for data in (old, new))
    edit["invariants"], edit["allow"], edit["replace"]["invariants"] = list(_added(before, after).values()), {}, []
    edit["remove"]["invariants"] = [name for name in before if name not in after]
    for name, spec in _changed(before, after).items():
        known, excuses = cases_in(before[name].get("unless")), cases_in(spec.get("unless"))
        if spec | {"unless": None} == before[name] | {"unless": None} and excuses[: len(known)] == known:
            edit["allow"][name] = excuses[len(known) :]
        else:
            edit["replace"]["invariants"].append(spec)
    pairs = {about: (old["memory"].get(about, {}), own) for about, own in new.get("memory", {}).items()}
    edit["memory"] = _without_empty({about: _added(*pair) for about, pair in pairs.items()})
    edit["replace"]["memory"] = _without_empty({about: _changed(*pair) for about, pair in pairs.items()})
