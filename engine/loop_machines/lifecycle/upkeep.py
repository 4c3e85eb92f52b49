"""Decisions on the passing of time, and on changes to the rules and the config."""

from collections.abc import Callable

from msgspec.structs import replace

from loop_machines.core.interpreter import deadline, timers
from loop_machines.lifecycle import inputs, snapshots
from loop_machines.lifecycle.comments import ACTIVITIES, WRITTEN
from loop_machines.lifecycle.draft import Draft
from loop_machines.lifecycle.happenings import TimersDue
from loop_machines.lifecycle.record import Cells, Description, Machines
from loop_machines.lifecycle.stepping import tell

_TIMER = ".timer"  # after a machine's name, the cell that holds its deadline


def timers_due(draft: Draft, due: TimersDue) -> None:
    """One at a time, since a timer's rule may cancel another's."""
    for timer in sorted(timers(draft.program, draft.snapshot), key=lambda timer: timer[0]):
        at, fire = timer
        is_chosen = at <= due.until and due.machine in ("", fire.send.machine)
        if is_chosen and timer in timers(draft.program, draft.snapshot):
            tell(draft, [fire])


def clock_set_back(draft: Draft, seconds: float) -> None:
    def shifted(cells: Cells, is_root: bool) -> Cells:
        armed = {name: at for name, at in cells.items() if name.endswith(_TIMER) and isinstance(at, int | float)}
        return cells | {name: at - seconds for name, at in armed.items()}

    _rewrite(draft, shifted)


def rules_changed(draft: Draft) -> None:
    """Cells take their new names, moved states their new places, and states the timers that they now have."""
    program, renamed = draft.program, draft.policy.rulebook.renamed
    given = draft.policy.given(draft.own.item, draft.now)

    def named_anew(cells: Cells, is_root: bool) -> Cells:
        names = renamed | {old + _TIMER: new + _TIMER for old, new in renamed.items()}
        return {names.get(name, name): value for name, value in cells.items()}

    def timed_anew(cells: Cells, is_root: bool) -> Cells:
        timed = dict(cells)
        for machine in program.machines.values():
            if machine.per_member == is_root:
                continue
            after = machine.states[str(cells[machine.name])].after
            armed = timed.pop(machine.name + _TIMER, None)
            if after and is_root and not armed:
                armed = deadline(after, given, draft.snapshot.cells, draft.snapshot.cells)
            if after and armed:
                timed[machine.name + _TIMER] = armed
        return timed

    _rewrite(draft, named_anew)
    _rewrite(draft, timed_anew)


def _rewrite(draft: Draft, change: Callable[[Cells, bool], Cells]) -> None:
    own = draft.own
    members = tuple(replace(member, cells=change(member.cells, False)) for member in own.members)
    draft.settle_on(snapshots.load(draft.program, Machines(change(own.cells, True), members)))


def people_changed(draft: Draft) -> None:
    heard = [draft.comment_of(member) for member in draft.snapshot.members if "authorized" in member.facts]
    written = [comment for comment in heard if comment and comment.kind in (*WRITTEN, *ACTIVITIES)]
    said = [inputs.author_removed(comment.key) for comment in written if not draft.policy.is_authorized(comment)]
    if said:
        tell(draft, said)


def text_pruned(draft: Draft) -> None:
    own = draft.own
    own.item, own.pinned, own.pruned = own.item._replace(body=""), None, True
    if not draft.record.open_pull:
        own.description = Description()
