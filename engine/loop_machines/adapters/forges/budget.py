"""Stays inside a forge's limits: points a minute, writes a minute and an hour, and half of the hourly requests."""

import math
import threading
from collections import deque
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

import msgspec

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.forges.dialect import Dialect
from loop_machines.lifecycle.failures import Limited
from loop_machines.ports.store import Store, rate_key

WRITE_POINTS = 5
OUR_SHARE = 0.5  # of the hourly limit
BACKGROUND_SHARE = 0.4


class Hour(msgspec.Struct, rename="camel"):
    """Kept in the ledger, so that neither a restart nor cron forgets a wait or the hour's spending."""

    limit: int = 0
    remaining: int = 0
    reset: float = 0  # on our clock
    window: str = ""  # the reset as the forge states it, which tells one hour from the next
    spent: int = 0
    writes: tuple[int, ...] = ()  # when each was made
    wait_from: float = 0
    wait_until: float = 0
    strikes: int = 0  # limited answers in a row
    skew: float = 0

    def wait(self, now: float, until: float) -> None:
        self.wait_from = now
        self.wait_until = until


class Spending(NamedTuple):
    at: float
    points: int


class Window:
    """The points spent in the last minute."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.total = 0
        self.spent: deque[Spending] = deque()

    def used(self) -> int:
        while self.spent and self.spent[0].at <= self.clock.steady() - 60:
            self.total -= self.spent.popleft().points
        return self.total

    def add(self, points: int) -> None:
        self.spent.append(Spending(self.clock.steady(), points))
        self.total += points


class Budget:
    def __init__(self, dialect: Dialect, per_minute: int, ledger: Store, clock: Clock, account: str = "") -> None:
        self.key = rate_key(account)
        self.write_limits, self._reached = dialect.writes, f"{dialect.name}'s rate limit was reached"
        self.per_minute = per_minute
        self.ledger = ledger
        self.clock = clock
        self.lock = threading.RLock()
        self.minute = Window(clock)
        self.sweeping = Window(clock)
        self.last_write = -math.inf
        self.charged = 0  # requests since the pace was last set
        self.poll_interval = 0.0
        self.hour = msgspec.convert(ledger.get(self.key, {}), Hour)
        self.saved = copy(self.hour)
        self.skew = self.hour.skew  # the forge's clock less ours

    def note_skew(self, skew: float) -> None:
        self.skew = skew
        if abs(skew - self.hour.skew) > 2:  # its Date is in whole seconds
            self.hour.skew = skew

    def save(self) -> None:
        with self.lock:
            hour = copy(self.hour)
        if hour != self.saved:
            self.ledger.put(self.key, msgspec.to_builtins(hour))
            self.saved = hour

    def refusal(self) -> Limited | None:
        hour = self.hour
        now = self.clock.now()
        if now < hour.wait_from:  # the clock was set back
            hour.wait(now, now + hour.wait_until - hour.wait_from)
        if now < hour.wait_until:
            return Limited(self._reached, hour.wait_until)
        if self._share_spent() >= OUR_SHARE:
            return Limited("loop has used its half of the hourly rate limit", hour.reset)
        return None

    def admit(self, write: bool) -> None:
        """Waits out the minute's limit, and raises Limited for any longer one."""
        points = WRITE_POINTS if write else 1
        limits = self.write_limits if write else None
        while True:
            with self.lock:
                refusal = self.refusal()
                if refusal:
                    raise refusal
                writes = self.writes() if limits else []
                if limits and len(writes) >= limits.per_hour:
                    raise Limited("the hour's writes are spent", writes[0] + 3600)
                wait = self.last_write + limits.gap - self.clock.steady() if limits else 0
                if self.minute.used() + points > self.per_minute:
                    wait = max(wait, self.minute.spent[0].at + 60.001 - self.clock.steady())
                if wait <= 0:
                    self.minute.add(points)
                    if limits:
                        self.last_write = self.clock.steady()
                        self.hour.writes = (*writes, int(self.clock.now()))
                    return
            self.clock.sleep(max(wait, 0.001))

    def writes(self) -> list[int]:
        return [at for at in self.hour.writes if 0 <= self.clock.now() - at < 3600]

    def allows_reaction(self) -> bool:
        return not self.write_limits or len(self.writes()) < self.write_limits.before_reactions_stop

    def admit_edit(self) -> None:
        writes, limits = self.writes(), self.write_limits
        if limits and len(writes) >= limits.before_edits_stop:
            raise Limited("the hour's writes are kept for replies", writes[-limits.before_edits_stop] + 3600)

    def note(self, status: int, headers: Mapping[str, str], server_now: float, limited: bool) -> Limited | None:
        """Learn from an answer. Waits are measured on the forge's clock, which ours may not match."""
        with self.lock:
            hour = self.hour
            now = self.clock.now()
            stated = {key: headers.get(f"x-ratelimit-{key}", "") for key in ("limit", "remaining", "reset")}
            known = all(map(str.isdigit, stated.values())) and headers.get("x-ratelimit-resource", "core") == "core"
            if known:
                if stated["reset"] != hour.window:
                    hour.window = stated["reset"]
                    hour.spent = 0
                    hour.reset = now + min(int(stated["reset"]) - server_now, 3600) + 1
                hour.limit = int(stated["limit"])
                hour.remaining = int(stated["remaining"])
                if status != 304:
                    hour.spent += 1
                    self.charged += 1
            interval = headers.get("x-poll-interval", "")
            self.poll_interval = float(interval) if interval.isdigit() else 0
            hour.strikes = hour.strikes + 1 if limited else 0
            if limited and headers.get("retry-after", "").isdigit():
                hour.wait(now, now + int(headers["retry-after"]))
            elif known and not hour.remaining:
                hour.wait(now, hour.reset)
            elif limited:
                hour.wait(now, now + 60 * 2 ** min(hour.strikes - 1, 5))
            return Limited(self._reached, hour.wait_until) if limited else None

    def allows_background(self) -> bool:
        """First sights and sweeps stop early in the hour's share, so that live sessions keep the rest."""
        scarce = self._share_spent() and self.hour.remaining < self.hour.limit / 10
        return self._share_spent() < BACKGROUND_SHARE and not scarce

    def has_room(self, sweep: bool) -> bool:
        with self.lock:
            if sweep and self.sweeping.used() + 5 > self.per_minute / 4:
                return False
            return self.minute.used() < self.per_minute * 0.75

    def note_sweep(self, requests: int) -> None:
        with self.lock:
            self.sweeping.add(requests)

    @property
    def lists_per_second(self) -> float:
        """They take at most half of each minute."""
        return self.per_minute / 2 / 60

    def pace(self) -> float:
        """Past a quarter of the hour's limit, the rest is spread out."""
        with self.lock:
            charged = self.charged
            self.charged = 0
            share = self._share_spent()
            spread = 0.0
            if share > OUR_SHARE / 2:
                left = max(1.0, (OUR_SHARE - share) * self.hour.limit)
                spread = min(60.0, charged * (self.hour.reset - self.clock.now()) / left)
            return max(spread, self.poll_interval)

    def _share_spent(self) -> float:
        hour = self.hour
        is_current = 0 < hour.reset - self.clock.now() <= 3601
        return hour.spent / hour.limit if hour.limit and is_current else 0
