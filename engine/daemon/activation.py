"""Puts a rulebook in force: proved once for each content, and only if every stored record has a place in it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from engine import __version__
from engine.adapters.ledger import Ledger
from engine.adapters.ledger.database import Database
from engine.adapters.ledger.items import GIVEN_UP
from engine.core.document import Document
from engine.core.interpreter import deadline
from engine.core.problems import Invalid
from engine.daemon.desk import Desk
from engine.daemon.presence import running_pid
from engine.lifecycle import bundled, inputs
from engine.lifecycle.config import Config, make_config
from engine.lifecycle.facts import Facts
from engine.lifecycle.files import read_yaml
from engine.lifecycle.rulebook import Rulebook, Sources, assemble, digest_of, load_rulebook, read_sources
from engine.lifecycle.things import WRITTEN

IN_FORCE = "rulebook"
_PROOFS_KEPT = 20
Prover = Callable[[Sources], None]  # raises Invalid


def prove(sources: Sources, progress: Callable[[int], None] = lambda count: None) -> None:
    from engine.check.explorer import explore
    from engine.check.telling import narrate

    if violations := explore(load_rulebook(sources), progress=progress).violations:
        raise Invalid("\n".join(narrate(violations[0])))


def rulebook_in_force(ledger: Ledger) -> Rulebook | None:
    stored = ledger.get(IN_FORCE)
    if not stored or stored["version"] != __version__:
        return None
    return assemble(stored["digest"], {name: Document(*parts) for name, parts in stored["documents"].items()})


def config_in_force(path: Path) -> Config | None:
    """The running daemon's, for when the file at `path` no longer loads."""
    folder, root = (
        path.absolute().parent,
        bundled.schema("config")["properties"]["state"]["properties"]["root"]["default"],
    )
    with suppress(Invalid, KeyError, TypeError):
        root = str(read_yaml(path).data["state"]["root"])
    root = folder / Path(root).expanduser()
    stored = running_pid(root) and Database.open(root, create=False).get("config")
    return make_config(Document(*stored), folder) if stored else None


def proven_rulebook(ledger: Ledger, sources: Sources, prover: Prover = prove) -> Rulebook:
    """The bundled machines are proved before each release, and need it no more."""
    digest = digest_of(sources)
    if ledger.get("digest") == digest and (current := rulebook_in_force(ledger)):
        return current
    rulebook, proofs = load_rulebook(sources), ledger.get("proofs", {})
    if digest not in proofs and digest != digest_of(read_sources(None)):
        try:
            prover(sources)
            proofs[digest] = []
        except Invalid as invalid:
            proofs[digest] = invalid.problems
        ledger.put("proofs", dict(list(proofs.items())[-_PROOFS_KEPT:]))
    if proofs.get(digest):
        raise Invalid(*proofs[digest])
    return rulebook


def stranded(ledger: Ledger, rulebook: Rulebook) -> Iterator[str]:
    """Stored records that the rulebook has no place for, or would treat as something else."""
    sql = "SELECT DISTINCT state, listing FROM comments WHERE listing != 'open'"
    listings = dict(ledger.database.rows(sql))
    for (name, state), count in ledger.items.tally().items():
        if not (machine := rulebook.program.machines.get(name)):
            continue
        records = f"{count:,} stored record{'s are' if count != 1 else ' is'} in {name}.{state}"
        if not (place := machine.states.get(machine.moved.get(state, state))):
            yield f"{machine.where}: {records}, which is gone; say where they go with 'moved: {{{state}: NEW-STATE}}'"
        elif name == "comment" and listings.get(state) == GIVEN_UP and not (place.final or "givenUp" in place.tags):
            yield (
                f"{place.where}: {records}, given up; {place.name!r} must be final "
                "or tagged givenUp, or they would be re-armed"
            )
        elif name == "comment" and listings.get(state) != GIVEN_UP and place.final != (state in listings):
            yield (
                f"{place.where}: {records}, which {'was' if state in listings else 'was not'} final; "
                f"{place.name!r} must be the same"
            )


def activate(desk: Desk, facts: Facts) -> None:
    """Raises Invalid, changing nothing, when stored records do not fit."""
    ledger, rulebook, former = desk.ledger, facts.rulebook, desk.facts
    try:
        with ledger.transaction():
            desk.facts = facts
            accounts = ledger.get("accounts", {})
            facts.accounts = {login: key for login, key in accounts.items() if login in facts.config.authorized}
            current = {
                "accounts": facts.accounts,
                "repositories": facts.config["repositories"],
                "config": list(facts.config.document),
            }
            for key, value in current.items():
                if ledger.get(key) != value:
                    ledger.put(key, value)
            if ledger.get("digest") != rulebook.digest:
                if problems := list(stranded(ledger, rulebook)):
                    raise Invalid(*problems)
                _move_records(desk)
                ledger.put("digest", rulebook.digest)
                ledger.put(
                    IN_FORCE, {"version": __version__, "digest": rulebook.digest, "documents": rulebook.documents}
                )
            if ledger.get("authorized") != sorted(facts.config.authorized):
                ledger.put("authorized", sorted(facts.config.authorized))
                _withdraw_unheard(desk)
    except BaseException:
        desk.facts = former
        raise


def _withdraw_unheard(desk: Desk) -> None:
    ledger = desk.ledger
    for entry in ledger.items.select("WHERE json_array_length(state, '$.members')"):
        keys = [member.key for member in desk.snapshot(entry).members if "authorized" in member.facts]
        stored = ledger.comments.among(entry.id, keys)
        written = [comment for key in keys if (comment := stored[key].comment) and comment.kind in WRITTEN]
        if said := [inputs.withdraw(comment.key) for comment in written if not desk.facts.is_authorized(comment)]:
            desk.apply(entry, said)


def note_version(desk: Desk, version: str = __version__) -> None:
    with desk.ledger.transaction():
        if (former := desk.ledger.get("version")) != version:
            desk.ledger.put("version", version)
            if former:
                desk.broadcast("upgraded")


def _move_records(desk: Desk) -> None:
    """Rename moved states, and give an item's states the timers that they now have, or no longer."""
    ledger, program, tally = desk.ledger, desk.facts.rulebook.program, Counter[tuple[str, str]]()
    for entry in ledger.items.select("WHERE state != '{}'"):
        snapshot, given = desk.snapshot(entry), desk.facts.given(entry.item, desk.clock.now())
        root = list(snapshot.cells)
        members = [member._replace(cells=list(member.cells)) for member in snapshot.members]
        for machine in program.machines.values():
            for cells in [member.cells for member in members] if machine.per_member else [root]:
                after = machine.states[cells[machine.slot]].after
                armed = cells[machine.slot + 1] or (None if machine.per_member else deadline(after, given, root, root))
                cells[machine.slot + 1] = armed if after else None
        desk.store(
            entry,
            snapshot._replace(cells=tuple(root), members=tuple(m._replace(cells=tuple(m.cells)) for m in members)),
        )
    for old, new in program.machines["comment"].moved.items():
        retired = ledger.items.tally().get(("comment", old), 0)
        tally.update({("comment", old): -retired, ("comment", new): retired})
        ledger.database.run("UPDATE comments SET state = ?, listing = ? WHERE state = ?", new, desk.listing(new), old)
    ledger.items.add_to_tally(tally)
    for machine_name in {name for name, _ in ledger.items.tally()} - program.machines.keys():
        ledger.database.run("DELETE FROM tally WHERE machine = ?", machine_name)
