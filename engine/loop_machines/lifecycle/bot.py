"""What people call loop on a forge, when they mention it or assign an item to it."""

from typing import NamedTuple

from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.prose import holds_word
from loop_machines.lifecycle.rules import Rulebook

_OF_ASSIGNMENT = frozenset({"assignedToBot", "assigneeIsBot"})


class Bot(NamedTuple):
    config: Config
    rulebook: Rulebook
    login: str | None  # the token's; empty if that is no user's, and None until the forge is asked

    @property
    def needs_login(self) -> bool:
        """A rule asks about the bot, and `routing.mention` does not say enough."""
        mention, tested = self.config.routing.mention, self.rulebook.tested
        return ("mentioned" in tested and not mention) or (mention[:1] != "@" and bool(tested & _OF_ASSIGNMENT))

    def check(self) -> None:
        """Raises Invalid where the token's login cannot stand for the bot."""
        if self.login is None or not self.needs_login:
            return
        if not self.login or self.login.lower() in self.config.routing.authorized_users:
            whose = f"{self.login}'s, who is authorized" if self.login else "no user's"
            where = self.config.where("routing.mention")
            wanted = "must be a login with its @" if self.config.routing.mention else "is required"
            raise Invalid(f"{where}: routing.mention {wanted}, since the token is {whose}; write it like '@my-bot'")

    def is_mentioned_in(self, body: str) -> bool:
        mention = self.config.routing.mention or (self.login and f"@{self.login}")
        return bool(mention and "mentioned" in self.rulebook.tested and holds_word(body, mention))

    def is_called(self, login: str) -> bool:
        mention = self.config.routing.mention
        own = mention[1:] if mention.startswith("@") else self.login
        return bool(own and own.lower() == login.lower())
