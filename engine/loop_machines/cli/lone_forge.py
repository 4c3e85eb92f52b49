"""The forge, apart from the daemon and its ledger."""

from loop_machines.adapters.accounts import Accounts, Keyring
from loop_machines.adapters.clock import Clock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.lifecycle.config import Config


def lone_accounts(config: Config) -> Accounts:
    """For a command that asks the forge something and remembers nothing."""
    return Accounts(config, Keyring(config, Clock()), Ledger(Database.in_memory()), Clock(), {})
