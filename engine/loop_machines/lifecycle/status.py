"""The status comment: when it may be out of date, and what it says."""

import zlib
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from loop_machines.lifecycle import names, snapshots, texts
from loop_machines.lifecycle.draft import Draft
from loop_machines.lifecycle.happenings import Happening, StatusShown, WorkSaved
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.jobs import ShowStatus
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.record import Entry, Record, StatusComment
from loop_machines.lifecycle.results import PlanStep
from loop_machines.lifecycle.values import shared_values

_MOST_STEPS = 20
_LONGEST_STEP = 200


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def follow(draft: Draft, before: Entry, happening: Happening) -> None:
    own = draft.own
    if own.status and draft.policy.config.routing.announce.enabled:
        is_pull_closed = bool(own.pull) and not draft.record.open_pull
        has_changed = (own.cells, own.cost, own.pull) != (before.cells, before.cost, before.pull)
        has_changed |= is_pull_closed != own.status.is_pull_closed
        if has_changed or isinstance(happening, WorkSaved):  # the latter ends a verification
            own.status = replace(own.status, is_pull_closed=is_pull_closed)
            draft.jobs.append(ShowStatus())


def note_shown(draft: Draft, shown: StatusShown) -> None:
    status = draft.own.status
    if status and status.key == shown.key:
        draft.own.status = replace(status, shown=shown.checksum, written=draft.now, is_edited=True)


def text_of(policy: Policy, record: Record, status: StatusComment, plan: Sequence[PlanStep], is_verifying: bool) -> str:
    program, entry = policy.rulebook.program, record.own
    values = shared_values(policy, entry, snapshots.load(program, entry.machines).cells)
    states = {name: program.machines[name].states[state] for name, state in values["states"].items()}
    values |= {
        "announcement": status.announcement,
        "superseded": not entry.status or entry.status.key != status.key,
        "verifying": is_verifying,
        "pull": _pull(record.own_pull.item) if record.own_pull else {},
        "cost": entry.cost,
        "plan": [_shown(step) for step in plan[:_MOST_STEPS]],
        "waits": {name: f"{state.means} {state.next}" for name, state in states.items() if state.next},
    }
    return texts.render(policy.rulebook.notices[names.STATUS_NOTICE], values)


def _pull(pull: Item) -> dict[str, Any]:
    return {"number": pull.ref.number, "open": not pull.closed, "merged": pull.merged}


def _shown(step: PlanStep) -> dict[str, Any]:
    """As code, so that it makes no link, mention or markup."""
    text = " ".join(step.text.replace("`", "'").split())[:_LONGEST_STEP]
    return {"text": f"`{text or '…'}`", "done": step.is_done}
