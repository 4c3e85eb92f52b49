"""Reads portable records into the ledger, for `loop import`."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from loop_machines import __version__
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.happenings import Imported
from loop_machines.lifecycle.items import Item, Ref, parse_ref
from loop_machines.lifecycle.record import ControlRecord, Entry, GiveUps, ThreadProgress
from loop_machines.lifecycle.times import epoch, iso
from loop_machines.ports.store import DISCOVERY, Arrival, Store
from loop_machines.rulebook import bundled

MAX_BYTES = 16 << 20
Portable = dict[str, Any]  # as schemas/record.json describes it


def read_records(folder: Path, config: Config) -> list[tuple[Ref, Portable]]:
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


def _read(path: Path, config: Config) -> tuple[Ref, Portable]:
    from loop_machines.core.validating import validate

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
        raise Invalid(f"{path}:1: {text!r} is not a ref like '{config.forge}:octo/repo#15'")
    ref, named_host, _ = parsed
    if named_host not in ("", config.host):
        raise Invalid(f"{path}:1: this record is for {named_host}, but {config.site.url_setting} is for {config.host}")
    return ref


def import_records(writer: Writer, records: list[tuple[Ref, Portable]]) -> list[Ref]:
    """Returns the items that the ledger already had, which are left as they are."""
    ledger, kept = writer.ledger, []
    with ledger.transaction():
        for ref, record in sorted(records, key=lambda pair: "linkedTo" in pair[1]):  # an issue before its pull requests
            entry = ledger.items.find(ref) or Entry(Item(ref))
            if entry.machines:
                kept.append(ref)
                continue
            issue = _issue_of(ledger, ref, record)
            writer.tell_of(entry, _imported(record, issue))
            if issue:  # the pull request may lack the label, so no list would bring it up
                ledger.inbox.add(Arrival(each, priority=DISCOVERY) for each in (issue.ref, ref))
    return kept


def _issue_of(ledger: Store, pull: Ref, record: Portable) -> Entry | None:
    linked = parse_ref(record.get("linkedTo", ""), pull.forge)
    issue = ledger.items.find(linked.ref) if linked else None
    return issue if issue and not (issue.parent or issue.imported_link) else None


def _imported(record: Portable, issue: Entry | None) -> Imported:
    control = msgspec.convert(record["control"], ControlRecord) if record.get("control") else None
    poll = record.get("poll", {})
    progress = msgspec.convert(poll if "seenComments" in poll else {}, ThreadProgress, strict=False)
    given_up = progress.gave_up.comments
    progress = replace(progress, gave_up=GiveUps(given_up, __version__) if given_up else GiveUps())
    return Imported(record.get("url", ""), control, progress, issue.id if issue else None)
