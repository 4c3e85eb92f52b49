"""What happened: events, decisions and turns. All of it may be pruned, and nothing is decided from it."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.catalogue import EVENTS

Event = dict[str, Any]


class Decision(NamedTuple):
    at: float
    comment: str | None
    machine: str
    event: str
    source: str
    target: str
    place: str  # the rule's file and line, and below its reason, both as they were then
    why: str
    facts: list[str]


class PastTurn(NamedTuple):
    uuid: str
    kind: str
    began: float
    ended: float | None
    outcome: str | None


def _event(at: float, name: str, level: str, ref: object, fields: dict[str, Any]) -> Event:
    stamp = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"ts": stamp, "event": name, "level": level, **({"work_item": str(ref)} if ref else {}), **fields}


class History:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.reasons: dict[tuple[str, str], int] = {}
        database.on_rollback = self.reasons.clear
        self.on_event: Callable[[Event], None] = lambda event: None

    def log(self, at: float, name: str, item: int | None = None, ref: object = None, /, **fields: Any) -> None:
        level = EVENTS[name].level
        with self.database.transaction():
            self.database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", at, item, name, level, pack(fields))
            self.database.after_commit.append(lambda: self.on_event(_event(at, name, level, ref, fields)))

    def events(
        self,
        after: int = 0,
        item: int | None = None,
        names: Sequence[str] = (),
        levels: Sequence[str] = (),
        since: float = 0,
        until: float = 0,
    ) -> list[tuple[int, Event]]:
        """With their ids, oldest first. A name may be a glob."""
        tests: list[tuple[str, Sequence[Any]]] = [
            ("events.id > ? AND at >= ?", [after, since]),
            ("at <= ?", [until] if until else []),
            ("item = ?", [] if item is None else [item]),
            (" OR ".join(["name GLOB ?"] * len(names)), names),
            (" OR ".join(["level = ?"] * len(levels)), levels),
        ]
        clause = " AND ".join(f"({test})" for test, values in tests if values)
        rows = self.database.rows(
            "SELECT events.id, at, name, level, 'github:' || repo || '#' || number, events.fields FROM events "
            f"LEFT JOIN items ON items.id = item WHERE {clause} ORDER BY events.id",
            *(value for _, values in tests for value in values),
        )
        return [(key, _event(at, name, level, ref, json.loads(fields))) for key, at, name, level, ref, fields in rows]

    def reason_id(self, place: str, why: str) -> int:
        if (place, why) not in self.reasons:
            self.database.run("INSERT OR IGNORE INTO reasons VALUES (NULL, ?, ?)", place, why)
            self.reasons[place, why] = self.database.value(
                "SELECT id FROM reasons WHERE place = ? AND why = ?", place, why
            )
        return self.reasons[place, why]

    def reason(self, key: int | None) -> tuple[str, str]:
        return next(iter(self.database.rows("SELECT place, why FROM reasons WHERE id = ?", key)), ("", ""))

    def decide(self, item: int, decisions: Iterable[Decision]) -> None:
        rows = [(d.at, item, *d[1:6], self.reason_id(d.place, d.why), ",".join(d.facts)) for d in decisions]
        self.database.run_many("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def decisions(self, item: int) -> list[Decision]:
        rows = self.database.rows(
            "SELECT at, comment, machine, event, source, target, place, why, facts FROM decisions "
            "JOIN reasons ON reasons.id = reason WHERE item = ? ORDER BY decisions.id",
            item,
        )
        return [Decision._make((*row[:-1], row[-1].split(",") if row[-1] else [])) for row in rows]

    def begin_turn(self, uuid: str, item: int, kind: str, at: float) -> None:
        self.database.run("INSERT INTO turns VALUES (?, ?, ?, ?, NULL, NULL)", uuid, item, kind, at)

    def end_turn(self, uuid: str, at: float, outcome: str) -> None:
        self.database.run("UPDATE turns SET ended = ?, outcome = ? WHERE uuid = ?", at, outcome, uuid)

    def turns(self, item: int) -> list[PastTurn]:
        sql = "SELECT uuid, kind, began, ended, outcome FROM turns WHERE item = ? ORDER BY rowid"
        return [PastTurn._make(row) for row in self.database.rows(sql, item)]
