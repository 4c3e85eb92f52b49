"""The commits that loop pushed. With a personal token, nothing else tells its pushes from the owner's."""

from loop_machines.ports.store import Store

_KEPT = 200


def own_pushes(ledger: Store, repo: str) -> list[str]:
    return list(ledger.get(f"pushed {repo}", []))


def note_own_push(ledger: Store, repo: str, commit: str) -> None:
    with ledger.transaction():
        ledger.put(f"pushed {repo}", [*own_pushes(ledger, repo), commit][-_KEPT:])
