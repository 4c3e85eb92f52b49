"""Puts a rulebook in force: proved once for each content, and only if every stored record has a place in it."""

from collections.abc import Callable, Mapping, Sequence

from loop_machines import __version__
from loop_machines.core.problems import Invalid
from loop_machines.daemon.in_force import InForce, store_in_force
from loop_machines.daemon.presence import DAILY_BUDGET, HEARD_SINCE
from loop_machines.daemon.stranding import changeovers, stranded
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle import names
from loop_machines.lifecycle.draft import listing_of
from loop_machines.lifecycle.happenings import PeopleChanged, RulesChanged
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.rules import Rulebook
from loop_machines.ports.store import Store
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.sources import Sources, by_repository, digest_of, policies_in, read_sources

_PROOFS_KEPT = 200
Prover = Callable[[Sources], None]  # raises Invalid


def proven_rulebooks(ledger: Store, sources: Mapping[str, Sources], prover: Prover) -> dict[str, Rulebook]:
    in_force = InForce(ledger)
    return by_repository(sources, lambda digest, own: in_force.rulebook(digest) or _proven(ledger, own, prover))


def _proven(ledger: Store, sources: Sources, prover: Prover) -> Rulebook:
    """The bundled machines, alone and with each bundled policy, are proved before each release."""
    rulebook = load_rulebook(sources)
    problems = ledger.get("proofs", {}).get(rulebook.digest)
    if problems is None and not _is_bundled(rulebook):
        try:
            prover(sources)
            problems = []
        except Invalid as invalid:
            problems = invalid.problems
        note_proof(ledger, rulebook.digest, problems)
    if problems:
        raise Invalid(*problems)
    return rulebook


def _is_bundled(rulebook: Rulebook) -> bool:
    use = [name for name in rulebook.policies[:1] if name in policies_in(None)]
    return rulebook.digest == digest_of(read_sources(None, use))


def note_proof(ledger: Store, digest: str, problems: Sequence[str] = ()) -> None:
    with ledger.transaction():
        proofs = ledger.get("proofs", {}) | {digest: problems}
        ledger.put("proofs", dict(list(proofs.items())[-_PROOFS_KEPT:]))


def activate(writer: Writer, policy: Policy) -> None:
    """Raises Invalid, changing nothing, when stored records do not fit."""
    ledger, former = writer.ledger, writer.policy
    try:
        with ledger.transaction():
            writer.policy = policy = policy.with_accounts(ledger.get("accounts", {})).with_login(former.bot.login)
            config = policy.config
            for repo in config.repositories:
                policy.of(repo).bot.check()
            _change_rules(writer)
            _put_if_changed(ledger, "accounts", policy.accounts)
            _put_if_changed(ledger, "repositories", config.repositories)
            _put_if_changed(ledger, "config", list(config.document))
            _note_activities(writer)
            people = [sorted(config.routing.authorized_users)]
            people += [[repo, *sorted(own.routing.authorized_users)] for repo, own in config.overrides.items()]
            if _put_if_changed(ledger, "authorized", people):
                for item in ledger.items.with_unresolved_comments():
                    writer.tell(item, PeopleChanged())
                writer.broadcast("peopleChanged")
            hourly = {repo: config.of(repo).agent.turns_per_hour for repo in config.repositories}
            is_hourly_new = _put_if_changed(ledger, "turnsPerHour", hourly)
            if _put_if_changed(ledger, DAILY_BUDGET, config.agent.dollars_per_day) or is_hourly_new:
                writer.broadcast("budgetChanged")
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
    ledger, rulebooks = writer.ledger, writer.policy.rulebooks
    in_force = InForce(ledger)
    if in_force.digests == {repo: rulebook.digest for repo, rulebook in rulebooks.items()}:
        return
    if problems := list(stranded(ledger, rulebooks)):
        raise Invalid(*problems)
    for changeover in changeovers(ledger, rulebooks):
        for item in ledger.items.known_in(changeover.repositories):
            writer.tell(item, RulesChanged())
        for old, new in changeover.rulebook.program.machines[names.COMMENT].moved.items():
            listing = listing_of(changeover.rulebook, new)
            ledger.records.move_resolved(changeover.repositories, old, new, listing)
    store_in_force(ledger, rulebooks)


def _note_activities(writer: Writer) -> None:
    """What people did before a rule cared is history, like the comments at first sight."""
    policy, known, now = writer.policy, writer.ledger.get(HEARD_SINCE, {}), int(writer.clock.now())
    kinds = {repo: policy.of(repo).rulebook.activities for repo in policy.config.repositories}
    since = {repo: {kind: known.get(repo, {}).get(kind, now) for kind in own} for repo, own in kinds.items() if own}
    if since != known:
        writer.ledger.put(HEARD_SINCE, since)
