"""A config and a rulebook together, and the facts that they give about an item or a comment."""

from collections.abc import Iterable, Mapping
from copy import copy

from loop_machines.core.compiler import literal
from loop_machines.core.document import listed
from loop_machines.core.model import Given
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.commands import Command, Parser, Said
from loop_machines.lifecycle.comments import CHECKS, CONFLICT, REFUSAL, TERMINAL, Comment
from loop_machines.lifecycle.config import SETTINGS, Config
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.prose import is_marked
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.lifecycle.userfacts import fields_of


def holding(**facts: object) -> set[str]:
    return {name for name, holds in facts.items() if holds}


class Policy:
    """It never changes, so any thread may read it."""

    def __init__(self, config: Config, rulebook: Rulebook, limits: Mapping[str, int] | None = None) -> None:
        self.config, self.rulebook = config, rulebook
        self.commands = _spelt(config, rulebook.commands)
        self.keywords = {name: command.keywords[0] for name, command in self.commands.items()}
        self.parser = Parser(self.commands if config.routing.control.enabled else {})
        self.settings = {name: config.values[name] for name in SETTINGS}
        self.limits = {name: self._limit(counter.limit) for name, counter in rulebook.program.counters.items()}
        self.limits |= limits or {}
        self.accounts: Mapping[str, int] = {}  # the account that each authorized login was first seen to be

    def _limit(self, limit: int | str) -> int:
        return max(1, int(self.settings[limit])) if isinstance(limit, str) else limit

    def with_accounts(self, accounts: Mapping[str, int]) -> "Policy":
        policy = copy(self)
        policy.accounts = {
            login: key for login, key in accounts.items() if login in self.config.routing.authorized_users
        }
        return policy

    def is_authorized(self, who: Item | Comment) -> bool:
        login = (who.author or "").lower()
        is_listed = login in self.config.routing.authorized_users
        return is_listed and self.accounts.get(login, who.author_id) == who.author_id

    def given(self, item: Item, now: float, also: Iterable[str] = (), assumed: tuple[str, ...] = ()) -> Given:
        routing = self.config.routing
        is_labelled = routing.auto_execute_label.lower() in map(str.lower, item.labels)
        is_selected = is_labelled or routing.spawn_on_unmatched == "always"
        facts = holding(
            requireStart=routing.control.enabled and routing.control.require_start_command,
            closed=item.closed,
            selected=is_selected,
            spawnAllowed=is_selected and routing.spawn_on_unmatched != "never" and not item.closed,
            authorAuthorized=self.is_authorized(item),
        )
        facts.update(also, self._own(item))
        self._assume(facts, item.assumed + assumed, per_comment=False)
        return Given(frozenset(facts), self.settings, self.limits, now)

    def of_comment(
        self, item: Item, comment: Comment, context: Iterable[str] = (), assumed: tuple[str, ...] = ()
    ) -> frozenset[str]:
        """`context` holds the facts that only its place in a read can give."""
        facts = self.of_kind(item, comment).union(context, self._own(item, comment))
        self._assume(facts, comment.assumed + assumed, per_comment=True)
        for name, definition in self.rulebook.definitions.items():
            if definition.holds(facts):
                facts.add(name)
        return frozenset(facts)

    def _assume(self, facts: set[str], assumed: tuple[str, ...], per_comment: bool) -> None:
        for name, wanted in map(literal, assumed):
            if not wanted:
                facts.discard(name)
            elif self.rulebook.program.facts[name].per_member == per_comment:
                facts.add(name)

    def of_kind(self, item: Item, comment: Comment) -> set[str]:
        if comment.kind == CHECKS:
            return holding(checksFailed=comment.body, checksPassed=not comment.body)
        if comment.kind in (CONFLICT, REFUSAL):
            return holding(setback=True, pushRefused=comment.kind == REFUSAL)
        if comment.kind == TERMINAL:
            return {"authorized", "fromTerminal", *self.of_command(Said((comment.body,)))}
        return self.of_command(self.parser.parse(comment.body)) | holding(
            authorized=self.is_authorized(comment),
            selfAuthored=is_marked(comment.body),
            byItemAuthor=comment.author and comment.author.lower() == (item.author or "").lower(),
        )

    def of_command(self, said: Said) -> set[str]:
        if len(said.commands) != 1 or said.is_overlong:
            return holding(ambiguous=said.commands, overlong=said.is_overlong)
        command = self.commands[said.commands[0]]
        named = {"command", f"command.{command.name}", f"command.{command.like or command.name}"}
        return named | holding(hasText=said.has_text)

    def of_recorded(self, name: str) -> set[str]:
        """For the command of an imported record, which may have none, or one that the machines lack."""
        return self.of_command(Said((name,))) if name in self.commands else holding(command=name)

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
            owner = owners.setdefault(" ".join(keyword.lower().split()), command.name)
            if owner != command.name:
                raise Invalid(f"{config.where(setting)}: {keyword!r} spells both {owner} and {command.name}")
    return spelt
