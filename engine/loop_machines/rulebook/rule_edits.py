"""Applies an edit's changes to the rules of one event."""

from loop_machines.core.compiler import rule_name
from loop_machines.core.problems import Invalid, unknown
from loop_machines.rulebook.claims import Claims
from loop_machines.rulebook.placed import Placed

_AIMS = ("before", "after", "replace", "remove", "amend")
_GOES_WITH = {"remove": {"remove"}, "amend": {"amend", "add", "prepend", "drop", "to", "why"}}


class Handler:
    def __init__(self, path: str, rules: list[Placed], claims: Claims, edit: int) -> None:
        self.path, self.rules, self.claims = path, rules, claims
        self.edit = edit  # as in Rule

    def apply(self, changes: list[Placed]) -> None:
        aimed = [change for change in changes if change.value.keys() & set(_AIMS)]
        self._add([change for change in changes if change not in aimed])
        for change in aimed:
            aim = _aim_of(change)
            name = change.value.pop(aim).value
            subject = f"the rule {name} of {self.path}"
            if aim in ("before", "after"):
                self.claims.part(f"where {subject} stands", change.where)
                self.rules.insert(self._join(name, change) + (aim == "after"), change)
            elif aim == "amend":
                self.claims.part(subject, change.where)
                self._amend(self.rules[self._index(name, change)], change, subject)
            elif aim == "replace":
                self.claims.whole(subject, change.where)
                self.rules[self._join(name, change)] = change
                change.value["name"] = Placed(name, change.where)
            else:
                self.claims.whole(subject, change.where)
                self.claims.whole(f"where {subject} stands", change.where)
                del self.rules[self._index(name, change)]

    def _add(self, own: list[Placed]) -> None:
        """They go first. For news they follow the earlier edits' rules, as they fire."""
        at = 0
        if self.edit:
            at = sum("ignores" not in rule.value or "edit" in rule.value for rule in self.rules)
            for rule in own:
                rule.value["edit"] = Placed(self.edit, rule.where)
        self.rules[at:at] = own

    def _join(self, name: str, change: Placed) -> int:
        """The change becomes one of the same edit's rules as the named one. Returns that one's index."""
        at = self._index(name, change)
        if self.edit:
            named = self.rules[at].plain
            change.value["edit"] = Placed(named.get("edit", self.edit if named.get("ignores") else 0), change.where)
        return at

    def _index(self, name: str, change: Placed) -> int:
        """The last, since a new rule without a guard is `otherwise` too."""
        names = [rule_name(rule.plain) for rule in self.rules]
        found = [at for at, each in enumerate(names) if each == name]
        if not found:
            hint = "files apply in the order of their names, and an edit sees only the earlier ones"
            raise Invalid(f"{change.where}: in {self.path}, {unknown('rule', name, filter(None, names))} ({hint})")
        acting = [at for at in found if "ignores" not in self.rules[at].value] if self.edit else []
        if len(acting) > 1:
            places = " and ".join(self.rules[at].where for at in acting)
            raise Invalid(f"{change.where}: the rules at {places} are both {name!r}; give one a `name`")
        return (acting or found)[-1]

    def _amend(self, rule: Placed, change: Placed, subject: str) -> None:
        rule.value.setdefault("name", Placed(rule_name(rule.plain), rule.where))  # a guard must not take its name away
        if self.edit and "ignores" in rule.value:
            rule.value.setdefault("edit", Placed(self.edit, change.where))
        rule.listed("amended").append(Placed(change.where, change.where))
        for key in change.value.keys() & {"to", "why"}:
            self.claims.whole(f"`{key}` in {subject}", change.where)
            rule.value[key] = change.value[key]
        for key in change.keyed("drop"):
            for entry in change.value["drop"].listed(key):
                self.claims.whole(f"{_spelt(entry)!r} in {subject}", entry.where)
                _drop(entry, rule.listed(key), f"`{key}` of {subject}")
        for key in change.keyed("prepend"):
            rule.listed(key)[:0] = change.value["prepend"].listed(key)
        for key in change.keyed("add"):
            rule.listed(key).extend(change.value["add"].listed(key))


def _aim_of(change: Placed) -> str:
    aim, *others = (key for key in _AIMS if key in change.value)
    others += sorted(change.value.keys() - _GOES_WITH.get(aim, change.value.keys()))
    if others:
        hint = "; put it under `add` or `drop`" if aim == "amend" and others[0] in ("when", "do", "send") else ""
        raise Invalid(f"{change.where}: `{others[0]}` cannot go with `{aim}`{hint}")
    return aim


def _drop(entry: Placed, entries: list[Placed], holder: str) -> None:
    present = list(map(_spelt, entries))
    if _spelt(entry) not in present:
        raise Invalid(f"{entry.where}: in {holder}, {unknown('entry', _spelt(entry), present)}")
    del entries[present.index(_spelt(entry))]


def _spelt(entry: Placed) -> str:
    plain = entry.plain
    return plain if isinstance(plain, str) else " ".join(f"{name}: {given}" for name, given in plain.items())
