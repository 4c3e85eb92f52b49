"""Takes the daemon's errands, refuses those that the worker's own config does not cover, and keeps them in order."""

import re
import socket
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from loop_machines.adapters.locks import WORKER_ID
from loop_machines.adapters.remote import messages, parcels
from loop_machines.adapters.remote.messages import Done, Errand, Follow, TurnAnswer, WorkspaceErrand
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.files import remove, replace_durably
from loop_machines.adapters.workspaces.shelves import TRASH_SECONDS, Shelves
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import REPOSITORY, Ref
from loop_machines.ports.agent import Turn
from loop_machines.ports.workers import PROTOCOL, Presence
from loop_machines.worker.checkouts import CheckoutErrand
from loop_machines.worker.turns import Turns

_HOME = re.compile(rf"{REPOSITORY}/\d{{1,12}}", re.A)
_SPOOL_SECONDS = 86400


class WorkerService:
    def __init__(self, config: Config, name: str, on_news: Callable[[Ref, str], None]) -> None:
        self.config, self.name, self.on_news = config, name, on_news
        self.secrets = Secrets.in_environment(config)
        self.turns = Turns(config, self.secrets)
        self.spool = config.root / "spool"
        self.spool.mkdir(exist_ok=True)
        if not (config.root / WORKER_ID).exists():
            replace_durably(config.root / WORKER_ID, uuid.uuid4().hex)
        self.id = (config.root / WORKER_ID).read_text()
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)  # these three by home
        self._newest: dict[str, float] = {}  # when its last errand was asked
        self._called_off: dict[str, float] = {}

    def presence(self) -> Presence:
        config = self.config
        return Presence(
            self.name,
            PROTOCOL,
            id=self.id,
            host=socket.gethostname(),
            root=str(config.root),
            slots=config.routing.max_concurrent_dispatches,
            tags=config.workers.tags,
            repositories=config.repositories,
            verified=[repo for repo in config.repositories if config.of(repo).workspace.verify],
            turns=list(self.turns.unanswered.values()),
        )

    def answer(self, request: Path, answer: Path, asked: float) -> None:
        with TemporaryDirectory(dir=self.spool) as folder:
            desk = Path(folder)
            match errand := parcels.unpack(request, desk, Errand):
                case messages.Follow():
                    parcels.pack(answer, self._follow(errand, desk, asked), {})
                case messages.End():
                    self._check_turn(errand.turn)
                    self.on_news(errand.turn.ref, "the daemon no longer wants the turn")
                    self.turns.end(errand.turn)
                    parcels.pack(answer, Done(), {})
                case messages.CallOff():
                    self._called_off[errand.home] = asked
                    parcels.pack(answer, Done(), {})
                case _:
                    done = self._in_workspace(errand, desk, asked)
                    parcels.pack(answer, done.answer, done.files)

    def _follow(self, errand: Follow, desk: Path, asked: float) -> TurnAnswer:
        turn = errand.turn
        self._check_turn(turn)
        if errand.task:
            with self._in_order(turn.checkout, asked):
                if not self.turns.agent.has_begun(turn):
                    self.on_news(turn.ref, "a turn begins")
                refusal = self.turns.begin(turn, errand.task, desk)
            if refusal:
                self.on_news(turn.ref, f"the turn could not begin: {refusal.detail or 'its conversation is not here'}")
                return TurnAnswer(result=refusal)
        was_running, answer = turn.id in self.turns.unanswered, self.turns.follow(errand)
        if answer.result and was_running:
            self.on_news(turn.ref, f"the turn ended as {answer.result.outcome}")
        return answer

    def _in_workspace(self, errand: WorkspaceErrand, desk: Path, asked: float) -> CheckoutErrand:
        ref, home = errand.item.ref, errand.home
        _check_home(home)
        work = CheckoutErrand(self.config.of(ref.repo), self.secrets, errand, desk)
        with self._in_order(home, asked):
            self.turns.end_others(home)
            work.run(cancelled=lambda: self._called_off.get(home, 0) > asked)
            if isinstance(errand, messages.Release):
                self.turns.forget(home)
        if work.answer.fault:
            self.on_news(ref, work.answer.fault.cause)
        return work

    @contextmanager
    def _in_order(self, home: str, asked: float) -> Iterator[None]:
        """An errand that the daemon has replaced may still arrive, and must not undo the later one."""
        with self._locks[home]:
            if asked < self._newest.get(home, 0):
                raise Failure("a later errand came first")
            self._newest[home] = asked
            yield

    def _check_turn(self, turn: Turn) -> None:
        if turn.id != str(uuid.UUID(turn.id)):
            raise Failure(f"{turn.id!r} is not a turn's id")
        _check_home(turn.home)
        _check_home(turn.checkout)

    def prune(self) -> None:
        now, root = time.time(), self.config.root
        Shelves(root).empty_trash(now)
        for folder, seconds in ((root / "turns", TRASH_SECONDS), (self.spool, _SPOOL_SECONDS)):
            for path in folder.glob("*"):
                if path.name not in self.turns.unanswered and path.stat().st_mtime < now - seconds:
                    remove(path)


def _check_home(home: str) -> None:
    if not _HOME.fullmatch(home):
        raise Failure(f"{home!r} is not an item's folder")
