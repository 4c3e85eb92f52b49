"""What the subcommands share: where things are, and opening them."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from loop_machines.cli.terminal import warn
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref, parse_ref
from loop_machines.rulebook.config_file import load_config

if TYPE_CHECKING:
    from loop_machines.adapters.sqlite import Ledger
    from loop_machines.daemon.writer import Writer
    from loop_machines.lifecycle.record import Entry
    from loop_machines.lifecycle.rules import Rulebook


class Target(NamedTuple):
    ref: Ref
    comment_key: str  # empty unless a comment's URL was given


class Context:
    def __init__(self, config_path: Path, machines: Path | None) -> None:
        self.config_path = config_path
        self.machines = machines or config_path.parent / "machines"

    @cached_property
    def config(self) -> Config:
        """A typo must not disable `loop stop`, so beside a running daemon this falls back to the config that it has."""
        try:
            return load_config(self.config_path)
        except Invalid as invalid:
            from loop_machines.daemon.service import config_in_force

            config = config_in_force(self.config_path)
            if not config:
                raise
            warn(f"{invalid}\nThe daemon runs on the last good config, which this command uses too.", err=True)
            return config

    def rulebook(self) -> "Rulebook":
        from loop_machines.rulebook.loading import load_rulebook, read_sources

        return load_rulebook(read_sources(self.machines))

    def ledger(self, create: bool = False, verify: bool = False) -> "Ledger":
        from loop_machines.adapters.sqlite import Ledger
        from loop_machines.adapters.sqlite.database import Database

        return Ledger(Database.open(self.config.root, create, verify))

    def writer(self, ledger: "Ledger") -> "Writer":
        """On the machines that are in force, which a refused edit has not replaced."""
        from loop_machines.adapters.clock import Clock
        from loop_machines.daemon.activation import rulebook_in_force
        from loop_machines.daemon.writer import Writer
        from loop_machines.lifecycle.policy import Policy

        policy = Policy(self.config, rulebook_in_force(ledger) or self.rulebook())
        return Writer(ledger, policy.with_accounts(ledger.get("accounts", {})), Clock())

    def activated_writer(self) -> "Writer":
        """On the machines as they now are. Only for the holder of the daemon's lock."""
        from loop_machines.adapters.clock import Clock
        from loop_machines.cli.proving import prove_aloud
        from loop_machines.daemon.activation import activate, note_version, proven_rulebook
        from loop_machines.daemon.writer import Writer
        from loop_machines.lifecycle.policy import Policy
        from loop_machines.rulebook.loading import read_sources

        ledger = self.ledger(create=True, verify=True)
        policy = Policy(self.config, proven_rulebook(ledger, read_sources(self.machines), prove_aloud))
        writer = Writer(ledger, policy, Clock())
        activate(writer, policy)
        note_version(writer)
        return writer

    def target(self, text: str) -> Target:
        repositories = self.config.repositories
        number = text.removeprefix("#")
        is_bare = len(repositories) == 1 and number.isdigit()
        parsed = parse_ref(f"{repositories[0]}#{number}" if is_bare else text, self.config.forge)
        if not parsed:
            raise Invalid(f"{text!r} is not an item; write it like octo/repo#15, or give its URL")
        ref, host, key = parsed
        if host.removeprefix("www.") not in ("", self.config.host):
            raise Invalid(f"{text} is on {host}, but github.apiUrl is for {self.config.host}")
        return Target(ref, key)

    def entry(self, ledger: "Ledger", text: str) -> "Entry":
        ref = self.target(text).ref
        entry = ledger.items.find(ref)
        if not entry:
            raise Failure(f"loop has no record of {ref.short}; `loop why {ref.short}` says why")
        return entry


def _complete_ref(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    try:
        ledger = Context(Path(ctx.find_root().params.get("config") or "loop.yaml"), None).ledger()
    except (Invalid, Failure):
        return []
    refs = [ref.short for ref in ledger.items.watched_refs()]
    return [ref for ref in refs if ref.startswith(typed)][:200]


ref_argument = click.argument("ref", shell_complete=_complete_ref)
