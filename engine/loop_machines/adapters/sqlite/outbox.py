"""The table of jobs."""

from collections.abc import Iterable
from typing import Any

import msgspec

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.jobs import (
    FREE,
    KEPT,
    REPLY,
    STALLED,
    Amendment,
    CancelTurns,
    DropPosts,
    Job,
    MovePosts,
    Publish,
    React,
    SendPost,
    ShowStatus,
)
from loop_machines.lifecycle.names import ANNOUNCE_NOTICE
from loop_machines.ports.store import Queued

_SELECT = (
    "SELECT outbox.id, item, repo, tries, not_before, cancelled, hold, trouble, json_set(data, '$.action', action) "
    "FROM outbox JOIN items ON items.id = item"
)
_CROWD = 10  # posts that wait
_IN_LINE = f"hold != '{KEPT}' AND (after IS NULL OR after NOT IN (SELECT id FROM outbox))"
_decode_job = msgspec.json.Decoder(Job).decode


class Outbox:
    def __init__(self, database: Database) -> None:
        self.database = database

    def take(self, item: int, jobs: Iterable[Job | Amendment]) -> None:
        run = self.database.run
        posts: dict[str, int] = {}  # by key, the row
        for job in jobs:
            match job:
                case CancelTurns():
                    run("UPDATE outbox SET cancelled = 1 WHERE item = ? AND action IN ('prepare', 'turn')", item)
                case MovePosts():
                    run("UPDATE outbox SET hold = ? WHERE item = ? AND hold = ?", job.to, item, job.held)
                case DropPosts():
                    kept = "SELECT id FROM outbox WHERE item = ? AND hold = ?"
                    run(f"DELETE FROM outbox WHERE coalesce(after, id) IN ({kept})", item, KEPT)
                case SendPost():
                    posts[job.key] = self._add(item, job)
                    if job.name == REPLY:
                        self._overtake_announcement(item, posts[job.key])
                case ShowStatus(former=None):  # it shows what is so when it runs, so one is enough
                    own = "action = 'status' AND json_extract(data, '$.former') IS NULL"
                    run(f"DELETE FROM outbox WHERE item = ? AND {own}", item)
                    self._add(item, job)
                case Publish(verifies=False):  # before the next turn's preparation can change that work
                    row = self._add(item, job)
                    run("UPDATE outbox SET id = -id WHERE id = ?", row)
                case React():
                    self._add(item, job, after=posts.get(job.after))
                case _:
                    self._add(item, job)

    def _overtake_announcement(self, item: int, reply: int) -> None:
        """Only in a crowd, where the reply would wait behind every other item's announcement too."""
        if self.database.value("SELECT count(*) FROM outbox WHERE lane = 'thread'") > _CROWD:
            untried = f"item = ?2 AND action = 'post' AND NOT tries AND hold = '{FREE}'"
            sql = f"UPDATE outbox SET after = ?1 WHERE {untried} AND json_extract(data, '$.name') = ?3"
            self.database.run(sql, reply, item, ANNOUNCE_NOTICE)

    def _add(self, item: int, job: Job, after: int | None = None) -> int:
        """It waits for the row `after`, and holds up no other meanwhile."""
        data: dict[str, Any] = msgspec.to_builtins(job)
        action = data.pop("action")
        sql = "INSERT INTO outbox (item, lane, action, after, data) VALUES (?, ?, ?, ?, ?)"
        return self.database.run(sql, item, job.lane, action, after, pack(data))

    def heads(self) -> list[Queued]:
        return self._select(f"outbox.id IN (SELECT min(id) FROM outbox WHERE {_IN_LINE} GROUP BY item, lane)")

    def heads_of(self, item: int) -> list[Queued]:
        return self._select(
            f"outbox.id IN (SELECT min(id) FROM outbox WHERE item = ? AND {_IN_LINE} GROUP BY lane)", item
        )

    def troubled(self) -> list[Queued]:
        return self._select("trouble != ''")

    def _select(self, condition: str, *values: Any) -> list[Queued]:
        rows = self.database.rows(f"{_SELECT} WHERE {condition} ORDER BY outbox.id", *values)
        return [Queued._make((*columns, _decode_job(data))) for *columns, data in rows]

    def is_cancelled(self, queued: Queued) -> bool:
        return not self.database.value("SELECT 1 FROM outbox WHERE id = ? AND NOT cancelled", queued.id)

    def note_try(self, queued: Queued) -> None:
        sql = "UPDATE outbox SET tries = ?, hold = ?, after = NULL WHERE id = ?"
        self.database.run(sql, queued.tries + 1, FREE, queued.id)

    def forget_try(self, queued: Queued) -> None:
        self.database.run("UPDATE outbox SET tries = ?, hold = ? WHERE id = ?", queued.tries, queued.hold, queued.id)

    def stall(self, queued: Queued, trouble: str) -> None:
        """Nothing overtakes it any more, since one post at a time is the posting machine's."""
        sql = "UPDATE outbox SET hold = ?, trouble = ?, after = NULL WHERE id = ?"
        self.database.run(sql, STALLED, trouble, queued.id)

    def postpone(self, queued: Queued, until: float, trouble: str) -> None:
        self.database.run("UPDATE outbox SET not_before = ?, trouble = ? WHERE id = ?", until, trouble, queued.id)

    def hasten(self) -> None:
        self.database.run("UPDATE outbox SET not_before = 0 WHERE not_before")

    def remove(self, queued: Queued) -> None:
        self.database.run("DELETE FROM outbox WHERE id = ?", queued.id)
