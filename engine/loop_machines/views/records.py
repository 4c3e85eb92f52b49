"""Portable records, as `loop show` prints them and `loop export` writes them."""

import json
from pathlib import Path
from typing import Any, cast

import msgspec

from loop_machines.lifecycle import names
from loop_machines.lifecycle.comments import WRITTEN
from loop_machines.lifecycle.record import GIVEN_UP, OPEN, Entry, GiveUps, OpeningBudget, ThreadProgress
from loop_machines.ports.store import Store

Portable = dict[str, Any]


def record_of(ledger: Store, entry: Entry) -> Portable:
    record: Portable = {"ref": str(entry.ref), "url": entry.item.url or entry.url}
    if entry.control:
        record["control"] = msgspec.to_builtins(entry.control)
    issue = entry.parent or entry.imported_link
    if issue:
        record["linkedTo"] = str(ledger.items.get(issue).ref)
    progress = _progress(ledger, entry) if entry.sighted else entry.imported
    if progress and progress.seen_comments is not None:
        record["poll"] = msgspec.json.decode(msgspec.json.encode(progress))
        if not progress.undelivered:
            del record["poll"]["undelivered"]
    return record


def _progress(ledger: Store, entry: Entry) -> ThreadProgress:
    written = [each for each in ledger.comments.progress_of(entry.id) if each.key.startswith(WRITTEN)]
    waiting = [each for each in written if each.listing == OPEN]
    given_up = tuple(each.public_id for each in written if each.listing == GIVEN_UP)
    has_failed = bool(entry.cells.get(names.OPENING_FAILED))
    is_opening = has_failed or entry.cells.get(names.OPENING)
    return ThreadProgress(
        seen_comments=tuple(each.public_id for each in written if each.listing != OPEN),
        comment_attempts={each.public_id: each.attempts for each in waiting if each.attempts},
        undelivered=tuple(each.public_id for each in waiting),
        gave_up=GiveUps(given_up, ledger.get("version")) if given_up else GiveUps(),
        spawn=OpeningBudget(cast(int, entry.cells.get(names.FAILURES, 0)) if is_opening else 0, has_failed),
    )


def export_records(ledger: Store, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for entry in ledger.items.all():
        name = f"{entry.ref.forge}-{entry.ref.slug}"
        if name in taken:  # a-b/c and a/b-c spell the same
            name = f"{name}.{entry.id}"
        taken.add(name)
        text = msgspec.json.format(json.dumps(record_of(ledger, entry)), indent=2)  # json's own indenting is slow
        (folder / f"{name}.json").write_text(text + "\n")
    return len(taken)
