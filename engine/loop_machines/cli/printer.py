"""Prints on a thread of its own, so that a reader who stops reading holds up nothing else."""

import queue
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from loop_machines.cli.terminal import Part, Styled, discard_output, say

MAX_WAITING_LINES = 50_000


class _Line(NamedTuple):
    parts: tuple[Part, ...]
    err: bool


def _print(line: _Line) -> None:
    try:
        say(*line.parts, err=line.err)
    except BrokenPipeError:
        discard_output(sys.stderr if line.err else sys.stdout)


class Printer:
    def __init__(self) -> None:
        self._lines = queue.Queue[_Line](MAX_WAITING_LINES)
        threading.Thread(target=self._print_lines, daemon=True).start()

    def say(self, *parts: Part, err: bool = False) -> None:
        with suppress(queue.Full):  # `loop events` and `loop why` still have it
            self._lines.put_nowait(_Line(parts, err))

    def say_timed(self, *parts: Part, err: bool = False) -> None:
        self.say(Styled(time.strftime("%H:%M:%S  "), "dim"), *parts, err=err)

    def drain(self, seconds: float) -> bool:
        """Whether all was printed in that time."""
        with self._lines.all_tasks_done:
            return self._lines.all_tasks_done.wait_for(lambda: not self._lines.unfinished_tasks, seconds)

    def _print_lines(self) -> None:
        while True:
            line = self._lines.get()
            with suppress(OSError, ValueError):  # a full disk or a closed terminal must not stop the work
                _print(line)
            self._lines.task_done()
