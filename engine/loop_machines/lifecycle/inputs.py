"""What each thing that happens in the world says to the machines. The daemon and the checker share these."""

from typing import Any

from loop_machines.core.interpreter import Input, Member, Snapshot
from loop_machines.core.model import Program, Send
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import CONFLICT, REFUSAL, Rank

RECORDED = "recorded"  # the cell that holds the rank of the recorded command
HOST_CELLS = (RECORDED,)  # they come first in the root
_RECORDED_SLOT = HOST_CELLS.index(RECORDED)
RECORD = "record"  # the key under which an imported record's command is in hand
TURN_OUTCOMES = ("answered", "failed", "interrupted", "limited", "spent", "occupied", "vanished")
OBSERVED = [Input(Send(names.ITEM, "observed")), Input(Send(names.LINK, "observed"))]
CAUGHT_UP = Input(Send(names.ITEM, "caughtUp"))
ADOPTED = Input(Send(names.LINK, "adopted", every=True))
ACTION_FAILED = Input(Send(names.ITEM, "actionFailed", every=True))
HAMPERED = Input(Send(names.ITEM, "hampered", every=True))
CHECKS_POLLED = Input(Send(names.CHECKS, "polled", every=True))
PLACED = Input(Send(names.LINK, "placed", every=True))
EDITED = Input(Send(names.ITEM, "edited", every=True))
BEHIND = Input(Send(names.ITEM, "behind", every=True))
MERGED = Input(Send(names.ITEM, "merged", every=True))
REMOVED = Input(Send(names.ITEM, "removed", every=True))
# For each action of the publishing machine, its outcomes. A setback is not among them: it arrives as a comment.
PUBLISHING_OUTCOMES = {
    "publish": ("saved", "unchanged", "unsaved"),
    "push": ("pushed", "partlyPushed", "barred", "delayed", "declined"),
    "openPull": ("opened", "delayed", "declined"),
    "compare": ("mergeable", "declined"),
}
SETBACKS = {"push": (CONFLICT, REFUSAL), "compare": (CONFLICT,)}
POSTING_OUTCOMES = ("sent", "delayed", "throttled", "unsure", "refused")


def publishing(event: str) -> Input:
    return Input(Send(names.PUBLISHING, event))


def saving(outcome: str, has_strayed: bool = False) -> list[Input]:
    """What comes of `publish`."""
    if outcome == "unsaved":
        return [ACTION_FAILED, publishing(outcome)]
    return [publishing("strayed"), publishing(outcome)] if has_strayed else [publishing(outcome)]


def posting(event: str) -> Input:
    return Input(Send(names.POSTING, event))


def author_removed(key: str) -> Input:
    return Input(Send(names.DELIVERY, "authorRemoved"), key)


def answered_before(key: str) -> Input:
    return Input(Send(names.DELIVERY, "answeredBefore"), key)


def elsewhere(key: str) -> Input:
    return Input(Send(names.DELIVERY, "elsewhere"), key)


def seen(member: Member) -> Input:
    return Input(Send(names.COMMENT, "seen"), member)


def imported(command: Member) -> Input:
    return Input(Send(names.ITEM, "imported"), command)


def outcome(name: str, received: bool = False) -> list[Input]:
    return [Input(Send(names.TURN, event)) for event in (["received", name] if received else [name])]


def broadcast(program: Program, event: str) -> list[Input]:
    """Empty when no rule cares, so that nothing need be loaded."""
    handling = [m.name for m in program.machines.values() if any(name == event for _, name in m.tables)]
    return [*(Input(Send(name, event, every=True)) for name in handling), CAUGHT_UP] if handling else []


def rank_of(said: Input) -> Rank:
    """Of the comment or command that it brings; before all others if it brings none."""
    return tuple(said.member.rank) if isinstance(said.member, Member) else ()


def is_watched(program: Program, snapshot: Snapshot) -> bool:
    return bool(snapshot.cells[program.flags[names.WATCHED].cell.slot])


def is_opening(program: Program, snapshot: Snapshot) -> bool:
    return bool(snapshot.cells[program.flags[names.OPENING].cell.slot])


def has_tag(program: Program, snapshot: Snapshot, name: str, tag: str) -> bool:
    machine = program.machines[name]
    return tag in machine.states[snapshot.cells[machine.slot]].tags


def recorded_rank(snapshot: Snapshot) -> Rank | None:
    rank: Rank | None = snapshot.cells[_RECORDED_SLOT]
    return rank


def note_recorded(run: Any, member: Any) -> None:
    if member:
        run.cells[_RECORDED_SLOT] = member.rank


def is_stale(run: Any, member: Any) -> bool:
    recorded = run.cells[_RECORDED_SLOT]
    return member is not None and recorded is not None and bool(member.rank < recorded)
