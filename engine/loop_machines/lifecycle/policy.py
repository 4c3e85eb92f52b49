"""Reads the facts of vocabulary.py off items and comments, under one config and one rulebook."""

from collections.abc import Iterable, Mapping

from loop_machines.core.document import listed
from loop_machines.core.interpreter import Given
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.commands import Command, Parser, Said
from loop_machines.lifecycle.comments import CHECKS, CONFLICT, REFUSAL, TERMINAL, Comment
from loop_machines.lifecycle.config import SETTINGS, Config
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.prose import is_marked
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.userfacts import fields_of


def _true(**facts: object) -> set[str]:
    return {name for name, holds in facts.items() if holds}


class Policy:
    def __init__(self, config: Config, rulebook: Rulebook, limits: Mapping[str, int] | None = None) -> None:
        self.config, self.rulebook = config, rulebook
        self.commands = _spelt(config, rulebook.commands)
        self.parser = Parser(self.commands if config.routing.control.enabled else {})
        self.settings = {name: config.values[name] for name in SETTINGS}
        self.limits = {
            name: max(1, int(self.settings[counter.limit])) if isinstance(counter.limit, str) else counter.limit
            for name, counter in rulebook.program.counters.items()
        } | dict(limits or {})
        self.accounts: dict[str, int] = {}  # the account that each authorized login was first seen to be

    def is_authorized(self, who: Item | Comment) -> bool:
        login = (who.author or "").lower()
        return (
            login in self.config.routing.authorized_users and self.accounts.get(login, who.author_id) == who.author_id
        )

    def given(self, item: Item, now: float, also: Iterable[str] = ()) -> Given:
        config, policy = self.config, self.config.routing.spawn_on_unmatched
        selected = policy == "always" or config.routing.auto_execute_label.lower() in map(str.lower, item.labels)
        facts = _true(
            requireStart=config.routing.control.enabled and config.routing.control.require_start_command,
            closed=item.closed,
            selected=selected,
            spawnAllowed=selected and policy != "never" and not item.closed,
            authorAuthorized=self.is_authorized(item),
        )
        return Given(frozenset(facts.union(also, item.assumed, self._own(item))), self.settings, self.limits, now)

    def of_comment(self, item: Item, comment: Comment) -> frozenset[str]:
        if comment.kind == CHECKS:
            facts = {"checksFailed" if comment.body else "checksPassed"}
        elif comment.kind in (CONFLICT, REFUSAL):
            facts = _true(setback=True, pushRefused=comment.kind == REFUSAL)
        elif comment.kind == TERMINAL:
            facts = {"authorized", "fromTerminal", *self.of_command(Said((comment.body,)))}
        else:
            facts = self.of_command(self.parser.parse(comment.body)) | _true(
                authorized=self.is_authorized(comment),
                selfAuthored=is_marked(comment.body),
                byItemAuthor=comment.author and comment.author.lower() == (item.author or "").lower(),
            )
        return frozenset(facts.union(comment.assumed, self._own(item, comment)))

    def of_command(self, said: Said) -> set[str]:
        if len(said.commands) != 1 or said.is_overlong:
            return _true(ambiguous=said.commands, overlong=said.is_overlong)
        command = self.commands[said.commands[0]]
        return {"command", f"command.{command.name}", f"command.{command.like or command.name}"} | _true(
            hasText=said.has_text
        )

    def commands_in(self, comment: Comment) -> tuple[str, ...]:
        return (comment.body,) if comment.kind == TERMINAL else self.parser.parse(comment.body).commands

    def _own(self, item: Item, comment: Comment | None = None) -> list[str]:
        facts = {name: fact for name, fact in self.rulebook.facts.items() if fact.per_comment == bool(comment)}
        fields = fields_of(item, comment) if facts else {}
        return [name for name, fact in facts.items() if fact.holds(fields)]


def _spelt(config: Config, commands: Mapping[str, Command]) -> dict[str, Command]:
    spelt, setting = dict(commands), "routing.control.keywords"
    for name, keywords in config.routing.control.keywords.items():
        if name not in commands:
            raise Invalid(f"{config.where(f'{setting}.{name}')}: {unknown('command', name, commands)}")
        spelt[name] = commands[name]._replace(keywords=tuple(listed(keywords)))
    owners: dict[str, str] = {}
    for command in spelt.values():
        for keyword in command.keywords:
            if (owner := owners.setdefault(" ".join(keyword.lower().split()), command.name)) != command.name:
                raise Invalid(f"{config.where(setting)}: {keyword!r} spells both {owner} and {command.name}")
    return spelt
