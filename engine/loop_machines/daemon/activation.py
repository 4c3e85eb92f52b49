"""Puts a rulebook in force: proved once for each content, and only if every stored record has a place in it."""

from collections.abc import Callable, Sequence

from loop_machines import __version__
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.daemon.presence import IN_FORCE
from loop_machines.daemon.stranding import stranded
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import names
from loop_machines.lifecycle.draft import listing_of
from loop_machines.lifecycle.happenings import PeopleChanged, RulesChanged
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.ports.store import Store
from loop_machines.rulebook.loading import Sources, assemble, digest_of, load_rulebook, read_sources

_PROOFS_KEPT = 20
Prover = Callable[[Sources], None]  # raises Invalid


def rulebook_in_force(ledger: Store) -> Rulebook | None:
    stored = ledger.get(IN_FORCE)
    if not stored or stored["version"] != __version__:
        return None
    return assemble(stored["digest"], {name: Document(*parts) for name, parts in stored["documents"].items()})


def proven_rulebook(ledger: Store, sources: Sources, prover: Prover) -> Rulebook:
    """The bundled machines are proved before each release, and need it no more."""
    digest = digest_of(sources)
    if ledger.get("digest") == digest and (current := rulebook_in_force(ledger)):
        return current
    rulebook, problems = load_rulebook(sources), ledger.get("proofs", {}).get(digest)
    if problems is None and digest != digest_of(read_sources(None)):
        try:
            prover(sources)
            problems = []
        except Invalid as invalid:
            problems = invalid.problems
        note_proof(ledger, digest, problems)
    if problems:
        raise Invalid(*problems)
    return rulebook


def note_proof(ledger: Store, digest: str, problems: Sequence[str] = ()) -> None:
    with ledger.transaction():
        proofs = ledger.get("proofs", {}) | {digest: problems}
        ledger.put("proofs", dict(list(proofs.items())[-_PROOFS_KEPT:]))


def activate(writer: Writer, policy: Policy) -> None:
    """Raises Invalid, changing nothing, when stored records do not fit."""
    ledger, former = writer.ledger, writer.policy
    try:
        with ledger.transaction():
            is_changed = ledger.get("digest") != policy.rulebook.digest
            if is_changed and (problems := list(stranded(ledger, policy.rulebook))):
                raise Invalid(*problems)
            writer.policy = policy = policy.with_accounts(ledger.get("accounts", {}))
            config = policy.config
            _put_if_changed(ledger, "accounts", policy.accounts)
            _put_if_changed(ledger, "repositories", config.repositories)
            _put_if_changed(ledger, "config", list(config.document))
            if is_changed:
                _change_rules(writer)
            if _put_if_changed(ledger, "authorized", sorted(config.routing.authorized_users)):
                for item in ledger.items.with_unresolved_comments():
                    writer.tell(item, PeopleChanged())
    except BaseException:
        writer.policy = former
        raise


def note_version(writer: Writer, version: str = __version__) -> None:
    with writer.ledger.transaction():
        former = writer.ledger.get("version")
        if _put_if_changed(writer.ledger, "version", version) and former:
            writer.broadcast("upgraded")


def _put_if_changed(ledger: Store, key: str, value: object) -> bool:
    has_changed = ledger.get(key) != value
    if has_changed:
        ledger.put(key, value)
    return bool(has_changed)


def _change_rules(writer: Writer) -> None:
    ledger, rulebook = writer.ledger, writer.policy.rulebook
    for item in ledger.items.known():
        writer.tell(item, RulesChanged())
    for old, new in rulebook.program.machines[names.COMMENT].moved.items():
        ledger.records.move_resolved(old, new, listing_of(writer.policy, new))
    ledger.put("digest", rulebook.digest)
    ledger.put(IN_FORCE, {"version": __version__, "digest": rulebook.digest, "documents": rulebook.documents})
