"""What happened: events, decisions and turns. All of it may be pruned, and nothing is decided from it."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.catalogue import EVENTS
from loop_machines.lifecycle.events import Event, Logged, RuleFired, TurnBegan, TurnOver
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.record import SEEN, Reason
from loop_machines.ports.store import LogLine, PastTurn

_DAY = 86400
IDLE_CYCLES_KEPT, EVENTS_KEPT, TURNS_KEPT = 3600, 90 * _DAY, 30 * _DAY  # in seconds
MAX_EVENTS, MAX_DECISIONS_PER_ITEM, MAX_TURNS_PER_ITEM = 50_000, 500, 50


def _event(at: float, name: str, level: str, ref: object, fields: dict[str, Any]) -> LogLine:
    stamp = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"ts": stamp, "event": name, "level": level, **({"work_item": str(ref)} if ref else {}), **fields}


class History:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.reasons: dict[Reason, int] = {}
        database.on_rollback = self.reasons.clear
        self.on_event: Callable[[LogLine], None] = lambda event: None

    def log(self, at: float, name: str, item: int | None = None, ref: Ref | None = None, /, **fields: Any) -> None:
        level = EVENTS[name].level
        with self.database.transaction():
            self.database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", at, item, name, level, pack(fields))
            self.database.after_commit(lambda: self.on_event(_event(at, name, level, ref, fields)))

    def events(
        self,
        after: int = 0,
        item: int | None = None,
        names: Sequence[str] = (),
        levels: Sequence[str] = (),
        since: float = 0,
        until: float = 0,
    ) -> list[tuple[int, LogLine]]:
        tests: list[tuple[str, Sequence[Any]]] = [
            ("events.id > ? AND at >= ?", [after, since]),
            ("at <= ?", [until] if until else []),
            ("item = ?", [] if item is None else [item]),
            (" OR ".join(["name GLOB ?"] * len(names)), names),
            (" OR ".join(["level = ?"] * len(levels)), levels),
        ]
        clause = " AND ".join(f"({test})" for test, values in tests if values)
        rows = self.database.rows(
            "SELECT events.id, at, name, level, ? || ':' || repo || '#' || number, events.fields FROM events "
            f"LEFT JOIN items ON items.id = item WHERE {clause} ORDER BY events.id",
            self.database.forge,
            *(value for _, values in tests for value in values),
        )
        return [(key, _event(at, name, level, ref, json.loads(fields))) for key, at, name, level, ref, fields in rows]

    def take(self, at: float, item: int, ref: Ref, events: Iterable[Event]) -> None:
        rules = []
        for event in events:
            match event:
                case Logged():
                    self.log(at, event.name, item, ref, **event.fields)
                case RuleFired():
                    reason = self.reason_id(Reason(event.place, event.why))
                    move = event.comment, event.machine, event.event, event.source, event.target
                    rules.append((at, item, *move, reason, ",".join(event.facts)))
                case TurnBegan():
                    self.database.run(
                        "INSERT INTO turns VALUES (?, ?, ?, ?, NULL, NULL)", event.turn, item, event.agent, at
                    )
                case TurnOver():
                    self.database.run(
                        "UPDATE turns SET ended = ?, outcome = ? WHERE uuid = ?", at, event.outcome, event.turn
                    )
        self.database.run_many("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rules)

    def reason_id(self, reason: Reason) -> int:
        if reason not in self.reasons:
            self.database.run("INSERT OR IGNORE INTO reasons VALUES (NULL, ?, ?)", reason.place, reason.why)
            sql = "SELECT id FROM reasons WHERE place = ? AND why = ?"
            self.reasons[reason] = self.database.value(sql, reason.place, reason.why)
        return self.reasons[reason]

    def reason(self, key: int | None) -> Reason:
        rows = self.database.rows("SELECT place, why FROM reasons WHERE id = ?", key)
        return Reason(*rows[0]) if rows else Reason("", "")

    def decisions(self, item: int) -> list[RuleFired]:
        rows = self.database.rows(
            "SELECT at, comment, machine, event, source, target, place, why, facts FROM decisions "
            "JOIN reasons ON reasons.id = reason WHERE item = ? ORDER BY decisions.id",
            item,
        )
        return [RuleFired._make((*columns, facts.split(",") if facts else [])) for *columns, facts in rows]

    def turns(self, item: int) -> list[PastTurn]:
        sql = "SELECT uuid, kind, began, ended, outcome FROM turns WHERE item = ? ORDER BY rowid"
        return [PastTurn._make(row) for row in self.database.rows(sql, item)]

    def stale_turns(self, now: float) -> list[str]:
        rows = self.database.rows(
            "SELECT uuid FROM (SELECT uuid, ended, row_number() OVER (PARTITION BY item ORDER BY rowid DESC) AS age "
            "FROM turns) WHERE ended IS NOT NULL AND (ended < ? OR age > ?)",
            now - TURNS_KEPT,
            MAX_TURNS_PER_ITEM,
        )
        return [uuid for (uuid,) in rows]

    def prune(self, now: float, stories_kept: int, turns: Iterable[str]) -> None:
        run = self.database.run
        self.database.run_many("DELETE FROM turns WHERE uuid = ?", [[uuid] for uuid in turns])
        run(
            "DELETE FROM events WHERE name = 'poll.cycle' AND at < ? "
            "AND json_extract(fields, '$.spawns') + json_extract(fields, '$.comments_forwarded') = 0",
            now - IDLE_CYCLES_KEPT,
        )
        run(
            "DELETE FROM events WHERE at < ? OR id <= (SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?)",
            now - EVENTS_KEPT,
            MAX_EVENTS,
        )
        run(
            "DELETE FROM decisions WHERE comment IN (SELECT comment FROM decisions WHERE comment IS NOT NULL "
            "AND comment NOT IN (SELECT key FROM comments WHERE listing != ?) "
            "GROUP BY comment ORDER BY max(id) DESC LIMIT -1 OFFSET ?)",
            SEEN,
            stories_kept,
        )
        run(
            "DELETE FROM decisions WHERE at < ? OR id IN (SELECT id FROM (SELECT id, row_number() OVER "
            "(PARTITION BY item ORDER BY id DESC) AS age FROM decisions) WHERE age > ?)",
            now - EVENTS_KEPT,
            MAX_DECISIONS_PER_ITEM,
        )
