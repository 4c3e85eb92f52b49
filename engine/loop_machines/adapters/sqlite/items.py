"""Items and their comments."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.ports.workspace import Workspace

OPEN, SEEN, GIVEN_UP = "open", "seen", "givenUp"  # how the record lists a comment
_COLUMNS = "id, repo, number, parent, watched, active, wake, touched, state, notes, fields"
_FAMILY = "item IN (SELECT ?1 UNION SELECT id FROM items WHERE parent = ?1)"


@dataclass
class Entry:
    """An item as the ledger has it."""

    item: Item
    id: int = 0
    parent: int | None = None  # the issue whose session a pull request belongs to
    watched: bool = False
    active: bool = False
    wake: float | None = None  # its earliest timer
    touched: float = 0
    state: dict[str, Any] = field(default_factory=dict)  # the machines' cells, by name
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def ref(self) -> Ref:
        return self.item.ref

    @property
    def is_current(self) -> bool:
        """The ledger has its whole thread, so that reading what changed is enough."""
        return self.watched and bool(self.notes.get("current"))

    @property
    def home(self) -> str:
        return str(self.notes.setdefault("home", f"{self.ref.repo}/{self.ref.number}"))

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.item, self.home)

    def vouched_for(self, is_author_authorized: bool) -> Item:
        """The item, with no edit that an outsider has made since it was pinned."""
        return self.item if is_author_authorized else self.item._replace(**self.notes.get("pinned", {}))


class Stored(NamedTuple):
    key: str
    public_id: str
    state: str
    listing: str
    attempts: int
    reason: int | None
    deleted: bool
    comment: Comment | None  # None once its text is pruned


def plain(thing: Item | Comment) -> dict[str, Any]:
    """By name and without defaults, so that a later version can add fields."""
    return {name: value for name, value in thing._asdict().items() if value != thing._field_defaults.get(name, ...)}


def item_from(ref: Ref, fields: Mapping[str, Any]) -> Item:
    values: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    values["ref"] = ref
    return Item(**values)


def comment_from(fields: Mapping[str, Any]) -> Comment:
    return Comment(**{**fields, "assumed": tuple(fields.get("assumed", ()))})


class Items:
    def __init__(self, database: Database) -> None:
        self.database = database

    def select(self, clause: str, *values: Any) -> list[Entry]:
        return [
            Entry(
                item_from(Ref(self.database.forge, repo, number), json.loads(fields)),
                key,
                parent,
                bool(watched),
                bool(active),
                wake,
                touched,
                json.loads(state),
                json.loads(notes),
            )
            for key, repo, number, parent, watched, active, wake, touched, state, notes, fields in self.database.rows(
                f"SELECT {_COLUMNS} FROM items {clause}", *values
            )
        ]

    def find(self, ref: Ref) -> Entry | None:
        return next(iter(self.select("WHERE repo = ? AND number = ?", ref.repo, ref.number)), None)

    def get(self, key: int) -> Entry:
        return self.select("WHERE id = ?", key)[0]

    def ids(self, clause: str = "", *values: Any) -> list[int]:
        return [key for (key,) in self.database.rows(f"SELECT id FROM items {clause}", *values)]

    def unsettled(self) -> list[Entry]:
        """Those with a session, or with anything waiting, given up or kept."""
        return self.select(
            "WHERE active OR wake IS NOT NULL OR json_array_length(state, '$.members') "
            "OR json_extract(state, '$.cells.openingFailed') OR json_extract(state, '$.cells.publishing') != 'idle' "
            "OR id IN (SELECT item FROM outbox)"
        )

    def with_work_by_repository(self) -> dict[str, set[int]]:
        sql = "SELECT repo, id FROM items WHERE wake IS NOT NULL OR id IN (SELECT item FROM outbox)"
        found: dict[str, set[int]] = {}
        for repo, key in self.database.rows(sql):
            found.setdefault(repo, set()).add(key)
        return found

    def with_kept_work(self) -> list[Entry]:
        if not self.tally().get(("publishing", "kept")):
            return []
        return self.select("WHERE json_extract(state, '$.cells.publishing') = 'kept'")

    def outside(self, repositories: list[str]) -> list[int]:
        """The armed items, and those with a session, of other repositories."""
        others = "SELECT DISTINCT repo FROM items WHERE repo NOT IN (SELECT value FROM json_each(?))"
        engaged = "active OR json_extract(state, '$.cells.item') = 'armed'"
        return self.ids(f"WHERE repo IN ({others}) AND ({engaged})", pack(repositories))

    def owner(self, entry: Entry) -> Entry:
        """The item whose session hears this one's comments."""
        return self.get(entry.parent) if entry.parent else entry

    def family(self, entry: Entry) -> list[Entry]:
        return [entry, *self.select("WHERE parent = ? ORDER BY number", entry.id)]

    def watched(self, repo: str) -> list[int]:
        rows = self.database.rows("SELECT number FROM items WHERE repo = ? AND watched = 1 ORDER BY active DESC", repo)
        return [number for (number,) in rows]

    def count_watched(self, repo: str) -> int:
        return int(self.database.value("SELECT count(*) FROM items WHERE repo = ? AND watched = 1", repo))

    def save(self, entry: Entry) -> None:
        entry.id = self.database.run(
            f"REPLACE INTO items ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                entry.id or None,
                entry.ref.repo,
                entry.ref.number,
                entry.parent,
                entry.watched,
                entry.active,
                entry.wake,
                entry.touched,
            ),
            *(pack(entry.state), pack(entry.notes), pack(plain(entry.item))),
        )

    def note(self, key: int, **notes: Any) -> None:
        with self.database.transaction():
            entry = self.get(key)
            entry.notes |= notes
            self.save(entry)

    def tally(self) -> dict[tuple[str, str], int]:
        """How many records are in each state of each machine."""
        return {
            (machine, state): count for machine, state, count in self.database.rows("SELECT * FROM tally WHERE count")
        }

    def add_to_tally(self, changes: Mapping[tuple[str, str], int]) -> None:
        self.database.run_many(
            "INSERT INTO tally VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*place, change) for place, change in changes.items() if change],
        )


