"""What an ingress has learnt and the machines have not yet been told, and what makes the next look cheap."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.plain import comment_from, item_from, plain
from loop_machines.ports.store import Arrival, Watch


class Inbox:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, arrivals: Iterable[Arrival]) -> None:
        rows = [
            (
                a.ref.repo,
                a.ref.number,
                a.priority,
                pack([a.item and plain(a.item), [plain(c) for c in a.comments], a.needs]),
            )
            for a in arrivals
        ]
        self.database.run_many("INSERT INTO arrivals VALUES (NULL, ?, ?, ?, ?)", rows)

    def first(self, repo: str, skip: Iterable[int]) -> tuple[int, int] | None:
        rows = self.database.rows(
            "SELECT number, priority FROM arrivals WHERE repo = ? AND number NOT IN (SELECT value FROM json_each(?)) "
            "ORDER BY priority, id LIMIT 1",
            repo,
            pack(list(skip)),
        )
        return rows[0] if rows else None

    def repositories(self) -> set[str]:
        return {repo for (repo,) in self.database.rows("SELECT DISTINCT repo FROM arrivals")}

    def of(self, ref: Ref) -> tuple[int, list[Arrival]]:
        last, arrivals = 0, []
        sql = "SELECT id, priority, data FROM arrivals WHERE repo = ? AND number = ? ORDER BY id"
        for key, priority, data in self.database.rows(sql, ref.repo, ref.number):
            item, comments, needs = json.loads(data)
            last, said = key, tuple(map(comment_from, comments))
            arrivals.append(Arrival(ref, item and item_from(ref, item), said, tuple(needs), priority))
        return last, arrivals

    def has(self, ref: Ref) -> bool:
        return bool(
            self.database.value("SELECT 1 FROM arrivals WHERE repo = ? AND number = ? LIMIT 1", ref.repo, ref.number)
        )

    def remove(self, ref: Ref, last: int) -> None:
        self.database.run("DELETE FROM arrivals WHERE repo = ? AND number = ? AND id <= ?", ref.repo, ref.number, last)

    def size(self, priority: int) -> int:
        items = "SELECT DISTINCT repo, number FROM arrivals WHERE priority = ? AND number"
        return int(self.database.value(f"SELECT count(*) FROM ({items})", priority))

    def page(self, ref: Ref, url: str) -> Any:
        return json.loads(
            self.database.value(
                "SELECT data FROM pages WHERE repo = ? AND number = ? AND url = ?", ref.repo, ref.number, url
            )
            or "null"
        )

    def save_pages(self, ref: Ref, pages: Mapping[str, Any]) -> None:
        self.database.run_many(
            "REPLACE INTO pages VALUES (?, ?, ?, ?)", [(ref.repo, ref.number, u, pack(p)) for u, p in pages.items()]
        )

    def forget_pages(self, ref: Ref, containing: str = "") -> None:
        self.database.run(
            "DELETE FROM pages WHERE repo = ? AND number = ? AND instr(url, ?)", ref.repo, ref.number, containing
        )

    def watch(self, ref: Ref, kind: str, since: float) -> None:
        self.database.run("REPLACE INTO watches VALUES (?, ?, ?, ?)", ref.repo, ref.number, kind, since)

    def unwatch(self, ref: Ref, kind: str) -> None:
        self.database.run("DELETE FROM watches WHERE repo = ? AND number = ? AND kind = ?", ref.repo, ref.number, kind)

    def watched_since(self, ref: Ref, kind: str) -> float | None:
        since = self.database.value(
            "SELECT since FROM watches WHERE repo = ? AND number = ? AND kind = ?", ref.repo, ref.number, kind
        )
        return None if since is None else float(since)

    def watches(self, repo: str) -> list[Watch]:
        return list(
            map(Watch._make, self.database.rows("SELECT number, kind, since FROM watches WHERE repo = ?", repo))
        )
