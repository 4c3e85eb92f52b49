"""The actions that a rule can name. Each is declared once, as its handler, in the module for its subject."""

from collections.abc import Sequence

from loop_machines.core.interpreter import Effect
from loop_machines.lifecycle.actions import logs, posts, pulls, turns, work  # noqa: F401 - importing declares their actions
from loop_machines.lifecycle.actions.declaring import ACTIONS, Act, Effects
from loop_machines.lifecycle.draft import Draft, Occasion

__all__ = ["ACTIONS", "perform"]


def perform(draft: Draft, effects: Sequence[Effect], occasion: Occasion) -> None:
    together = Effects(effects)
    for effect in sorted(effects, key=lambda effect: not ACTIONS[effect.action.name].goes_first):
        ACTIONS[effect.action.name].handler(Act(draft, occasion, effect, together))
