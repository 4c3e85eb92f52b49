"""A config and a rulebook together, and the facts that they give about an item or a comment."""

from collections.abc import Iterable, Mapping
from copy import copy

from loop_machines.core.compiler import literal
from loop_machines.core.document import listed
from loop_machines.core.model import Given, Literal
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle import names
from loop_machines.lifecycle.bot import Bot
from loop_machines.lifecycle.commands import Command, Parser, Said
from loop_machines.lifecycle.comments import ACTIVITIES, CHECKS, CONFLICT, FORK, REFUSAL, TERMINAL, UNVERIFIED, Comment
from loop_machines.lifecycle.config import DAY_SECONDS, SETTINGS, TOMORROW, Config
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.prose import is_marked
from loop_machines.lifecycle.rules import TOP, Rulebook
from loop_machines.lifecycle.userfacts import fields_of


def holding(**facts: object) -> set[str]:
    return {name for name, holds in facts.items() if holds}


class Policy:
    """It never changes, so any thread may read it."""

    def __init__(
        self,
        config: Config,
        rulebook: Rulebook,
        limits: Mapping[str, int] | None = None,
        others: Mapping[str, Rulebook] | None = None,
    ) -> None:
        """`others` are for the repositories that have other policies than the top level."""
        self._take(config, rulebook, limits)
        self.rulebooks = {**(others or {}), TOP: rulebook}
        self._overriding: dict[str, Policy] = {}
        for repo, own in config.overrides.items():
            self._overriding[repo] = policy = copy(self)
            policy._take(own, self.rulebooks.get(repo, rulebook), limits)

    def _take(self, config: Config, rulebook: Rulebook, limits: Mapping[str, int] | None) -> None:
        self.config, self.rulebook = config, rulebook
        self.commands = _spelt(config, rulebook.commands)
        self.keywords = {name: command.keywords[0] for name, command in self.commands.items()}
        self.parser = Parser(self.commands if config.routing.control.enabled else {})
        self.settings = {name: config.values[name] for name in SETTINGS} | {TOMORROW: DAY_SECONDS}
        self.limits = {name: self._limit(counter.limit) for name, counter in rulebook.program.counters.items()}
        self.limits |= limits or {}
        self.accounts: Mapping[str, int] = {}  # the account that each authorized login was first seen to be
        self.bot = Bot(config, rulebook, login=None)
        self._completions: dict[object, frozenset[str]] = {}  # few sets of facts ever arise

    @classmethod
    def by_repository(
        cls, config: Config, rulebooks: Mapping[str, Rulebook], limits: Mapping[str, int] | None = None
    ) -> "Policy":
        """For rulebooks that go with this config. Raises Invalid if it names what none of them has."""
        policy = cls(config, rulebooks[TOP], limits, rulebooks)
        _refuse_unknown_names([policy, *policy._overriding.values()])
        return policy

    def of(self, repo: str) -> "Policy":
        return self._overriding.get(repo, self)

    def _limit(self, limit: int | str) -> int:
        return max(1, int(self.settings[limit])) if isinstance(limit, str) else limit

    def with_accounts(self, accounts: Mapping[str, int]) -> "Policy":
        everyone = self.config.everyone
        return self._knowing({login: key for login, key in accounts.items() if login in everyone}, self.bot.login)

    def with_login(self, login: str | None) -> "Policy":
        """That of the token's account; empty if it is no user's."""
        return self._knowing(self.accounts, login)

    def _knowing(self, accounts: Mapping[str, int], login: str | None) -> "Policy":
        top, overriding = copy(self), {repo: copy(own) for repo, own in self._overriding.items()}
        for policy in (top, *overriding.values()):
            policy.accounts, policy.bot, policy._overriding = accounts, policy.bot._replace(login=login), overriding
        return top

    @property
    def selects_only_labelled(self) -> bool:
        ways = {Literal("labelled", True), Literal("spawnAlways", True)}
        is_narrow = all(ways.intersection(case) for case in self.rulebook.definitions[names.SELECTED].cases)
        return is_narrow and self.config.routing.spawn_on_unmatched != "always"

    def is_authorized(self, who: Item | Comment) -> bool:
        login = (who.author or "").lower()
        is_listed = login in self.config.routing.authorized_users
        return is_listed and self.accounts.get(login, who.author_id) == who.author_id

    def given(self, item: Item, now: float, also: Iterable[str] = (), assumed: tuple[str, ...] = ()) -> Given:
        routing = self.config.routing
        facts = holding(
            requireStart=routing.control.enabled and routing.control.require_start_command,
            closed=item.closed,
            labelled=routing.auto_execute_label.lower() in map(str.lower, item.labels),
            spawnAlways=routing.spawn_on_unmatched == "always",
            spawnNever=routing.spawn_on_unmatched == "never",
            authorAuthorized=self.is_authorized(item),
            assignedToBot=any(map(self.bot.is_called, item.assignees)),
        )
        facts.update(also, self._own(item))
        settings = self.settings | {TOMORROW: DAY_SECONDS - now % DAY_SECONDS}
        return Given(self._completed(facts, item.assumed + assumed, per_comment=False), settings, self.limits, now)

    def of_comment(
        self, item: Item, comment: Comment, context: Iterable[str] = (), assumed: tuple[str, ...] = ()
    ) -> frozenset[str]:
        """`context` holds the facts that only its place in a read can give."""
        facts = self.of_kind(item, comment).union(context, self._own(item, comment))
        facts |= holding(
            mentioned=self.bot.is_mentioned_in(comment.body),
            toFork=comment.kind == "push" and comment.about == FORK,
            assigneeIsBot=comment.kind in ("assign", "unassign") and self.bot.is_called(comment.about),
        )
        return self._completed(facts, comment.assumed + assumed, per_comment=True)

    def _completed(self, facts: set[str], assumed: tuple[str, ...], per_comment: bool) -> frozenset[str]:
        """With the definitions, and all that a story assumes."""
        key = frozenset(facts), assumed, per_comment
        if key not in self._completions:
            self._completions[key] = self._with_definitions(facts, assumed, per_comment)
        return self._completions[key]

    def _with_definitions(self, facts: set[str], assumed: tuple[str, ...], per_comment: bool) -> frozenset[str]:
        if assumed:
            self._assume(facts, assumed, per_comment)
        for name, definition in self.rulebook.definitions.items():
            if definition.per_comment == per_comment and definition.holds(facts) and f"not {name}" not in assumed:
                facts.add(name)
        return frozenset(facts)

    def _assume(self, facts: set[str], assumed: tuple[str, ...], per_comment: bool) -> None:
        program = self.rulebook.program
        for text in assumed:
            name, wanted = literal(text)
            if not wanted:
                facts.discard(name)
            if program.facts[name].per_member == per_comment and (wanted or name not in program.vocabulary.facts):
                facts.add(text)  # the interpreter works a login's facts out, unless they are listed either way

    def of_kind(self, item: Item, comment: Comment) -> set[str]:
        if comment.kind == CHECKS:
            return holding(checksFailed=comment.body, checksPassed=not comment.body, furtherChecks=comment.about)
        if comment.kind in (CONFLICT, REFUSAL, UNVERIFIED):
            return holding(setback=True, pushRefused=comment.kind == REFUSAL, verifyFailed=comment.kind == UNVERIFIED)
        if comment.kind == TERMINAL:
            return {"authorized", "fromTerminal", *self.of_command(Said((comment.body,)))}
        of_author = holding(
            authorized=self.is_authorized(comment),
            byItemAuthor=comment.author and comment.author.lower() == (item.author or "").lower(),
        )
        if comment.kind in ACTIVITIES:
            return of_author | {"activity", f"activity.{comment.kind}"}
        return (
            of_author | self.of_command(self.parser.parse(comment.body)) | holding(selfAuthored=is_marked(comment.body))
        )

    def of_command(self, said: Said) -> set[str]:
        if len(said.commands) != 1 or said.is_overlong:
            return holding(ambiguous=said.commands, overlong=said.is_overlong)
        command = self.commands[said.commands[0]]
        kinds = {command.name, command.like or command.name}
        named = {"command", *(f"command.{kind}" for kind in kinds)}
        return named | holding(hasText=said.has_text, ownCommand=kinds.isdisjoint(names.CONTROLS))

    def of_recorded(self, name: str) -> set[str]:
        """For the command of an imported record, which may have none, or one that the machines lack."""
        return self.of_command(Said((name,))) if name in self.commands else holding(command=name)

    def commands_in(self, comment: Comment) -> tuple[str, ...]:
        if comment.kind in ACTIVITIES:
            return ()
        return (comment.body,) if comment.kind == TERMINAL else self.parser.parse(comment.body).commands

    def _own(self, item: Item, comment: Comment | None = None) -> list[str]:
        facts = {name: fact for name, fact in self.rulebook.facts.items() if fact.per_comment == bool(comment)}
        fields = fields_of(item, comment) if facts else {}
        return [name for name, fact in facts.items() if fact.holds(fields)]


