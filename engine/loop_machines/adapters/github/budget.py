"""Stays inside GitHub's limits: points a minute, writes a minute and an hour, and half of the hourly requests."""

import threading
from collections import deque
from collections.abc import Mapping
from typing import Any

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.lifecycle.failures import Limited

WRITE_POINTS, WRITE_GAP = 5, 1.0
WRITES_PER_HOUR, WRITES_BEFORE_REACTIONS_STOP = 480, 240
OUR_SHARE, BACKGROUND_SHARE = 0.5, 0.4  # of the hourly limit


class Window:
    """The points spent in the last minute."""

    def __init__(self, clock: Clock) -> None:
        self.clock, self.total = clock, 0
        self.spent: deque[tuple[float, int]] = deque()

    def used(self) -> int:
        while self.spent and self.spent[0][0] <= self.clock.steady() - 60:
            self.total -= self.spent.popleft()[1]
        return self.total

    def add(self, points: int) -> None:
        self.spent.append((self.clock.steady(), points))
        self.total += points


class Budget:
    def __init__(self, per_minute: int, ledger: Ledger, clock: Clock) -> None:
        self.per_minute, self.ledger, self.clock = per_minute, ledger, clock
        self.lock = threading.RLock()
        self.minute, self.sweeping = Window(clock), Window(clock)
        self.last_write, self.charged, self.poll_interval = -WRITE_GAP, 0, 0.0
        # Kept in the ledger, so that neither a restart nor cron forgets a wait or the hour's spending.
        self.hour: dict[str, Any] = {"limit": 0, "remaining": 0, "reset": 0, "window": "", "spent": 0, "writes": []}
        self.hour |= {"waitFrom": 0, "waitUntil": 0, "strikes": 0} | ledger.get("rate", {})
        self.saved = dict(self.hour)
        self.skew = float(self.hour.get("skew", 0))  # GitHub's clock less ours

    def note_skew(self, skew: float) -> None:
        self.skew = skew
        if abs(skew - self.hour.get("skew", 0)) > 2:  # its Date is in whole seconds
            self.hour["skew"] = skew

    def save(self) -> None:
        with self.lock:
            hour = dict(self.hour)
        if hour != self.saved:
            self.ledger.put("rate", hour)
            self.saved = hour

    def refusal(self) -> Limited | None:
        hour, now = self.hour, self.clock.now()
        if now < hour["waitFrom"]:  # the clock was set back
            hour["waitFrom"], hour["waitUntil"] = now, now + hour["waitUntil"] - hour["waitFrom"]
        if now < hour["waitUntil"]:
            return Limited("GitHub's rate limit was reached", hour["waitUntil"])
        if self._share_spent() >= OUR_SHARE:
            return Limited("loop has used its half of the hourly rate limit", hour["reset"])
        return None

    def admit(self, write: bool) -> None:
        """Waits out the minute's limit, and raises Limited for any longer one."""
        points = WRITE_POINTS if write else 1
        while True:
            with self.lock:
                if refusal := self.refusal():
                    raise refusal
                if write and len(writes := self.writes()) >= WRITES_PER_HOUR:
                    raise Limited("the hour's writes are spent", writes[0] + 3600)
                wait = self.last_write + WRITE_GAP - self.clock.steady() if write else 0
                if self.minute.used() + points > self.per_minute:
                    wait = max(wait, self.minute.spent[0][0] + 60.001 - self.clock.steady())
                if wait <= 0:
                    self.minute.add(points)
                    if write:
                        self.last_write, self.hour["writes"] = self.clock.steady(), [*writes, int(self.clock.now())]
                    return
            self.clock.sleep(max(wait, 0.001))

    def writes(self) -> list[int]:
        return [at for at in self.hour["writes"] if 0 <= self.clock.now() - at < 3600]

    def note(self, status: int, headers: Mapping[str, str], server_now: float, limited: bool) -> Limited | None:
        """Learn from an answer. Waits are measured on GitHub's clock, which ours may not match."""
        with self.lock:
            hour, now = self.hour, self.clock.now()
            stated = {key: headers.get(f"x-ratelimit-{key}", "") for key in ("limit", "remaining", "reset")}
            known = all(map(str.isdigit, stated.values())) and headers.get("x-ratelimit-resource", "core") == "core"
            if known:
                if stated["reset"] != hour["window"]:
                    reset = now + min(int(stated["reset"]) - server_now, 3600) + 1
                    hour |= {"window": stated["reset"], "spent": 0, "reset": reset}
                hour |= {"limit": int(stated["limit"]), "remaining": int(stated["remaining"])}
                hour["spent"] += status != 304
                self.charged += status != 304
            self.poll_interval = float(text) if (text := headers.get("x-poll-interval", "")).isdigit() else 0
            hour["strikes"] = hour["strikes"] + 1 if limited else 0
            if limited and headers.get("retry-after", "").isdigit():
                hour |= {"waitFrom": now, "waitUntil": now + int(headers["retry-after"])}
            elif known and not hour["remaining"]:
                hour |= {"waitFrom": now, "waitUntil": hour["reset"]}
            elif limited:
                hour |= {"waitFrom": now, "waitUntil": now + 60 * 2 ** min(hour["strikes"] - 1, 5)}
            return Limited("GitHub's rate limit was reached", hour["waitUntil"]) if limited else None

    def allows_background(self) -> bool:
        """First sights and sweeps stop early in the hour's share, so that live sessions keep the rest."""
        scarce = self._share_spent() and self.hour["remaining"] < self.hour["limit"] / 10
        return self._share_spent() < BACKGROUND_SHARE and not scarce

    def has_room(self, sweep: bool) -> bool:
        with self.lock:
            return self.minute.used() < self.per_minute * 0.75 and not (
                sweep and self.sweeping.used() + 5 > self.per_minute / 4
            )

    def note_sweep(self, requests: int) -> None:
        with self.lock:
            self.sweeping.add(requests)

    def pace(self, requests_per_cycle: int) -> float:
        """Feeds take at most half of each minute. Past a quarter of the hour's limit, the rest is spread out."""
        with self.lock:
            charged, self.charged, spread = self.charged, 0, 0.0
            if (share := self._share_spent()) > OUR_SHARE / 2:
                left = max(1.0, (OUR_SHARE - share) * self.hour["limit"])
                spread = min(60.0, charged * (self.hour["reset"] - self.clock.now()) / left)
            return max(120 * requests_per_cycle / self.per_minute, spread, self.poll_interval)

    def _share_spent(self) -> float:
        hour = self.hour
        return (
            float(hour["spent"] / hour["limit"])
            if hour["limit"] and 0 < hour["reset"] - self.clock.now() <= 3601
            else 0
        )
