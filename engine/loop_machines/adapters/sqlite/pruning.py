"""Keeps the ledger bounded. Comment ids, states and control records are never touched, so nothing can replay."""

from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.items import SEEN

DAY = 86400
IDLE_CYCLES_KEPT, EVENTS_KEPT, TEXT_KEPT = 3600, 90 * DAY, 30 * DAY  # in seconds
MAX_EVENTS, MAX_DECISIONS_PER_ITEM, MAX_TURNS_PER_ITEM = 50_000, 500, 50


def prune(ledger: Ledger, now: float, stories_kept: int) -> None:
    run = ledger.database.run
    with ledger.transaction():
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
        for entry in ledger.items.select(
            "WHERE NOT watched AND NOT active AND touched < ? AND json_extract(notes, '$.pruned') IS NULL",
            now - TEXT_KEPT,
        ):
            ledger.comments.drop_text(entry.id)
            ledger.inbox.forget_pages(entry.ref)
            entry.item, entry.notes["pruned"] = entry.item._replace(body=""), True
            entry.notes.pop("pinned", None)
            ledger.items.save(entry)


def stale_turns(ledger: Ledger, now: float) -> list[str]:
    rows = ledger.database.rows(
        "SELECT uuid FROM (SELECT uuid, ended, row_number() OVER (PARTITION BY item ORDER BY rowid DESC) AS age "
        "FROM turns) WHERE ended IS NOT NULL AND (ended < ? OR age > ?)",
        now - TEXT_KEPT,
        MAX_TURNS_PER_ITEM,
    )
    return [uuid for (uuid,) in rows]


def forget_turns(ledger: Ledger, uuids: list[str]) -> None:
    ledger.database.run_many("DELETE FROM turns WHERE uuid = ?", [[uuid] for uuid in uuids])
