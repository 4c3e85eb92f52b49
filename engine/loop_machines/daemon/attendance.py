"""Judges from its beats whether a worker is there. Only time in which the server answers counts against it."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from loop_machines.adapters.clock import Clock
from loop_machines.daemon.roll import Attendance, Member
from loop_machines.ports.workers import PROTOCOL, Beat, Presence

SILENT_SECONDS = 4  # it beats every second


class Register:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._beats: dict[str, float] = {}  # by name, on the server's clock
        self._heard: dict[str, float] = {}  # when that last changed
        self._missed: dict[str, float] = {}  # since when it has been looked for in vain

    def note_outage(self) -> None:
        self._missed.clear()

    def judge(
        self, before: Mapping[str, Member], beats: Iterable[Beat], awaited: set[str], away_seconds: float
    ) -> dict[str, Member]:
        """One that the server has forgotten stays for as long as it is `awaited`."""
        known = {name: before[name].presence if name in before else Presence(name, PROTOCOL) for name in awaited}
        for beat in beats:
            known[beat.presence.name] = replace(beat.presence, turns=[])
            self._hear(beat)
        members = {}
        for name, presence in sorted(known.items()):
            attendance, former = self._attendance(presence, away_seconds), before.get(name)
            is_unchanged = former and (former.attendance == "present") == (attendance == "present")
            members[name] = Member(presence, attendance, former.since if former and is_unchanged else self.clock.now())
        return members

    def _hear(self, beat: Beat) -> None:
        """Clocks differ, so only a first beat is judged by its time."""
        name = beat.presence.name
        former = self._beats.get(name)
        is_new = abs(self.clock.now() - beat.at) < SILENT_SECONDS if former is None else beat.at > former
        self._beats[name] = beat.at
        if is_new:
            self._heard[name] = self.clock.steady()

    def _attendance(self, presence: Presence, away_seconds: float) -> Attendance:
        name, now = presence.name, self.clock.steady()
        if now - self._heard.get(name, float("-inf")) < SILENT_SECONDS:
            self._missed.pop(name, None)
            return "present"
        silence = SILENT_SECONDS + now - self._missed.setdefault(name, now)
        return "lost" if silence >= away_seconds else "away"
