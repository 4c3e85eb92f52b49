"""What the rules would say, asked without changing anything, so that a forge reads only what matters."""

from itertools import takewhile
from math import inf
from typing import NamedTuple

from loop_machines.core.compiler import seconds
from loop_machines.core.interpreter import Input, step
from loop_machines.core.model import Argument
from loop_machines.lifecycle import inputs, names, snapshots
from loop_machines.lifecycle.actions.turns import INCLUDE, MENTION
from loop_machines.lifecycle.actions.work import FOLLOW_CHECKS, PASS_AFTER, PASS_WITHOUT_CHECKS, USE_BRANCH
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry, Record


def on_observing(entry: Entry | None) -> list[Input]:
    has_imported_link = entry and entry.imported_link
    return [inputs.ADOPTED, *inputs.OBSERVED] if has_imported_link else inputs.OBSERVED


def would_watch(policy: Policy, entry: Entry | None, item: Item) -> bool:
    program = policy.rulebook.program
    snapshot = snapshots.load(program, entry.machines if entry else None)
    return inputs.is_watched(program, step(program, snapshot, on_observing(entry), policy.given(item, 0)).snapshot)


def may_link(policy: Policy, entry: Entry | None) -> bool:
    program = policy.rulebook.program
    snapshot = snapshots.load(program, entry.machines if entry else None)
    return inputs.has_tag(program, snapshot, names.LINK, names.LINKABLE)


class Patience(NamedTuple):
    """In seconds, how long a commit's checks must stay as they are before it passes."""

    with_checks: float
    without_checks: float


def patience_for_checks(policy: Policy, owner: Entry, pull: Item) -> Patience | None:
    """None if they are not to be read."""
    actions = _answer(policy, owner, pull, inputs.CHECKS_POLLED)
    if FOLLOW_CHECKS not in actions:
        return None
    with_checks, without_checks = (seconds(actions.get(name, "")) for name in (PASS_AFTER, PASS_WITHOUT_CHECKS))
    return Patience(with_checks or 0, inf if without_checks is None else without_checks)


def _answer(policy: Policy, asked: Entry, about: Item, question: Input) -> dict[str, Argument]:
    """The actions that the rules would take."""
    program = policy.rulebook.program
    outcome = step(program, snapshots.load(program, asked.machines), [question], policy.given(about, 0))
    return {effect.action.name: effect.action.argument for effect in outcome.effects}


def next_comments(policy: Policy, record: Record) -> list[Comment]:
    """Those that the rules would put in a turn that began now, in order."""
    program, own = policy.rulebook.program, record.own
    outcome = step(program, snapshots.load(program, own.machines), inputs.outcome("ready"), policy.given(own.item, 0))
    taken = [effect.member for effect in outcome.effects if effect.action.name in (INCLUDE, MENTION)]
    return [record.comments[member.key].comment for member in taken if member]


class NextTurn(NamedTuple):
    subject: Entry  # whose workspace it needs
    merges_base: bool
    taken: list[Comment]
    elsewhere: list[Comment]  # from the first that is about another workspace


def next_turn(policy: Policy, record: Record, stays: bool = False) -> NextTurn:
    waiting = next_comments(policy, record)
    last = record.with_id(record.own.subject)
    subject = last if stays and not last.item.closed else record.own
    if waiting:
        subject = subject_of(policy, record, waiting[0])
    taken = list(takewhile(lambda comment: subject_of(policy, record, comment) is subject, waiting))
    merges_base = any(comment.key in record.own.merge_for for comment in taken)
    return NextTurn(subject, merges_base, taken, waiting[len(taken) :])


def subject_of(policy: Policy, record: Record, comment: Comment) -> Entry:
    """The item whose workspace a comment is about. A pull request is taken for separate until that is known."""
    entry = record.on_thread(comment.thread)
    if entry is record.own or entry.separate is False:
        return record.own
    return entry if USE_BRANCH in _answer(policy, entry, entry.item, inputs.PLACED) else record.own
