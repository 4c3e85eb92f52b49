"""What each part of a forge's adapter works with."""

from loop_machines.adapters.forges.client import Client
from loop_machines.adapters.forges.identity import Identity
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.forges.repositories import Repositories
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Store


class Access:
    def __init__(self, client: Client, ledger: Store, host: str) -> None:
        self.client, self.ledger, self.dialect = client, ledger, client.dialect
        self.repositories = Repositories(client, ledger, host)
        self.identity = Identity(client, ledger)

    def ref(self, repo: str, number: int) -> Ref:
        return Ref(self.dialect.forge, repo, number)

    def pages(self, ref: Ref) -> Pages:
        return Pages(self.client, self.ledger.inbox, ref)

    def path(self, repo: str) -> str:
        return self.repositories.path(repo)

    def issue(self, ref: Ref) -> str:
        """A pull request has this path too."""
        return f"{self.path(ref.repo)}/issues/{ref.number}"

    def pull(self, ref: Ref) -> str:
        return f"{self.path(ref.repo)}/pulls/{ref.number}"
