"""Portable records: what `loop show` prints, `loop export` writes and `loop import` reads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop_machines import __version__
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.inbox import DISCOVERY, Arrival
from loop_machines.adapters.sqlite.items import GIVEN_UP, OPEN, Entry
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.comments import WRITTEN
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Item, Ref, parse_ref
from loop_machines.lifecycle.times import epoch, iso
from loop_machines.rulebook import bundled

MAX_BYTES = 16 << 20
Record = dict[str, Any]


def record_of(ledger: Ledger, entry: Entry) -> Record:
    notes, cells = entry.notes, entry.state.get("cells", {})
    record: Record = {"ref": str(entry.ref), "url": entry.item.url or notes.get("url", "")}
    record |= {"control": notes["control"]} if "control" in notes else {}
    record |= {"linkedTo": str(ledger.items.get(entry.parent).ref)} if entry.parent else {}
    if notes.get("imported"):  # its thread has not been read yet
        return record | {"poll": notes["imported"]}
    if not notes.get("sighted"):
        return record
    sql = "SELECT key, public_id, listing, attempts FROM comments WHERE item = ? ORDER BY rowid"
    rows = [row[1:] for row in ledger.database.rows(sql, entry.id) if row[0].startswith(WRITTEN)]
    given_up = [public for public, listing, _ in rows if listing == GIVEN_UP]
    opening = cells.get("opening") or cells.get("openingFailed")
    undelivered = [public for public, listing, _ in rows if listing == OPEN]
    return record | {
        "poll": ({"undelivered": undelivered} if undelivered else {})
        | {
            "seenComments": [public for public, listing, _ in rows if listing != OPEN],
            "commentAttempts": {public: count for public, listing, count in rows if listing == OPEN and count},
            "gaveUp": {"comments": given_up, "version": ledger.get("version")} if given_up else {},
            "spawn": {
                "attempts": cells.get("failures", 0) if opening else 0,
                "gaveUp": bool(cells.get("openingFailed")),
            },
        }
    }


def export_records(ledger: Ledger, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    names: set[str] = set()
    for entry in ledger.items.select("ORDER BY repo, number"):
        name = f"{entry.ref.forge}-{entry.ref.slug}"
        names.add(name := name if name not in names else f"{name}.{entry.id}")  # a-b/c and a/b-c spell the same
        (folder / f"{name}.json").write_text(json.dumps(record_of(ledger, entry), indent=2) + "\n")
    return len(names)


def read_records(folder: Path, config: Config) -> list[tuple[Ref, Record]]:
    """All of them, or Invalid with what is wrong in each."""
    folder = folder / "portable" if (folder / "portable").is_dir() else folder
    paths = sorted(path for path in folder.glob("*.json") if path.name != "index.json")
    if not paths:
        raise Invalid(f"{folder}: no records here; they are files like github-octo-repo-15.json")
    records, problems = [], []
    for path in paths:
        try:
            records.append(_read(path, config))
        except Invalid as invalid:
            problems += invalid.problems
    if problems:
        raise Invalid(*problems, "nothing was imported")
    return records


def _read(path: Path, config: Config) -> tuple[Ref, Record]:
    from loop_machines.core.parsing import validate

    if path.stat().st_size > MAX_BYTES:
        raise Invalid(f"{path}:1: the file is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        record = json.loads(path.read_bytes())
        validate(Document(str(path), record, {}), bundled.schema("record"))
        if record.get("control"):
            iso(epoch(record["control"]["requestedAt"]))
    except (ValueError, RecursionError, OverflowError) as error:
        raise Invalid(f"{path}:{getattr(error, 'lineno', 1)}: not a record: {error}") from None
    ref = _ref_in(path, record["ref"], config)
    if "linkedTo" in record:
        issue = _ref_in(path, record["linkedTo"], config)
        if issue.repo != ref.repo or issue == ref:
            raise Invalid(f"{path}:1: linkedTo must name another item of {ref.repo}")
    return ref, record


def _ref_in(path: Path, text: str, config: Config) -> Ref:
    if not (parsed := parse_ref(text, config.forge)):
        raise Invalid(f"{path}:1: {text!r} is not a ref like 'github:octo/repo#15'")
    ref, named_host, _ = parsed
    if named_host not in ("", config.host):
        raise Invalid(f"{path}:1: this record is for {named_host}, but github.apiUrl is for {config.host}")
    return ref


def import_records(ledger: Ledger, records: list[tuple[Ref, Record]], now: float) -> Iterator[Ref]:
    """Only stores them: the machines hear of each at its first read. Yields the items that the ledger already had."""
    for ref, record in records:
        entry = ledger.items.find(ref) or Entry(Item(ref), touched=now)
        if entry.state:
            yield ref
            continue
        entry.notes = {"url": record.get("url", ""), "imported": {}}
        if control := record.get("control"):
            entry.notes["control"] = {
                key: control.get(key, "") for key in ("command", "source", "actor", "requestedAt")
            }
            entry.notes["brief"] = control["command"] if control["command"] == "contribute" else "start"
        if "seenComments" in (poll := record.get("poll", {})):
            given_up, spawn = poll.get("gaveUp", {}).get("comments"), poll.get("spawn", {})
            entry.notes["imported"] = {
                "seenComments": poll["seenComments"],
                "commentAttempts": poll.get("commentAttempts", {}),
                "gaveUp": {"comments": given_up, "version": __version__} if given_up else {},
                "spawn": {"attempts": spawn.get("attempts", 0), "gaveUp": spawn.get("gaveUp", False)},
            } | ({"undelivered": poll["undelivered"]} if poll.get("undelivered") else {})
        ledger.items.save(entry)
    for ref, record in records:
        if linked := parse_ref(record.get("linkedTo", ""), ref.forge):
            _link(ledger, ref, linked.ref)


def _link(ledger: Ledger, pull: Ref, issue: Ref) -> None:
    """It may lack the label, so no list would bring it up."""
    entry, parent = ledger.items.find(pull), ledger.items.find(issue)
    if entry and parent and not entry.state and not parent.parent:
        entry.parent = parent.id
        ledger.items.save(entry)
        ledger.inbox.add(Arrival(ref, priority=DISCOVERY) for ref in (issue, pull))