class Comments:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, clause: str, *values: Any) -> list[Stored]:
        sql = f"SELECT key, public_id, state, listing, attempts, reason, deleted, fields FROM comments WHERE {clause}"
        rows = self.database.rows(sql, *values)
        return [Stored._make((*row[:-1], row[-1] and comment_from(json.loads(row[-1])))) for row in rows]

    def of(self, item: int) -> list[Stored]:
        """In the order that they were first read."""
        return self._select("item = ? ORDER BY rowid", item)

    def latest(self, item: int, count: int) -> list[Stored]:
        return self._select("item = ? ORDER BY rowid DESC LIMIT ?", item, count)[::-1]

    def among(self, item: int, keys: Iterable[str]) -> dict[str, Stored]:
        """Those of these keys that the item has, or a pull request linked to it."""
        found = self._select(f"{_FAMILY} AND key IN (SELECT value FROM json_each(?2))", item, pack(list(keys)))
        return {stored.key: stored for stored in found}

    def has_post(self, item: int, key: str) -> bool:
        """Whether loop has read that post of its own, on the item or a pull request linked to it."""
        sql = f"SELECT 1 FROM comments WHERE {_FAMILY} AND instr(fields, ?2) AND json_extract(fields, '$.post') = ?2"
        return bool(self.database.value(sql, item, key))

    def count(self, item: int) -> int:
        """Conversation comments, as the forge counts them."""
        sql = "SELECT count(*) FROM comments WHERE item = ? AND key LIKE 'comment:%' AND NOT deleted"
        return int(self.database.value(sql, item))

    def add(self, item: int, rows: Iterable[tuple[Comment, str, str, int, int | None]]) -> None:
        """Each is a comment with its state, listing, attempts and last reason."""
        self.database.run_many(
            "INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?)",
            [(item, comment.key, comment.public_id, *progress, pack(plain(comment))) for comment, *progress in rows],
        )

    def advance(self, owner: int, rows: Iterable[tuple[str, str, str, int, int | None]]) -> None:
        self.database.run_many(
            "UPDATE comments SET state = ?3, listing = ?4, attempts = ?5, reason = coalesce(?6, reason) "
            f"WHERE {_FAMILY} AND key = ?2",
            [(owner, *row) for row in rows],
        )

    def revise(self, item: int, comments: Iterable[Comment]) -> None:
        rows = [(pack(plain(comment)), item, comment.key) for comment in comments]
        self.database.run_many("UPDATE comments SET fields = ? WHERE item = ? AND key = ?", rows)

    def drop_text(self, item: int) -> None:
        """The rows are written anew, because SQLite frees no page for a row that only shrinks."""
        columns = "item, key, public_id, state, listing, attempts, reason, deleted"
        with self.database.transaction():
            kept = f"CASE WHEN listing != '{SEEN}' THEN fields END"
            rows = self.database.rows(f"SELECT {columns}, {kept} FROM comments WHERE item = ? ORDER BY rowid", item)
            self.database.run("DELETE FROM comments WHERE item = ?", item)
            self.database.run_many("INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def mark_deleted(self, ref: Ref, present: Iterable[str]) -> None:
        absent = "(key NOT IN (SELECT value FROM json_each(?3)))"
        item = "(SELECT id FROM items WHERE repo = ?1 AND number = ?2)"
        sql = f"UPDATE comments SET deleted = {absent} WHERE item = {item} AND deleted != {absent}"
        self.database.run(sql, ref.repo, ref.number, pack(list(present)))
