"""A GitHub client apart from the daemon and its ledger."""

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.github.client import Client
from loop_machines.adapters.github.forge import GitHub
from loop_machines.adapters.github.token import token_for
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.lifecycle.config import Config


def lone_client(config: Config) -> Client:
    """For a command that asks GitHub something and remembers nothing."""
    return GitHub(config, token_for(config, Clock()), Ledger(Database.in_memory()), Clock()).client
