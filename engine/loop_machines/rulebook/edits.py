"""Lays edits over the files that they change. What comes out is compiled as if it had been written so."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from loop_machines.core.document import Document, cases_in
from loop_machines.core.problems import Invalid, unknown
from loop_machines.rulebook.bundled import INVARIANTS, POLICIES, REPLACEABLE
from loop_machines.rulebook.claims import Claims
from loop_machines.rulebook.news import is_news
from loop_machines.rulebook.placed import Placed
from loop_machines.rulebook.rule_edits import Handler

_EDITING = frozenset({"extend", "allow", "replace", "remove", "invariants", "memory"})


def merged(documents: Mapping[str, Document]) -> dict[str, Document]:
    """Policies apply first, and then the other files, each in the order of their names."""
    names = sorted(documents.keys() - {INVARIANTS}, key=lambda name: (not name.startswith(f"{POLICIES}/"), name))
    edits = [documents[name] for name in names if _EDITING & documents[name].data.keys()]
    if not edits:
        return dict(documents)
    editor = _Editor({name: Placed.of(document) for name, document in documents.items()})
    for document in edits:
        editor.apply(Placed.of(document))
    editor.tidy()
    return {name: tree.as_document(documents[name].name) for name, tree in editor.files.items()}


class _Editor:
    def __init__(self, files: dict[str, Placed]) -> None:
        self.files, self.claims = files, Claims()
        self.promises = files[INVARIANTS].listed("invariants")
        self.applied = 0  # with the one in hand

    @cached_property
    def machines(self) -> dict[str, Placed]:
        return {file.value["machine"].value: file for file in self.files.values() if "machine" in file.value}

    def apply(self, edit: Placed) -> None:
        self.applied += 1
        extensions = edit.keyed("extend")
        for path in sorted(extensions, key=lambda path: "." in path):  # a new state comes before its rules
            if "." in path:
                self._change_rules(path, extensions[path])
            else:
                self._add_to_machine(path, extensions[path])
        self._add_promises(edit)
        self._replace(edit.section("replace"))
        self._remove(edit.section("remove"))
        for name, excuse in edit.keyed("allow").items():
            self._allow(name, excuse)

    def _change_rules(self, path: str, changes: Placed) -> None:
        head, space, listened_to = path.partition(" ")
        machine, *parts = head.split(".")
        *states, event = parts or [""]
        whole = owner = _found("machine", machine, self.machines, changes)
        if space and event not in ("entered", "left"):
            raise Invalid(f"{changes.where}: to listen, write 'entered MACHINE.STATE' or 'left MACHINE.STATE'")
        if len(states) > 1 or not event:
            raise Invalid(f"{changes.where}: write MACHINE.STATE.EVENT, or MACHINE.EVENT for any state")
        for state in states:
            owner = _found("state", state, owner.keyed("states"), changes)
        handlers, event = owner.keyed("on"), event + space + listened_to
        if changes.value == "ignore":
            changes.value = [_ignoring(changes.where)]
        if event in handlers and handlers[event].value == "ignore":
            handlers[event].value = [_ignoring(handlers[event].where)]
        rules = handlers.setdefault(event, Placed([], changes.where)).value
        Handler(path, rules, self.claims, self.applied if is_news(whole, event) else 0).apply(changes.value)

    def _add_to_machine(self, name: str, additions: Placed) -> None:
        machine = _found("machine", name, self.machines, additions)
        for section in additions.value.keys() - {"states"}:
            for key, value in additions.keyed(section).items():
                self.claims.whole(f"{key} in the {section} of {name}", value.where)
                machine.keyed(section)[key] = value
        for key, state in additions.keyed("states").items():
            present = machine.keyed("states").setdefault(key, Placed({}, state.where))
            for event, rules in state.keyed("on").items():
                self._change_rules(f"{name}.{key}.{event}", rules)
            for setting in state.value.keys() - {"on"}:
                self.claims.whole(f"`{setting}` of {name}.{key}", state.value[setting].where)
                present.value[setting] = state.value[setting]

    def _memories(self, about: str) -> dict[str, Placed]:
        return self.files[INVARIANTS].section("memory").keyed(about)

    def _named_promises(self) -> dict[str, Placed]:
        return {promise.value["name"].value: promise for promise in self.promises}

    def _add_promises(self, edit: Placed) -> None:
        for promise in edit.listed("invariants"):
            _refuse_twin(promise.value["name"].value, promise, self._named_promises())
            self.promises.append(promise)
        for about, memories in edit.keyed("memory").items():
            for name, memory in memories.value.items():
                _refuse_twin(name, memory, self._memories(about))
                self._memories(about)[name] = memory

    def _holder(self, section: str, name: str, change: Placed) -> dict[str, Placed]:
        """The section, in whichever file has that name in it."""
        sections = [file.keyed(section) for file in self.files.values() if section in file.value]
        kind = section.removesuffix("s")
        self.claims.whole(f"the {kind} {name}", change.where)
        _found(kind, name, {key: each for entries in sections for key, each in entries.items()}, change)
        return next(entries for entries in sections if name in entries)

    def _promise_at(self, name: str, change: Placed) -> int:
        self.claims.whole(f"the promise {name!r}", change.where)
        return self.promises.index(_found("promise", name, self._named_promises(), change))

    def _replace(self, replacements: Placed) -> None:
        for section in REPLACEABLE:
            for name, value in replacements.keyed(section).items():
                self._holder(section, name, value)[name] = value
        for promise in replacements.listed("invariants"):
            self.promises[self._promise_at(promise.value["name"].value, promise)] = promise
        for about, memories in replacements.keyed("memory").items():
            for name, memory in memories.value.items():
                self.claims.whole(f"the memory {name}", memory.where)
                _found("memory", name, self._memories(about), memory)
                self._memories(about)[name] = memory

    def _remove(self, removals: Placed) -> None:
        for name in removals.listed("commands"):
            del self._holder("commands", name.value, name)[name.value]
        for name in removals.listed("invariants"):
            del self.promises[self._promise_at(name.value, name)]

    def _allow(self, name: str, excuse: Placed) -> None:
        self.claims.part(f"the promise {name!r}", excuse.where)
        promise = _found("promise", name, self._named_promises(), excuse)
        present = [promise.value["unless"]] if "unless" in promise.value else []
        cases = [case for each in (*present, excuse) for case in _cases(each)]
        promise.value["unless"] = Placed(cases, excuse.where)

    def tidy(self) -> None:
        """An event with no rule left is not handled."""
        for machine in self.machines.values():
            for owner in (machine, *machine.keyed("states").values()):
                handlers = owner.keyed("on")
                for event in [event for event, rules in handlers.items() if not rules.value]:
                    del handlers[event]


def _ignoring(where: str) -> Placed:
    return Placed({"ignores": Placed(True, where)}, where)


def _cases(written: Placed) -> list[Placed]:
    return [Placed(_texts(case, written.where), written.where) for case in cases_in(written.plain, written.where)]


def _texts(texts: Iterable[str], where: str) -> list[Placed]:
    return [Placed(text, where) for text in texts]


def _found(kind: str, name: str, known: Mapping[str, Placed], change: Placed) -> Placed:
    if name not in known:
        raise Invalid(f"{change.where}: {unknown(kind, name, known)}")
    return known[name]


def _refuse_twin(name: str, new: Placed, known: Mapping[str, Placed]) -> None:
    if name in known:
        raise Invalid(f"{new.where}: {name!r} is already defined at {known[name].where}; to change it, use `replace`")
