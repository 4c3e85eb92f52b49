"""The table of comments. A row is never deleted, so nothing can replay."""

from collections.abc import Iterable
from typing import Any

import msgspec

from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.plain import comment_from, plain
from loop_machines.lifecycle.record import SEEN
from loop_machines.ports.store import StoredComment

FAMILY = "item IN (SELECT ?1 UNION SELECT id FROM items WHERE parent = ?1)"
_PROGRESS = "key, public_id, state, listing, attempts, reason, deleted"


class Comments:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, clause: str, *values: Any) -> list[StoredComment]:
        rows = self.database.rows(f"SELECT {_PROGRESS}, fields FROM comments WHERE {clause}", *values)
        return [
            StoredComment._make((*progress, comment_from(msgspec.json.decode(fields)) if fields else None))
            for *progress, fields in rows
        ]

    def of(self, item: int) -> list[StoredComment]:
        return self._select("item = ? ORDER BY rowid", item)

    def progress_of(self, item: int) -> list[StoredComment]:
        rows = self.database.rows(f"SELECT {_PROGRESS}, NULL FROM comments WHERE item = ? ORDER BY rowid", item)
        return [StoredComment._make(row) for row in rows]

    def among(self, item: int, keys: Iterable[str]) -> dict[str, StoredComment]:
        found = self._select(f"{FAMILY} AND key IN (SELECT value FROM json_each(?2))", item, pack(list(keys)))
        return {stored.key: stored for stored in found}

    def post(self, item: int, key: str) -> Comment | None:
        found = self._select(f"{FAMILY} AND instr(fields, ?2) AND json_extract(fields, '$.post') = ?2", item, key)
        return found[0].comment if found else None

    def count(self, item: int) -> int:
        sql = "SELECT count(*) FROM comments WHERE item = ? AND key LIKE 'comment:%' AND NOT deleted"
        return int(self.database.value(sql, item))

    def revise(self, item: int, comments: Iterable[Comment]) -> None:
        rows = [(pack(plain(comment)), item, comment.key) for comment in comments]
        self.database.run_many("UPDATE comments SET fields = ? WHERE item = ? AND key = ?", rows)

    def mark_deleted(self, ref: Ref, present: Iterable[str]) -> None:
        absent = "(key NOT IN (SELECT value FROM json_each(?3)))"
        item = "(SELECT id FROM items WHERE repo = ?1 AND number = ?2)"
        sql = f"UPDATE comments SET deleted = {absent} WHERE item = {item} AND deleted != {absent}"
        self.database.run(sql, ref.repo, ref.number, pack(list(present)))

    def drop_text(self, item: int) -> None:
        """The rows are written anew, because SQLite frees no page for a row that only shrinks."""
        kept = f"CASE WHEN listing != '{SEEN}' THEN fields END"
        with self.database.transaction():
            sql = f"SELECT item, {_PROGRESS}, {kept} FROM comments WHERE item = ? ORDER BY rowid"
            rows = self.database.rows(sql, item)
            self.database.run("DELETE FROM comments WHERE item = ?", item)
            self.database.run_many("INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