def _refuse_unknown_names(policies: list[Policy]) -> None:
    """A setting at the top level may be meant for a policy that only some repositories have."""
    commands = {name for policy in policies for name in policy.commands}
    agents = {name for policy in policies for name in policy.rulebook.agents}
    for config in (policy.config for policy in policies):
        for name in config.routing.control.keywords.keys() - commands:
            raise Invalid(f"{config.where(f'routing.control.keywords.{name}')}: {unknown('command', name, commands)}")
        for name in config.agents.keys() - agents:
            hint = "no machine or policy that is on declares it"
            raise Invalid(f"{config.where(f'agents.{name}')}: {unknown('agent', name, agents)} ({hint})")


def _spelt(config: Config, commands: Mapping[str, Command]) -> dict[str, Command]:
    spelt, setting = dict(commands), "routing.control.keywords"
    for name, keywords in config.routing.control.keywords.items():
        if name in commands:
            spelt[name] = commands[name]._replace(keywords=tuple(listed(keywords)))
    owners: dict[str, str] = {}
    for command in spelt.values():
        for keyword in command.keywords:
            owner = owners.setdefault(" ".join(keyword.lower().split()), command.name)
            if owner != command.name:
                raise Invalid(f"{config.where(setting)}: {keyword!r} spells both {owner} and {command.name}")
    return spelt
