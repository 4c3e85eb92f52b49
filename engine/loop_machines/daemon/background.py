"""Slow work, off the scheduler's thread. Each piece has a key, and a key runs once at a time."""

import threading
from collections.abc import Callable, Hashable

from loop_machines.adapters.clock import Clock

REST_SECONDS = 5
Task = Callable[[], object]


class Background:
    def __init__(self, clock: Clock, spawn: Callable[[Task], None], wake: Task) -> None:
        """`spawn` starts a thread or, in a story, just calls."""
        self.clock, self.spawn, self.wake = clock, spawn, wake
        self.on_trouble: Callable[[BaseException], None] = lambda error: None
        self._lock = threading.Lock()
        self._busy: set[Hashable] = set()
        self._resting: dict[Hashable, float] = {}  # after trouble, until when

    def busy(self) -> frozenset[Hashable]:
        with self._lock:
            return frozenset(self._busy)

    def start(self, key: Hashable, task: Task) -> None:
        """Its end wakes the scheduler, unless it returns False to say that nothing has changed."""
        with self._lock:
            if key in self._busy or self.clock.steady() < self._resting.get(key, 0):
                return
            self._resting.pop(key, None)
            self._busy.add(key)
        self.spawn(lambda: self._run(key, task))

    def _run(self, key: Hashable, task: Task) -> None:
        outcome = None
        try:
            outcome = task()
        except Exception as error:  # a full disk, or a defect: what was not committed is done again
            with self._lock:
                self._resting[key] = self.clock.steady() + REST_SECONDS
            self.on_trouble(error)
        finally:
            with self._lock:
                self._busy.discard(key)
            if outcome is not False:
                self.wake()
