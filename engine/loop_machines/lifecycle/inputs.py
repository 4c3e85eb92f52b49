"""What each thing that happens in the world says to the machines. The daemon and the checker share these."""

from typing import Any

from loop_machines.core.interpreter import Input, Member, Snapshot
from loop_machines.core.model import Program, Send
from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import CONFLICT, REFUSAL, UNVERIFIED, Rank

RECORDED = "recorded"  # the cell that holds the rank of the recorded command
HOST_CELLS = (RECORDED,)  # they come first in the root
_RECORDED_SLOT = HOST_CELLS.index(RECORDED)
STALE = "stale"
RECORD = "record"  # the key under which an imported record's command is in hand
TURN_OUTCOMES = ("answered", "failed", "interrupted", "limited", "spent", "occupied", "vanished")
RUN_OUTCOMES = ("runSucceeded", "runFailed")
_MAY_GO_UNHANDLED = frozenset(
    {
        *(f"{names.ITEM}.{event}" for event in ("actionFailed", "hampered", "edited", "behind", "merged", "removed")),
        f"{names.ITEM}.workerLost",
        f"{names.ITEM}.workerDrained",
        f"{names.LINK}.adopted",
        f"{names.LINK}.placed",
        f"{names.CHECKS}.polled",
        f"{names.PUBLISHING}.baseMoved",
        f"{names.READINESS}.saved",
    }
)


def raised(event: str, member: Member | str | None = None) -> Input:
    """`event` is `machine.event`."""
    machine, _, name = event.partition(".")
    return Input(Send(machine, name, every=event in _MAY_GO_UNHANDLED), member)


OBSERVED = [raised(f"{names.ITEM}.observed"), raised(f"{names.LINK}.observed")]
CAUGHT_UP = raised(f"{names.ITEM}.caughtUp")
SEEN = raised(f"{names.COMMENT}.seen")
IMPORTED = raised(f"{names.ITEM}.imported")
ADOPTED = raised(f"{names.LINK}.adopted")
ACTION_FAILED = raised(f"{names.ITEM}.actionFailed")
HAMPERED = raised(f"{names.ITEM}.hampered")
CHECKS_POLLED = raised(f"{names.CHECKS}.polled")
PLACED = raised(f"{names.LINK}.placed")
EDITED = raised(f"{names.ITEM}.edited")
BEHIND = raised(f"{names.ITEM}.behind")
MERGED = raised(f"{names.ITEM}.merged")
REMOVED = raised(f"{names.ITEM}.removed")
WORKER_LOST = raised(f"{names.ITEM}.workerLost")
WORKER_DRAINED = raised(f"{names.ITEM}.workerDrained")
BASE_MOVED = raised(f"{names.PUBLISHING}.baseMoved")
VERIFIED = raised(f"{names.VERIFICATION}.passed")
WORK_SAVED = raised(f"{names.READINESS}.saved")
# For each action of the publishing machine, its outcomes. A setback is not among them: it arrives as a comment.
PUBLISHING_OUTCOMES = {
    "publish": ("saved", "unchanged", "unsaved"),
    "push": ("pushed", "partlyPushed", "barred", "delayed", "declined"),
    "openPull": ("opened", "delayed", "declined"),
    "compare": ("mergeable", "delayed", "declined"),
}
SETBACKS = {"publish": (UNVERIFIED,), "push": (CONFLICT, REFUSAL), "compare": (CONFLICT,)}


def publishing(event: str) -> Input:
    return raised(f"{names.PUBLISHING}.{event}")


def answer(event: str) -> list[Input]:
    """For an event that comes of an action."""
    is_saved = event in (publishing("saved").send.name, publishing("unchanged").send.name)
    if event == publishing("unsaved").send.name:
        return [ACTION_FAILED, raised(event)]
    return [WORK_SAVED, raised(event)] if is_saved else [raised(event)]


def saving(outcome: str, has_strayed: bool, is_verified: bool) -> list[Input]:
    """What comes of `publish`."""
    said = [publishing("strayed")] if has_strayed else []
    said += [VERIFIED] if is_verified else []
    return [*said, *answer(publishing(outcome).send.name)]


def posting(event: str) -> Input:
    return raised(f"{names.POSTING}.{event}")


def author_removed(key: str) -> Input:
    return raised(f"{names.DELIVERY}.authorRemoved", key)


def answered_before(key: str) -> Input:
    return raised(f"{names.DELIVERY}.answeredBefore", key)


def elsewhere(key: str) -> Input:
    return raised(f"{names.DELIVERY}.elsewhere", key)


def seen(member: Member) -> Input:
    return Input(SEEN.send, member)


def imported(command: Member) -> Input:
    return Input(IMPORTED.send, command)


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
    if member is None:
        return False
    is_assumed = STALE in member.facts
    return is_assumed or (recorded is not None and bool(member.rank < recorded))
