"""Effects that are decided and not yet done. Each item's lane is worked in order, at least once."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from engine.adapters.ledger.database import Database, pack

WORK, THREAD, REACTION, LOCAL = "work", "thread", "reaction", "local"


class Job(NamedTuple):
    id: int
    item: int
    lane: str
    action: str
    tries: int
    not_before: float
    cancelled: bool
    data: dict[str, Any]


class Outbox:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.on_add: Callable[[str, dict[str, Any]], None] = lambda action, data: None

    def add(self, item: int, lane: str, action: str, **data: Any) -> None:
        sql = "INSERT INTO outbox (item, lane, action, data) VALUES (?, ?, ?, ?)"
        self.database.run(sql, item, lane, action, pack(data))
        self.on_add(action, data)

    def heads(self) -> list[Job]:
        sql = "SELECT * FROM outbox WHERE id IN (SELECT min(id) FROM outbox GROUP BY item, lane) ORDER BY id"
        return [Job._make((*row[:-1], json.loads(row[-1]))) for row in self.database.rows(sql)]

    def is_cancelled(self, job: Job) -> bool:
        return not self.database.value("SELECT 1 FROM outbox WHERE id = ? AND NOT cancelled", job.id)

    def cancel_turns(self, item: int) -> None:
        self.database.run("UPDATE outbox SET cancelled = 1 WHERE item = ? AND action IN ('prepare', 'turn')", item)

    def note_try(self, job: Job) -> None:
        self.database.run("UPDATE outbox SET tries = tries + 1 WHERE id = ?", job.id)

    def postpone(self, job: Job, until: float) -> None:
        self.database.run("UPDATE outbox SET not_before = ? WHERE id = ?", until, job.id)

    def hasten(self) -> None:
        self.database.run("UPDATE outbox SET not_before = 0 WHERE not_before")

    def remove(self, job: Job) -> None:
        self.database.run("DELETE FROM outbox WHERE id = ?", job.id)
