"""The table of items."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from loop_machines.adapters.sqlite import listing
from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.names import COMMENT
from loop_machines.lifecycle.plain import item_from, plain
from loop_machines.lifecycle.record import OPEN, Entry, Machines
from loop_machines.ports.store import EVERY_ITEM, Census, Selection, Summary

_COLUMNS = "id, repo, number, parent, watched, active, wake, touched, state, notes, fields"
_IN_COLUMNS = ("item", "id", "parent", "machines", "watched", "active", "wake", "touched")  # the rest are in `notes`
_UNKNOWN = "{}"  # the `state` of an item that the machines have not heard of
_NEEDS_OPERATOR = "instr(notes, '\"needsOperator\":true')"
IN_REPOSITORIES = "repo IN (SELECT value FROM json_each(?1))"
_HAS_JOBS = "id IN (SELECT item FROM outbox)"
_decode_machines = msgspec.json.Decoder(Machines).decode


def _cell(name: str) -> str:
    return f'$.cells."{name}"'


class Items:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, clause: str, *values: Any) -> list[Entry]:
        return [self._entry(row) for row in self.database.rows(f"SELECT {_COLUMNS} FROM items {clause}", *values)]

    def _entry(self, row: Sequence[Any]) -> Entry:
        key, repo, number, parent, watched, active, wake, touched, state, notes, fields = row
        item = item_from(Ref(self.database.forge, repo, number), msgspec.json.decode(fields))
        entry = msgspec.convert(msgspec.json.decode(notes) | {"item": item}, Entry, str_keys=True)
        entry.id, entry.parent, entry.wake, entry.touched = key, parent, wake, touched
        entry.watched, entry.active = bool(watched), bool(active)
        entry.machines = None if state == _UNKNOWN else _decode_machines(state)
        return entry

    def write(self, entry: Entry) -> int:
        fields = msgspec.to_builtins(msgspec.structs.replace(entry, machines=None))
        notes = {name: value for name, value in fields.items() if name not in _IN_COLUMNS}
        state = pack(entry.machines) if entry.machines else _UNKNOWN
        return self.database.run(
            f"REPLACE INTO items ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(entry.id or None, entry.ref.repo, entry.ref.number, entry.parent),
            *(entry.watched, entry.active, entry.wake, entry.touched, state, pack(notes), pack(plain(entry.item))),
        )

    def _ids(self, condition: str, *values: Any) -> list[int]:
        return [key for (key,) in self.database.rows(f"SELECT id FROM items WHERE {condition}", *values)]

    def find(self, ref: Ref) -> Entry | None:
        return next(iter(self._select("WHERE repo = ? AND number = ?", ref.repo, ref.number)), None)

    def get(self, key: int) -> Entry:
        return self._select("WHERE id = ?", key)[0]

    def owner(self, entry: Entry) -> Entry:
        return self.get(entry.parent) if entry.parent else entry

    def family(self, entry: Entry) -> list[Entry]:
        return [entry, *self._select("WHERE parent = ? ORDER BY number", entry.id)]

    def all(self) -> list[Entry]:
        return self._select("ORDER BY repo, number")

    def count(self, selection: Selection = EVERY_ITEM) -> int:
        return listing.count(self.database, selection)

    def summaries(self, selection: Selection, limit: int = -1, offset: int = 0) -> list[Summary]:
        return listing.summaries(self.database, selection, limit, offset)

    def count_concerns(self, selection: Selection) -> dict[str, int]:
        return listing.count_concerns(self.database, selection)

    def watched(self, repo: str) -> list[int]:
        rows = self.database.rows("SELECT number FROM items WHERE repo = ? AND watched = 1 ORDER BY active DESC", repo)
        return [number for (number,) in rows]

    def with_sessions(self, repo: str) -> list[Entry]:
        return self._select("WHERE repo = ? AND watched = 1 AND active", repo)

    def count_by_worker(self) -> dict[str, int]:
        placed = "SELECT json_extract(notes, '$.worker') AS worker FROM items WHERE active = 1"
        return dict(self.database.rows(f"SELECT worker, count(*) FROM ({placed}) WHERE worker != '' GROUP BY 1"))

    def repositories_with_sessions(self) -> set[str]:
        return {repo for (repo,) in self.database.rows("SELECT DISTINCT repo FROM items WHERE active = 1")}

    def watched_refs(self) -> list[Ref]:
        rows = self.database.rows("SELECT repo, number FROM items WHERE watched ORDER BY active DESC, touched DESC")
        return [Ref(self.database.forge, repo, number) for repo, number in rows]

    def count_watched(self, repo: str) -> int:
        return int(self.database.value("SELECT count(*) FROM items WHERE repo = ? AND watched = 1", repo))

    def next_wake(self) -> float | None:
        wake: float | None = self.database.value("SELECT min(wake) FROM items")
        return wake

    def tally(self) -> dict[tuple[str, str], int]:
        rows = self.database.rows("SELECT machine, state, count FROM tally WHERE count")
        return {(machine, state): count for machine, state, count in rows}

    def add_to_tally(self, changes: Counter[tuple[str, str]]) -> None:
        self.database.run_many(
            "INSERT INTO tally VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(machine, state, change) for (machine, state), change in changes.items() if change],
        )

    def repositories(self) -> list[str]:
        return [repo for (repo,) in self.database.rows("SELECT DISTINCT repo FROM items")]

    def census(self, repositories: Sequence[str]) -> Census:
        chosen = f"(SELECT id, state FROM items WHERE {IN_REPOSITORIES})"
        own = f"SELECT cell.key AS name, cell.type, cell.value FROM {chosen}, json_each(state, '$.cells') AS cell"
        members = (
            f"SELECT cell.key, cell.type, cell.value FROM {chosen}, json_each(state, '$.members') AS member, "
            "json_each(member.value, '$[3]') AS cell"
        )
        cells = f"({own} UNION ALL {members}) WHERE NOT instr(name, '.')"  # no timer and no login

        def rows(sql: str) -> list[Any]:
            return self.database.rows(sql, pack(repositories))

        in_states = rows(f"SELECT name, value, count(*) FROM {cells} AND type = 'text' GROUP BY 1, 2")
        states = {(name, state): count for name, state, count in in_states if name != COMMENT}
        comments = rows(
            f"SELECT state, listing, count(*) FROM comments WHERE item IN (SELECT id FROM {chosen}) GROUP BY 1"
        )
        states |= {(COMMENT, state): count for state, _, count in comments}
        counted = dict(rows(f"SELECT name, count(*) FROM {cells} AND type = 'integer' GROUP BY name"))
        return Census(states, counted, {state: listed for state, listed, _ in comments if listed != OPEN})

    def needing_operator(self) -> list[Entry]:
        return self._select(f"WHERE {_NEEDS_OPERATOR}")

    def with_work_by_repository(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        timed = "SELECT repo, id FROM items WHERE wake IS NOT NULL"
        for repo, key in self.database.rows(f"{timed} UNION SELECT repo, id FROM items WHERE {_HAS_JOBS}"):
            found.setdefault(repo, set()).add(key)
        return found

    def known(self) -> list[int]:
        return self._ids("state != ?", _UNKNOWN)

    def in_states(self, machine: str, states: Sequence[str], flags: Sequence[str]) -> list[int]:
        is_among = "json_extract(state, ?) IN (SELECT value FROM json_each(?))"
        condition = " AND ".join([is_among, *("json_extract(state, ?)" for _ in flags)])
        return self._ids(condition, _cell(machine), pack(states), *map(_cell, flags))

    def due(self, repo: str, until: float) -> list[int]:
        return self._ids("repo = ? AND wake <= ?", repo, until)

    def with_timers(self) -> list[int]:
        return self._ids("wake IS NOT NULL")

    def with_unresolved_comments(self) -> list[int]:
        return self._ids(listing.HAS_MEMBERS)

    def known_in(self, repositories: Sequence[str]) -> list[int]:
        return self._ids(f"{IN_REPOSITORIES} AND state != ?2", pack(repositories), _UNKNOWN)

    def known_outside(self, repositories: Sequence[str]) -> list[int]:
        return self._ids(f"NOT {IN_REPOSITORIES} AND state != ?2", pack(repositories), _UNKNOWN)

    def dormant(self, since: float) -> list[int]:
        return self._ids(
            "NOT watched AND NOT active AND touched < ? AND json_extract(notes, '$.pruned') IS NULL", since
        )
