"""The daemon's health, and a line for each item."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.inbox import DISCOVERY
from loop_machines.adapters.sqlite.outbox import KEPT, Job
from loop_machines.daemon.presence import HEARTBEAT, REFUSED_EDIT, running_pid
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.times import iso

_GRACE_SECONDS = 120
_FIELDS = {
    "ref": "'github:' || repo || '#' || number",
    "title": "coalesce(json_extract(fields, '$.title'), '')",
    "watched": "watched",
    "item": "json_extract(state, '$.cells.item')",
    "session": "json_extract(state, '$.cells.session')",
    "turn": "json_extract(state, '$.cells.turn')",
    "publishing": "json_extract(state, '$.cells.publishing')",
    "posting": "json_extract(state, '$.cells.posting')",
    "linkedTo": "(SELECT number FROM items AS issue WHERE issue.id = items.parent)",
    "queue": "CASE WHEN json_array_length(state, '$.members') THEN (SELECT "
    "count(*) FROM comments WHERE listing = 'open' "
    "AND item IN (SELECT items.id UNION SELECT id FROM items AS pull WHERE pull.parent = items.id)) ELSE 0 END",
    "turns": "coalesce(json_extract(notes, '$.turns'), 0)",
    "cost": "coalesce(json_extract(notes, '$.cost'), 0)",
}


def health(ledger: Ledger, root: Path, now: float) -> dict[str, Any]:
    pid, beat, rate = running_pid(root), ledger.get(HEARTBEAT, {}), ledger.get("rate", {})
    problems = [] if pid else ["loop is not running; start it with `loop run`"]
    if pid and beat and now - beat["at"] > 3 * beat["interval"] + _GRACE_SECONDS:
        problems.append(f"no cycle has finished since {iso(beat['at'])}")
    problems += beat.get("errors", [])
    problems += kept(ledger)
    limit = (
        {"remaining": rate["remaining"], "limit": rate["limit"], "reset": iso(rate["reset"])}
        if rate.get("limit")
        else None
    )
    return {
        "healthy": not problems,
        "pid": pid,
        "lastCycle": iso(beat["at"]) if beat else None,
        "rateLimit": limit,
        "unread": ledger.inbox.size(DISCOVERY),
        "refusedEdit": ledger.get(REFUSED_EDIT) if pid else None,
        "problems": problems,
        "itemCount": ledger.database.value("SELECT count(*) FROM items"),
    }


def kept(ledger: Ledger) -> Iterator[str]:
    """What was refused, and waits for the operator."""
    for entry in ledger.items.with_kept_work():
        yield _kept(entry.ref, "its work is not published", entry.notes.get("workTrouble", ""))
    for job in ledger.outbox.troubled():
        if job.hold == KEPT:
            yield _kept(ledger.items.get(job.item).ref, f"{described(job)} was refused", job.trouble)


def _kept(ref: Ref, what: str, trouble: str) -> str:
    cause = " ".join(trouble.split())[:300]
    return f"{ref.short}: {what} ({cause}); run `loop retry {ref.short}`, or `loop dismiss {ref.short}`"


def described(job: Job) -> str:
    if job.action == "post":
        return "a reply" if job.data["name"] == "reply" else f"the notice {job.data['name']}"
    return f"the label {job.data['name']!r}" if job.action == "label" else f"the action {job.action}"


def items(ledger: Ledger, limit: int = -1, offset: int = 0) -> list[dict[str, Any]]:
    """Those with a session first, then the most recently changed."""
    sql = f"SELECT {', '.join(_FIELDS.values())} FROM items ORDER BY active DESC, touched DESC LIMIT ? OFFSET ?"
    return [
        dict(zip(_FIELDS, row, strict=True), watched=bool(row[2])) for row in ledger.database.rows(sql, limit, offset)
    ]
