"""An item's comments, turns and changes of state, in the order in which they happened."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from loop_machines.lifecycle import names
from loop_machines.lifecycle.events import RuleFired
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.replying import reply_key
from loop_machines.ports.store import PastTurn, Store, StoredComment

_SHOWN_MACHINES = (names.ITEM, names.SESSION)
_END_OF_A_SECOND = 0.999


class Said(NamedTuple):
    stored: StoredComment
    thread: Entry
    decisions: list[RuleFired]  # that it was in hand for


Moment = Said | PastTurn | RuleFired


class _Placed(NamedTuple):
    at: float
    tie: int
    moment: Moment


def moments_of(ledger: Store, owner: Entry) -> list[Moment]:
    decisions, turns, family = (
        ledger.history.decisions(owner.id),
        ledger.history.turns(owner.id),
        ledger.items.family(owner),
    )
    by_comment = defaultdict(list)
    for decision in decisions:
        by_comment[decision.comment].append(decision)
    said = [Said(stored, each, by_comment[stored.key]) for each in family for stored in ledger.comments.of(each.id)]
    changes = [each for each in by_comment[None] if each.machine in _SHOWN_MACHINES and each.source != each.target]
    replies = {reply_key(turn.uuid, each.ref.number): turn for turn in turns for each in family}
    placed = _on_loops_clock(said, replies)
    placed += [_Placed(change.at, 1, change) for change in changes]
    placed += [_Placed(turn.began, 2, turn) for turn in turns]
    return [each.moment for each in sorted(placed, key=lambda each: (each.at, each.tie))]


def _on_loops_clock(said: Sequence[Said], replies: dict[str, PastTurn]) -> list[_Placed]:
    """A forge's times are whole seconds of another clock. They give the thread's order, and loop's pin it down."""
    placed, at = [], 0.0
    for each in sorted(said, key=lambda each: each.stored.comment.rank if each.stored.comment else ()):
        comment = each.stored.comment
        latest = [comment.written + _END_OF_A_SECOND if comment else 0, *(first.at for first in each.decisions[:1])]
        answered = replies.get(comment.post) if comment else None
        at = max(at, min(latest), (answered.ended or answered.began) if answered else 0)
        placed.append(_Placed(at, 0, each))
    return placed
