"""An example of each kind of config, item and comment. The daemon's own code says what their facts are."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from loop_machines.core.document import Document
from loop_machines.lifecycle.comments import (
    ACTIVITIES,
    CHECKS,
    CONFLICT,
    FURTHER,
    MARKER,
    REFUSAL,
    TERMINAL,
    UNVERIFIED,
    Comment,
)
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.prose import MAX_LINES
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook.config_file import make_config

MAINTAINER, OUTSIDER, REPORTER = "maintainer", "outsider", "reporter"  # the last opens the item
PEOPLE = "routing.authorizedUsers"
CONFIGS: dict[str, tuple[Any, ...]] = {
    PEOPLE: ((MAINTAINER, REPORTER), (MAINTAINER,)),
    "routing.control.requireStartCommand": (True, False),
    "routing.spawnOnUnmatched": ("labeled", "never", "always"),
}
_AUTHORS = [(MAINTAINER, None), (OUTSIDER, None), *((REPORTER, people) for people in CONFIGS[PEOPLE])]
RECALLED = "record"  # the kind of a sample that stands for the command of an imported record
GONE_COMMAND = "forgotten"  # in such a record, one that the machines no longer have


class Setting(NamedTuple):
    """A config and an item."""

    values: dict[str, Any]  # by the names in CONFIGS
    is_labelled: bool
    is_closed: bool
    facts: frozenset[str]


class Sample(NamedTuple):
    comment: Comment
    people: tuple[str, ...] | None  # who must be authorized for it to have these facts; None if that is all one
    facts: frozenset[str]


class Samples:
    def __init__(self, rulebook: Rulebook) -> None:
        data = {"repositories": ["octo/repo"], "routing": {"authorizedUsers": [MAINTAINER]}}
        self._config: Config = make_config(Document("the checker", data, {}), Path())
        self._rulebook = rulebook
        self._item = Item(Ref(self._config.forge, "octo/repo", 1), author=REPORTER)
        self.settings = list(self._settings())
        self.comments = [*self._written(), *self._unwritten(), *self._activities()]
        given = set[str]().union(*(each.facts for each in self.settings), *(each.facts for each in self.comments))
        given.add("ownCommand")  # even where no command is one
        self.facts = given - {*rulebook.facts, *rulebook.definitions}  # all that samples decide

    def _policy(self, values: dict[str, Any]) -> Policy:
        return Policy(self._config.with_values(values), self._rulebook)

    def _settings(self) -> Iterator[Setting]:
        for chosen in product(*CONFIGS.values()):
            values = dict(zip(CONFIGS, chosen, strict=True))
            policy = self._policy(values)
            for is_labelled, is_closed in product((True, False), repeat=2):
                labels = (self._config.routing.auto_execute_label,) if is_labelled else ()
                facts = policy.given(self._item._replace(labels=labels, closed=is_closed), 0).facts
                yield Setting(values, is_labelled, is_closed, facts)

    def _written(self) -> Iterator[Sample]:
        """The plainest come first, since a counterexample prefers those."""
        keywords = list(self._policy({}).keywords.values())
        bodies = ["A remark.", *keywords, *(f"{keyword}\nMind the tests." for keyword in keywords)]
        bodies += ["\n".join(keywords[:2]), "\n" * MAX_LINES + "\n".join(keywords[:1])]
        for ending, (author, people) in product(("", f"\n{MARKER}"), _AUTHORS):
            policy = self._policy({PEOPLE: people} if people else {})
            for body in bodies:
                comment = Comment(1, "comment", 1, "", author=author, body=body + ending)
                yield Sample(comment, people, frozenset(policy.of_kind(self._item, comment)))

    def _unwritten(self) -> Iterator[Sample]:
        policy = self._policy({})
        kinds = [(CHECKS, "tests: failure."), (CHECKS, ""), (CONFLICT, ""), (REFUSAL, "")]
        kinds.append((UNVERIFIED, ""))
        for kind, body in [*kinds, *((TERMINAL, name) for name in policy.commands)]:
            comment = Comment(1, kind, 1, "", body=body)
            yield Sample(comment, None, frozenset(policy.of_kind(self._item, comment)))
        further = Comment(1, CHECKS, 1, "", body="lint: failure.", about=FURTHER)
        yield Sample(further, None, frozenset(policy.of_kind(self._item, further)))
        for name in ["", *policy.commands, GONE_COMMAND]:
            yield Sample(Comment(1, RECALLED, 1, "", body=name), None, frozenset(policy.of_recorded(name)))

    def _activities(self) -> Iterator[Sample]:
        for author, people in _AUTHORS:
            policy = self._policy({PEOPLE: people} if people else {})
            for kind in ACTIVITIES:
                activity = Comment(1, kind, 1, "", author=author)
                yield Sample(activity, people, frozenset(policy.of_kind(self._item, activity)))
