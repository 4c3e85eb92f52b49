"""The daemon's line to one worker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from loop_machines.adapters.remote import parcels
from loop_machines.adapters.remote.messages import Errand
from loop_machines.adapters.remote.parcels import Files
from loop_machines.ports.workers import Exchange, OutOfReach, Presence

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Line:
    name: str
    exchange: Exchange
    presence: Callable[[], Presence | None]  # None while it is silent
    spool: Path

    def present(self) -> Presence:
        presence = self.presence()
        if not presence:
            raise OutOfReach(f"the worker {self.name} does not answer")
        return presence

    @contextmanager
    def desk(self) -> Iterator[Path]:
        """A folder for one errand's files, going and coming."""
        with TemporaryDirectory(dir=self.spool) as folder:
            yield Path(folder)

    def ask(
        self,
        subject: str,
        errand: Errand,
        kind: type[_Answer],
        desk: Path,
        files: Files | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> _Answer:
        """The answer's files are left on the desk."""
        request, answer = desk / "request.zip", desk / "answer.zip"
        parcels.pack(request, errand, files or {})
        called = self.present()

        def goes_on() -> bool:
            presence = self.presence()
            return bool(presence and presence.id == called.id) and not cancelled()

        try:
            self.exchange.call(called, subject, request, answer, goes_on)
        except OutOfReach:
            self.present()  # which says more
            raise
        answered: _Answer = parcels.unpack(answer, desk, kind)
        return answered
