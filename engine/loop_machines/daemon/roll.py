"""Which workers there are, as the daemon last saw. It lies in the ledger's meta, for other processes too."""

from typing import Literal

import msgspec

from loop_machines.daemon.presence import DRAINED, ROLL
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.record import Entry
from loop_machines.ports.store import Store
from loop_machines.ports.workers import PROTOCOL, Presence

Attendance = Literal["present", "away", "lost"]


class Member(msgspec.Struct, frozen=True):
    presence: Presence
    attendance: Attendance
    since: float

    @property
    def name(self) -> str:
        return self.presence.name

    def suits(self, config: Config, repo: str) -> bool:
        wanted = config.of(repo).workers.tags
        return repo in self.presence.repositories and set(wanted) <= set(self.presence.tags)


class Roll(msgspec.Struct, frozen=True):
    members: dict[str, Member] = {}
    trouble: str = ""  # why the server cannot be used
    drained: frozenset[str] = frozenset()

    @classmethod
    def stored(cls, ledger: Store) -> "Roll":
        return msgspec.convert(ledger.get(ROLL, {}) | {"drained": ledger.get(DRAINED, [])}, cls)

    def store(self, ledger: Store) -> None:
        """`loop drain` alone writes who is drained."""
        ledger.put(ROLL, {"members": msgspec.to_builtins(self.members), "trouble": self.trouble})

    def reachable(self, name: str | None) -> Presence | None:
        member = self.members.get(name or "")
        is_usable = member and member.attendance == "present" and member.presence.protocol == PROTOCOL
        return member.presence if member and is_usable and not self.trouble else None

    def is_lost(self, name: str) -> bool:
        return name in self.members and self.members[name].attendance == "lost"

    def has_retired(self, name: str, config: Config, repo: str) -> bool:
        """It is to get no more turns of that repository."""
        return name in self.drained or bool(self.reachable(name) and not self.members[name].suits(config, repo))

    def candidates(self, config: Config, repo: str) -> list[Presence]:
        usable = [name for name in self.members if self.reachable(name) and not self.has_retired(name, config, repo)]
        return [self.members[name].presence for name in usable]

    def open_to(self, config: Config, entry: Entry) -> list[Presence]:
        """Those that may take its next turn. One on which it could not begin comes after all others."""
        candidates = self.candidates(config, entry.ref.repo)
        if entry.worker:
            return [each for each in candidates if each.name == entry.worker]
        return [each for each in candidates if each.name not in entry.tried_workers] or candidates
