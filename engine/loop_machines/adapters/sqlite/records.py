"""A record, out of its rows and back into them."""

from collections import Counter
from collections.abc import Sequence

from loop_machines.adapters.sqlite.comments import FAMILY, Comments
from loop_machines.adapters.sqlite.database import Database, pack
from loop_machines.adapters.sqlite.history import History
from loop_machines.adapters.sqlite.items import IN_REPOSITORIES, Items
from loop_machines.lifecycle import names
from loop_machines.lifecycle.plain import plain
from loop_machines.lifecycle.record import Entry, Listing, Record, Tracked


class Records:
    def __init__(self, database: Database, items: Items, comments: Comments, history: History) -> None:
        self.database, self.items, self.comments, self.history = database, items, comments, history

    def load(self, entry: Entry) -> Record:
        record = Record(entry)
        if entry.id:
            record.pulls = self.items.family(entry)[1:]
        if entry.members:
            for key, stored in self.comments.among(entry.id, [member.key for member in entry.members]).items():
                assert stored.comment, "an unresolved comment keeps its text"
                record.comments[key] = Tracked(stored.comment, stored.state, stored.listing, stored.attempts)
        return record

    def save(self, before: Record, after: Record) -> int:
        for old, new in zip(before.entries, after.entries, strict=True):
            if new != old and (new.id or new.machines or new.imported):
                new.id = self.items.write(new)
        if after.own.machines != before.own.machines or after.comments != before.comments:
            self._save_comments(before, after)
            tally = _states(after)
            tally.subtract(_states(before))
            self.items.add_to_tally(tally)
        return after.own.id

    def _save_comments(self, before: Record, after: Record) -> None:
        added, moved = [], []
        for key, tracked in after.comments.items():
            if tracked == before.comments.get(key):
                continue
            reason = self.history.reason_id(tracked.reason) if tracked.reason else None
            progress = tracked.state, tracked.listing, tracked.attempts, reason
            comment = tracked.comment
            if key in before.comments:
                moved.append((after.own.id, key, *progress))
            else:
                thread = after.on_thread(comment.thread).id
                added.append((thread, key, comment.public_id, *progress, pack(plain(comment))))
        self.database.run_many("INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?)", added)
        self.database.run_many(
            "UPDATE comments SET state = ?3, listing = ?4, attempts = ?5, reason = coalesce(?6, reason) "
            f"WHERE {FAMILY} AND key = ?2",
            moved,
        )

    def move_resolved(self, repositories: Sequence[str], old: str, new: str, listing: Listing) -> None:
        moving = f"state = ?2 AND item IN (SELECT id FROM items WHERE {IN_REPOSITORIES})"
        count = self.database.value(f"SELECT count(*) FROM comments WHERE {moving}", pack(repositories), old)
        self.items.add_to_tally(Counter({(names.COMMENT, old): -count, (names.COMMENT, new): count}))
        sql = f"UPDATE comments SET state = ?3, listing = ?4 WHERE {moving}"
        self.database.run(sql, pack(repositories), old, new, listing)


def _states(record: Record) -> Counter[tuple[str, str]]:
    """Of its machines, whose cells hold text and have no dot in their names, and of comments that just left them."""
    own = record.own
    states = Counter[tuple[str, str]]()
    for cells in (own.cells, *(member.cells for member in own.members)):
        states.update((name, value) for name, value in cells.items() if isinstance(value, str) and "." not in name)
    unresolved = {member.key for member in own.members}
    states.update((names.COMMENT, each.state) for key, each in record.comments.items() if key not in unresolved)
    return states
