"""The rulebooks that the ledger's records fit. Other processes take them from here, and never from a refused edit."""

from collections.abc import Mapping
from typing import Any

from loop_machines import __version__
from loop_machines.core.document import Document
from loop_machines.daemon.presence import IN_FORCE
from loop_machines.lifecycle.rules import TOP, Rulebook
from loop_machines.ports.store import Store
from loop_machines.rulebook.loading import assemble


class InForce:
    def __init__(self, ledger: Store) -> None:
        stored = ledger.get(IN_FORCE, {})
        self.is_this_version = stored.get("version") == __version__
        self.digests: dict[str, str] = {TOP: stored.get("digest", ""), **stored.get("repositories", {})}
        self._documents: dict[str, Any] = {self.digests[TOP]: stored.get("documents", {}), **stored.get("others", {})}

    def digest_of(self, repo: str) -> str:
        return self.digests.get(repo, self.digests[TOP])

    def documents(self, digest: str) -> dict[str, Document]:
        return {name: Document(*parts) for name, parts in self._documents[digest].items()}

    def rulebook(self, digest: str) -> Rulebook | None:
        is_stored = self.is_this_version and digest in self._documents
        return assemble(digest, self.documents(digest)) if is_stored else None

    def rulebooks(self) -> dict[str, Rulebook]:
        """By repository. Empty if another version stored them."""
        assembled = {digest: self.rulebook(digest) for digest in self._documents}
        return {repo: rulebook for repo, digest in self.digests.items() if (rulebook := assembled[digest])}


def store_in_force(ledger: Store, rulebooks: Mapping[str, Rulebook]) -> None:
    top, others = rulebooks[TOP], {repo: each for repo, each in rulebooks.items() if repo != TOP}
    stored = {
        "version": __version__,
        "digest": top.digest,
        "documents": top.documents,
        "repositories": {repo: each.digest for repo, each in others.items()},
        "others": {each.digest: each.documents for each in others.values()},
    }
    ledger.put(IN_FORCE, stored)
