"""The vocabulary that loop lends to one set of machine files: its own, and what those files declare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from loop_machines.core.compiler import own_verb
from loop_machines.core.document import Document
from loop_machines.core.model import Signal, Term, Vocabulary
from loop_machines.lifecycle import catalogue, inputs
from loop_machines.lifecycle.actions.declaring import ACTIONS
from loop_machines.lifecycle.config import SETTINGS, TOMORROW
from loop_machines.lifecycle.jobs import RunCommand
from loop_machines.lifecycle.names import COMMENT
from loop_machines.rulebook.vocabulary import EVENTS, REACTIONS


class Declared(NamedTuple):
    """Each is a section of the files."""

    prompts: Mapping[str, str]
    notices: Mapping[str, str]
    verdicts: Mapping[str, str]
    agents: Mapping[str, str]


def vocabulary_for(documents: Sequence[Document], facts: Mapping[str, Term], declared: Declared) -> Vocabulary:
    verdicts: dict[str, Term] = {}
    for name, means in declared.verdicts.items():
        verdicts[f"verdict.{name}"] = Term(means, needs=tuple(f"not {other}" for other in verdicts))
    answered = EVENTS["turn.answered"]
    events = EVENTS | {"turn.answered": answered._replace(facts=(*answered.facts, *verdicts))}
    verbs = {name: action.verb for name, action in ACTIONS.items()}
    for machine in [document.data["machine"] for document in documents if _awaits_commands(document)]:
        answers = tuple(f"{machine}.{outcome}" for outcome in inputs.RUN_OUTCOMES)
        verbs[own_verb("run", machine)] = verbs["run"]._replace(answers=answers, lane=RunCommand.lane)
        events |= dict.fromkeys(answers, Signal(""))
    arguments = {
        "outcome": frozenset(catalogue.OUTCOMES),
        "event": frozenset(catalogue.EVENTS),
        "reaction": frozenset(REACTIONS),
        "notice": frozenset(declared.notices),
        "prompt": frozenset(declared.prompts),
        "agent": frozenset(declared.agents),
    }
    settings = frozenset({*SETTINGS, TOMORROW})
    return Vocabulary(COMMENT, {**facts, **verdicts}, verbs, events, arguments, settings, inputs.HOST_CELLS)


def _awaits_commands(document: Document) -> bool:
    data = document.data
    handlers = [owner.get("on", {}) for owner in (data, *data.get("states", {}).values())]
    return data.get("per") != COMMENT and any(outcome in on for on in handlers for outcome in inputs.RUN_OUTCOMES)
