"""Effects that are decided and not yet done. Each item's lane is worked in order, at least once."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from loop_machines.adapters.sqlite.database import Database, pack

WORK, PUBLISHING, THREAD, REACTION, LOCAL = "work", "publishing", "thread", "reaction", "local"

# What holds a post. Only a rule of the posting machine moves one that is stalled or kept.
FREE = ""
STALLED = "stalled"  # it failed, and its lane waits behind it
RESEND = "resend"  # it may go, even if an earlier try is in doubt
KEPT = "kept"  # set aside, so that its lane goes on

_SELECT = (
    "SELECT outbox.id, item, repo, lane, action, tries, not_before, cancelled, hold, trouble, data "
    "FROM outbox JOIN items ON items.id = item"
)


class Job(NamedTuple):
    id: int
    item: int
    repo: str
    lane: str
    action: str
    tries: int  # of a post, those that may have arrived
    not_before: float
    cancelled: bool
    hold: str
    trouble: str  # why it is held or postponed
    data: dict[str, Any]


class Outbox:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.on_add: Callable[[str, dict[str, Any]], None] = lambda action, data: None

    def add(self, item: int, lane: str, action: str, after: int | None = None, **data: Any) -> int:
        """It waits for the job `after`, and holds up no other meanwhile."""
        sql = "INSERT INTO outbox (item, lane, action, after, data) VALUES (?, ?, ?, ?, ?)"
        key = self.database.run(sql, item, lane, action, after, pack(data))
        self.on_add(action, data)
        return key

    def heads(self) -> list[Job]:
        in_line = f"hold != '{KEPT}' AND (after IS NULL OR after NOT IN (SELECT id FROM outbox))"
        return self._select(f"outbox.id IN (SELECT min(id) FROM outbox WHERE {in_line} GROUP BY item, lane)")

    def troubled(self) -> list[Job]:
        return self._select("trouble != ''")

    def _select(self, condition: str) -> list[Job]:
        rows = self.database.rows(f"{_SELECT} WHERE {condition} ORDER BY outbox.id")
        return [Job._make((*row[:-1], json.loads(row[-1]))) for row in rows]

    def is_cancelled(self, job: Job) -> bool:
        return not self.database.value("SELECT 1 FROM outbox WHERE id = ? AND NOT cancelled", job.id)

    def cancel_turns(self, item: int) -> None:
        self.database.run("UPDATE outbox SET cancelled = 1 WHERE item = ? AND action IN ('prepare', 'turn')", item)

    def note_try(self, job: Job) -> None:
        self.database.run("UPDATE outbox SET tries = ?, hold = ? WHERE id = ?", job.tries + 1, FREE, job.id)

    def forget_try(self, job: Job) -> None:
        self.database.run("UPDATE outbox SET tries = ?, hold = ? WHERE id = ?", job.tries, job.hold, job.id)

    def stall(self, job: Job, trouble: str) -> None:
        self.database.run("UPDATE outbox SET hold = ?, trouble = ? WHERE id = ?", STALLED, trouble, job.id)

    def move(self, item: int, held: str, to: str) -> None:
        self.database.run("UPDATE outbox SET hold = ? WHERE item = ? AND hold = ?", to, item, held)

    def drop_kept(self, item: int) -> None:
        kept = "SELECT id FROM outbox WHERE item = ? AND hold = ?"
        self.database.run(f"DELETE FROM outbox WHERE coalesce(after, id) IN ({kept})", item, KEPT)

    def postpone(self, job: Job, until: float, trouble: str) -> None:
        self.database.run("UPDATE outbox SET not_before = ?, trouble = ? WHERE id = ?", until, trouble, job.id)

    def hasten(self) -> None:
        self.database.run("UPDATE outbox SET not_before = 0 WHERE not_before")

    def remove(self, job: Job) -> None:
        self.database.run("DELETE FROM outbox WHERE id = ?", job.id)
