"""Time, in one place, so that stories and simulations can supply their own."""

import time


class Clock:
    def now(self) -> float:
        return time.time()

    def steady(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class VirtualClock(Clock):
    def __init__(self, start: float) -> None:
        self.start, self.elapsed = start, 0.0

    def now(self) -> float:
        return self.start + self.elapsed

    def steady(self) -> float:
        return self.elapsed

    def sleep(self, seconds: float) -> None:
        self.elapsed += seconds
