"""What the subcommands share: where things are, and opening them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

import click

from loop_machines.cli.terminal import warn
from loop_machines.core.problems import Invalid, unknown
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref, parse_ref
from loop_machines.rulebook.config_file import load_config, split_repository

if TYPE_CHECKING:
    from loop_machines.adapters.sqlite import Ledger
    from loop_machines.core.document import Document
    from loop_machines.daemon.writer import Writer
    from loop_machines.lifecycle.policy import Policy
    from loop_machines.lifecycle.record import Entry
    from loop_machines.lifecycle.rules import Rulebook
    from loop_machines.rulebook.sources import Sources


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

    def sources(self) -> dict[str, "Sources"]:
        """By repository. The machines can be checked and documented without a config."""
        from loop_machines.lifecycle.rules import TOP
        from loop_machines.rulebook.sources import read_sources, sources_by_repository

        if self.config_path.exists() or "config" in vars(self):
            return sources_by_repository(self.machines, self.config)
        return {TOP: read_sources(self.machines)}

    def rulebooks(self) -> dict[str, "Rulebook"]:
        from loop_machines.rulebook.loading import load_rulebook
        from loop_machines.rulebook.sources import by_repository

        return by_repository(self.sources(), lambda digest, own: load_rulebook(own))

    def rulebook(self, use: Sequence[str] | None = None, where: str = "--use") -> "Rulebook":
        """With those policies, or else the top level's."""
        from loop_machines.lifecycle.rules import TOP
        from loop_machines.rulebook.loading import load_rulebook
        from loop_machines.rulebook.sources import read_sources

        return load_rulebook(self.sources()[TOP] if use is None else read_sources(self.machines, use, where))

    def lagging_policy(self) -> "Policy | None":
        """A running daemon's, while it has not taken the files as they now are. Says so."""
        from loop_machines.adapters.locks import running_pid
        from loop_machines.daemon.presence import PENDING_EDIT, REFUSED_EDIT

        if not (self.config_path.exists() and running_pid(self.config.root)):
            return None
        ledger = self.ledger()
        if not (ledger.get(PENDING_EDIT) or ledger.get(REFUSED_EDIT)):
            return None
        doing = "is still proving" if ledger.get(PENDING_EDIT) else "refused"
        warn(f"The daemon {doing} the last edit, so this shows the version that it runs.", err=True)
        return self.writer(ledger).policy

    def chosen_rulebook(self, use: Sequence[str], repo: str | None) -> "Rulebook":
        """As `--use` and `--repo` say."""
        if use and repo:
            raise click.UsageError("choose one of --use and --repo")
        return self.rulebook(self.config.of(self.repository(repo)).use if repo else use or None)

    def repository(self, text: str) -> str:
        found = split_repository(text, self.config.gitea.url)
        if not found or found.name not in self.config.repositories:
            raise Invalid(
                f"{self.config.where('repositories')}: {unknown('repository', text, self.config.repositories)}"
            )
        return found.name

    def story(self, path: Path) -> tuple["Document", "Rulebook"]:
        """With the policies that it names, or else the top level's."""
        from loop_machines.rulebook.files import read_yaml
        from loop_machines.story.script import checked_story, policies_of

        story = read_yaml(path)
        rulebook = self.rulebook(policies_of(story), story.where("config", "use"))
        return checked_story(story, rulebook), rulebook

    def ledger(self, create: bool = False, verify: bool = False) -> "Ledger":
        from loop_machines.adapters.locks import is_workers_root
        from loop_machines.adapters.sqlite import Ledger
        from loop_machines.adapters.sqlite.database import Database

        if is_workers_root(self.config.root):
            advice = "run this beside the daemon, or here `loop worker` and `loop doctor`"
            raise Invalid(f"{self.config.root} is a worker's, and has no ledger; {advice}")
        database = Database.open(self.config.root, create, verify)
        database.serve(self.config.forge)
        return Ledger(database)

    def writer(self, ledger: "Ledger", is_reading: bool = False) -> "Writer":
        """On the machines that are in force, which a refused edit has not replaced."""
        from loop_machines.adapters.clock import Clock
        from loop_machines.daemon.in_force import InForce
        from loop_machines.daemon.presence import OWN_LOGIN
        from loop_machines.daemon.writer import Writer
        from loop_machines.lifecycle.policy import Policy
        from loop_machines.lifecycle.rules import TOP

        rulebooks = InForce(ledger).rulebooks() or self.rulebooks()
        policy = Policy(self.config, rulebooks[TOP], others=rulebooks)
        login = None if is_reading else ledger.get(OWN_LOGIN)  # one that reads the forge asks it
        return Writer(ledger, policy.with_accounts(ledger.get("accounts", {})).with_login(login), Clock())

    def activated_writer(self) -> "Writer":
        """On the machines as they now are. Only for the holder of the daemon's lock."""
        from loop_machines.adapters.clock import Clock
        from loop_machines.cli.proving import prove_aloud
        from loop_machines.daemon.activation import activate, note_version, proven_rulebooks
        from loop_machines.daemon.writer import Writer
        from loop_machines.lifecycle.policy import Policy

        ledger = self.ledger(create=True, verify=True)
        policy = Policy.by_repository(self.config, proven_rulebooks(ledger, self.sources(), prove_aloud))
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
        if ref.repo not in repositories:
            ref = ref._replace(repo=self._renamed(ref.repo))
        if host.removeprefix("www.") not in ("", self.config.host) and host != self._host_in_links(ref):
            raise Invalid(f"{text} is on {host}, but {self.config.site.url_setting} is for {self.config.host}")
        return Target(ref, key)

    def _renamed(self, repo: str) -> str:
        from loop_machines.ports.store import alias_key

        return str(self.ledger().get(alias_key(repo), repo))

    def _host_in_links(self, ref: Ref) -> str:
        """A forge may call itself by another name than the one that loop reaches it by."""
        entry = self.ledger().items.find(ref)
        return urlsplit(entry.item.url).netloc.lower() if entry else ""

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
use_option = click.option("--use", multiple=True, help="With this policy, in place of the config's. May be repeated.")
repo_option = click.option("--repo", help="With this repository's policies, in place of the top level's.")
