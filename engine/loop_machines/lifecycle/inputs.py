"""What each thing that happens in the world says to the machines. The daemon and the checker share these."""

from loop_machines.core.interpreter import Input, Member, Snapshot
from loop_machines.core.model import Program, Send

RECORD = "record"  # the key under which an imported record's command is in hand
TURN_OUTCOMES = ("answered", "failed", "interrupted", "limited", "spent", "occupied", "vanished")
OBSERVED = [Input(Send("item", "observed")), Input(Send("link", "observed"))]
CAUGHT_UP = Input(Send("item", "caughtUp"))
ADOPTED = Input(Send("link", "adopted", every=True))
ACTION_FAILED = Input(Send("item", "actionFailed", every=True))
HAMPERED = Input(Send("item", "hampered", every=True))
BEHIND = Input(Send("item", "behind", every=True))
MERGED = Input(Send("item", "merged", every=True))
REMOVED = Input(Send("item", "removed", every=True))
# For each action of the publishing machine, its outcomes. A setback is not among them: it arrives as a comment.
PUBLISHING_OUTCOMES = {
    "publish": ("saved", "unchanged", "unsaved"),
    "push": ("pushed", "barred", "delayed", "declined"),
    "openPull": ("opened", "delayed", "declined"),
    "compare": ("mergeable", "declined"),
}
POSTING_OUTCOMES = ("sent", "delayed", "throttled", "unsure", "refused")


def publishing(event: str) -> Input:
    return Input(Send("publishing", event))


def saving(outcome: str, has_strayed: bool = False) -> list[Input]:
    """What comes of `publish`."""
    if outcome == "unsaved":
        return [ACTION_FAILED, publishing(outcome)]
    return [publishing("strayed"), publishing(outcome)] if has_strayed else [publishing(outcome)]


def posting(event: str) -> Input:
    return Input(Send("posting", event))


def withdraw(key: str) -> Input:
    return Input(Send("delivery", "withdraw"), key)


def elsewhere(key: str) -> Input:
    return Input(Send("delivery", "elsewhere"), key)


def seen(member: Member) -> Input:
    return Input(Send("comment", "seen"), member)


def imported(command: Member) -> Input:
    return Input(Send("item", "imported"), command)


def outcome(name: str, received: bool = False) -> list[Input]:
    return [Input(Send("turn", event)) for event in (["received", name] if received else [name])]


def broadcast(program: Program, event: str) -> list[Input]:
    """Empty when no rule cares, so that nothing need be loaded."""
    handling = [m.name for m in program.machines.values() if any(name == event for _, name in m.tables)]
    return [*(Input(Send(name, event, every=True)) for name in handling), CAUGHT_UP] if handling else []


def is_watched(program: Program, snapshot: Snapshot) -> bool:
    return bool(snapshot.cells[program.flags["watched"].cell.slot])


def is_opening(program: Program, snapshot: Snapshot) -> bool:
    """The next turn takes no comment."""
    flag = program.flags.get("opening")
    return bool(flag and snapshot.cells[flag.cell.slot])


def is_active(program: Program, snapshot: Snapshot) -> bool:
    session = program.machines["session"]
    return "active" in session.states[snapshot.cells[session.slot]].tags
