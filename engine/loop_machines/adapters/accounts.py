"""Who loop is on its forge: one token's account, or a GitHub App with an installation for each owner."""

from collections.abc import Callable, Mapping

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.forges.forge import RestForge
from loop_machines.adapters.forges.token import token_for
from loop_machines.adapters.github.app import AppKey, Installation
from loop_machines.lifecycle.config import Config
from loop_machines.ports.credentials import Credentials
from loop_machines.ports.store import Store


def kind_of(config: Config) -> type[RestForge]:
    """Only the one in use is imported."""
    if config.forge == "gitea":
        from loop_machines.adapters.gitea.forge import Gitea

        return Gitea
    from loop_machines.adapters.github.forge import GitHub

    return GitHub


class Keyring:
    """Raises Invalid at once if there is no token or key."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.on_renewal: Callable[[str], None] = lambda token: None
        self.source = AppKey(config, clock) if config.github.app.id else token_for(config, clock)
        if isinstance(self.source, AppKey):
            self.secrets = [self.source.pem]
        else:
            self.secrets = [self.source.value]
            self.source.on_renewal = self._renewed

    def account_of(self, repo: str) -> str:
        """Repositories with the same one share credentials and rate limits."""
        return repo.partition("/")[0] if isinstance(self.source, AppKey) else ""

    def credentials(self, config: Config, repo: str, ledger: Store) -> Credentials:
        if not isinstance(self.source, AppKey):
            return self.source
        others = [each for each in config.repositories if self.account_of(each) == self.account_of(repo)]
        return Installation(config, self.source, list(dict.fromkeys([repo, *others])), ledger, self._renewed)

    def _renewed(self, token: str) -> None:
        self.on_renewal(token)


class Accounts:
    def __init__(
        self, config: Config, keyring: Keyring, ledger: Store, clock: Clock, digests: Mapping[str, str]
    ) -> None:
        self.config, self.keyring, self.ledger, self.clock, self.digests = config, keyring, ledger, clock, digests
        self._forges: dict[str, RestForge] = {}

    def of(self, repo: str) -> RestForge:
        account = self.keyring.account_of(repo)
        if account not in self._forges:
            credentials = self.keyring.credentials(self.config, repo, self.ledger)
            forge = kind_of(self.config)(self.config, credentials, self.ledger, self.clock, self.digests, account)
            self._forges.setdefault(account, forge)  # another thread may have been first
        return self._forges[account]

    def configure(self, config: Config, digests: Mapping[str, str]) -> None:
        self.config, self.digests = config, digests
        for forge in list(self._forges.values()):
            forge.configure(config, digests)
