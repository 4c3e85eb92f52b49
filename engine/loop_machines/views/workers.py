"""The workers, their turns, and why an item waits for one."""

from collections.abc import Iterator, Sequence
from typing import Any

from loop_machines.daemon.roll import Member, Roll
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.jobs import Prepare, Publish, RunTurn
from loop_machines.lifecycle.record import Entry
from loop_machines.lifecycle.times import iso
from loop_machines.ports.store import Queued, Store
from loop_machines.ports.workers import PROTOCOL


def _entries(ledger: Store, kind: Any) -> list[Entry]:
    return [ledger.items.get(each.item) for each in ledger.outbox.heads() if isinstance(each.job, kind)]


def busy_on(ledger: Store, worker: str) -> list[str]:
    jobs = [each for each in ledger.outbox.heads() if each.job.lane == "work"]
    entries = [ledger.items.get(each.item) for each in jobs]
    return [entry.ref.short for entry in entries if entry.worker == worker]


def state_of(roll: Roll, member: Member) -> str:
    if roll.trouble:
        return "unknown"
    if member.attendance == "present" and member.presence.protocol != PROTOCOL:
        return "other version"
    return "drained" if member.name in roll.drained else member.attendance


def lines(ledger: Store) -> list[dict[str, Any]]:
    roll, running, sessions = Roll.stored(ledger), _entries(ledger, RunTurn), ledger.items.count_by_worker()
    return [
        {
            "name": name,
            "state": state_of(roll, member),
            "since": iso(member.since),
            "host": member.presence.host,
            "slots": member.presence.slots,
            "tags": member.presence.tags,
            "sessions": sessions.get(name, 0),
            "turns": [entry.ref.short for entry in running if entry.worker == name],
        }
        for name, member in roll.members.items()
    ]


def problems(ledger: Store, config: Config) -> Iterator[str]:
    roll = Roll.stored(ledger)
    if roll.trouble:
        yield f"{roll.trouble}; turns wait until it can"
        return
    waiting = {entry.ref.repo for entry in _entries(ledger, Prepare) if not entry.worker}
    for repo in sorted(waiting):
        if not roll.candidates(config, repo):
            yield f"turns wait, since {lack_of(roll, config, repo)}"


def lack_of(roll: Roll, config: Config, repo: str) -> str:
    tags = config.of(repo).workers.tags
    if not any(roll.reachable(name) and name not in roll.drained for name in roll.members):
        return "every worker is away or drained, if there is any; start one with `loop worker --name NAME`"
    with_tags = f" and the tag{'s' if tags[1:] else ''} {', '.join(tags)}" if tags else ""
    return f"no worker that is present has {repo} among its repositories{with_tags}; start one that has"


def waits(ledger: Store, config: Config, owner: Entry, heads: Sequence[Queued]) -> Iterator[str]:
    job = next((each.job for each in heads if each.item == owner.id and each.job.lane == "work"), None)
    if not job:
        return
    roll = Roll.stored(ledger)
    member = roll.members.get(owner.worker or "")
    if roll.trouble:
        yield f"it waits, since {roll.trouble}"
    elif member and state_of(roll, member) == "other version":
        yield f"its worker {member.name} runs another version of loop; upgrade it, or drain it"
    elif member and not roll.reachable(member.name):
        patience = f"the item moves after {config.workers.away_seconds:g} s of silence"
        yield f"its worker {member.name} has not answered since {iso(member.since)}; {patience}"
    elif isinstance(job, Prepare):
        yield from _waits_for_seat(ledger, roll, config, owner)


def _waits_for_seat(ledger: Store, roll: Roll, config: Config, owner: Entry) -> Iterator[str]:
    candidates = roll.open_to(config, owner)
    if not candidates:
        yield f"no worker is free: {lack_of(roll, config, owner.ref.repo)}"
        return
    running = _entries(ledger, RunTurn | Publish)
    busy = {each.name: [entry.ref.short for entry in running if entry.worker == each.name] for each in candidates}
    if all(len(busy[each.name]) >= each.slots for each in candidates):
        held = "; ".join(f"{name} has {', '.join(refs)}" for name, refs in busy.items())
        yield f"its own worker is not free: {held}" if owner.worker else f"no worker is free: {held}"
    elif owner.worker:
        yield f"its workspace is being fetched or set up on the worker {owner.worker}, or is next in line there"
    else:
        yield "no worker is free yet: those that suit it are preparing other turns"
