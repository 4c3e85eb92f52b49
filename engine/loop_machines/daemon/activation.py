"""Puts a rulebook in force: proved once for each content, and only if every stored record has a place in it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from loop_machines import __version__
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.adapters.sqlite.items import GIVEN_UP
from loop_machines.core.document import Document
from loop_machines.core.interpreter import deadline
from loop_machines.core.problems import Invalid
from loop_machines.daemon.presence import running_pid
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import WRITTEN
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.rulebook import bundled
from loop_machines.rulebook.config_file import make_config
from loop_machines.rulebook.files import read_yaml
from loop_machines.rulebook.loading import Sources, assemble, digest_of, load_rulebook, read_sources

IN_FORCE = "rulebook"
_PROOFS_KEPT = 20
Prover = Callable[[Sources], None]  # raises Invalid


def prove(sources: Sources, progress: Callable[[int], None] = lambda count: None) -> None:
    from loop_machines.check.counterexamples import narrate
    from loop_machines.check.explorer import explore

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


def activate(writer: Writer, policy: Policy) -> None:
    """Raises Invalid, changing nothing, when stored records do not fit."""
    ledger, rulebook, former = writer.ledger, policy.rulebook, writer.policy
    try:
        with ledger.transaction():
            writer.policy = policy
            accounts = ledger.get("accounts", {})
            policy.accounts = {
                login: key for login, key in accounts.items() if login in policy.config.routing.authorized_users
            }
            current = {
                "accounts": policy.accounts,
                "repositories": policy.config.repositories,
                "config": list(policy.config.document),
            }
            for key, value in current.items():
                if ledger.get(key) != value:
                    ledger.put(key, value)
            if ledger.get("digest") != rulebook.digest:
                if problems := list(stranded(ledger, rulebook)):
                    raise Invalid(*problems)
                _move_records(writer)
                ledger.put("digest", rulebook.digest)
                ledger.put(
                    IN_FORCE, {"version": __version__, "digest": rulebook.digest, "documents": rulebook.documents}
                )
            if ledger.get("authorized") != sorted(policy.config.routing.authorized_users):
                ledger.put("authorized", sorted(policy.config.routing.authorized_users))
                _withdraw_unheard(writer)
    except BaseException:
        writer.policy = former
        raise


def _withdraw_unheard(writer: Writer) -> None:
    ledger = writer.ledger
    for entry in ledger.items.select("WHERE json_array_length(state, '$.members')"):
        keys = [member.key for member in writer.snapshot(entry).members if "authorized" in member.facts]
        stored = ledger.comments.among(entry.id, keys)
        written = [comment for key in keys if (comment := stored[key].comment) and comment.kind in WRITTEN]
        if said := [inputs.withdraw(comment.key) for comment in written if not writer.policy.is_authorized(comment)]:
            writer.apply(entry, said)


def note_version(writer: Writer, version: str = __version__) -> None:
    with writer.ledger.transaction():
        if (former := writer.ledger.get("version")) != version:
            writer.ledger.put("version", version)
            if former:
                writer.broadcast("upgraded")


def _move_records(writer: Writer) -> None:
    """Rename moved states, and give an item's states the timers that they now have, or no longer."""
    ledger, program, tally = writer.ledger, writer.policy.rulebook.program, Counter[tuple[str, str]]()
    for entry in ledger.items.select("WHERE state != '{}'"):
        snapshot, given = writer.snapshot(entry), writer.policy.given(entry.item, writer.clock.now())
        root = list(snapshot.cells)
        members = [member._replace(cells=list(member.cells)) for member in snapshot.members]
        for machine in program.machines.values():
            for cells in [member.cells for member in members] if machine.per_member else [root]:
                after = machine.states[cells[machine.slot]].after
                armed = cells[machine.slot + 1] or (None if machine.per_member else deadline(after, given, root, root))
                cells[machine.slot + 1] = armed if after else None
        writer.store(
            entry,
            snapshot._replace(cells=tuple(root), members=tuple(m._replace(cells=tuple(m.cells)) for m in members)),
        )
    for old, new in program.machines["comment"].moved.items():
        retired = ledger.items.tally().get(("comment", old), 0)
        tally.update({("comment", old): -retired, ("comment", new): retired})
        ledger.database.run("UPDATE comments SET state = ?, listing = ? WHERE state = ?", new, writer.listing(new), old)
    ledger.items.add_to_tally(tally)
    for machine_name in {name for name, _ in ledger.items.tally()} - program.machines.keys():
        ledger.database.run("DELETE FROM tally WHERE machine = ?", machine_name)
