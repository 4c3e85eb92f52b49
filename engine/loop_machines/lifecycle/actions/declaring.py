"""How an action is declared, and what its handler is given."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from loop_machines.core.interpreter import Effect
from loop_machines.core.model import Verb
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.draft import Draft, Occasion
from loop_machines.lifecycle.values import shared_values


class Effects:
    """One step's, by the input that caused them and their action."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self._grouped: dict[tuple[int, str], list[Effect]] = defaultdict(list)
        for effect in effects:
            self._grouped[effect.cause, effect.action.name].append(effect)

    def beside(self, effect: Effect, action: str) -> list[Effect]:
        return self._grouped[effect.cause, action]


@dataclass(frozen=True)
class Act:
    """One action of one rule, as it is performed."""

    draft: Draft
    occasion: Occasion
    effect: Effect
    together: Effects

    @property
    def argument(self) -> Any:
        return self.effect.action.argument

    @property
    def comment(self) -> Comment | None:
        return self.draft.comment_of(self.effect.member)

    @property
    def commands(self) -> tuple[str, ...]:
        comment = self.comment
        return self.draft.policy.commands_in(comment) if comment else ()

    @property
    def command(self) -> str:
        return next(iter(self.commands), "")

    def beside(self, action: str) -> list["Act"]:
        """Those of that action which the same input caused."""
        return [replace(self, effect=effect) for effect in self.together.beside(self.effect, action)]

    def alike(self) -> list[Effect]:
        """The same action with the same argument, for any comment."""
        same = self.together.beside(self.effect, self.effect.action.name)
        return [effect for effect in same if effect.action.argument == self.argument]

    @property
    def attempts(self) -> int:
        """Those of the comment in hand, or else of the turn."""
        counters, member = self.draft.program.counters, self.effect.member
        if member and self.comment:
            return int(member.cells[counters[names.ATTEMPTS].cell.slot])
        return int(self.effect.cells[counters[names.FAILURES].cell.slot])

    def template_values(self) -> dict[str, Any]:
        return shared_values(self.draft.policy, self.draft.own, self.effect.cells)


Handler = Callable[[Act], None]


class Declared(NamedTuple):
    verb: Verb
    handler: Handler
    goes_first: bool


ACTIONS: dict[str, Declared] = {}


def action(name: str, verb: Verb, goes_first: bool = False) -> Callable[[Handler], Handler]:
    """The vocabulary is made from these, so no rule can name an action that has no handler."""

    def declare(handler: Handler) -> Handler:
        assert name not in ACTIONS, f"{name} is declared twice"
        ACTIONS[name] = Declared(verb, handler, goes_first)
        return handler

    return declare
