"""Picks up edits to the machines and the config while the daemon runs."""

import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from loop_machines.core.problems import Invalid
from loop_machines.daemon.activation import Prover, activate, proven_rulebooks
from loop_machines.daemon.presence import PENDING_EDIT, REFUSED_EDIT
from loop_machines.daemon.service import Service
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.rules import TOP
from loop_machines.rulebook.bundled import POLICIES
from loop_machines.rulebook.config_file import load_config
from loop_machines.rulebook.sources import Sources, sources_by_repository

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_NEED_RESTART = (
    "state.",
    "webhook.",
    "github.apiUrl",
    "github.tokenEnv",
    "github.app.",
    "gitea.url",
    "gitea.tokenEnv",
    "workspace.kind",
    "workers.temporal",
    "workers.namespace",
    "workers.apiKeyEnv",
    "workers.tls.",
)


def _prove_apart(prove: Prover, sources: Sources) -> None:
    """In another process, so that delivery keeps its speed and the daemon its size."""
    import multiprocessing

    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    prover = context.Process(target=_send_problems, args=(prove, sources, theirs), daemon=True)
    prover.start()
    theirs.close()
    problems = ours.recv()
    prover.join()
    if problems:
        raise Invalid(*problems)


def _send_problems(prove: Prover, sources: Sources, pipe: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the daemon's, which then ends this process
    try:
        prove(sources)
        pipe.send([])
    except Invalid as invalid:
        pipe.send(invalid.problems)


def _refuse_what_needs_a_restart(config: Config, former: Config) -> None:
    problems = []
    for repo in (TOP, *(repo for repo in config.repositories if repo in former.repositories)):
        now, before = config.of(repo), former.of(repo)
        changed = [name for name, value in now.values.items() if value != before.values[name]]
        problems += [
            f"{now.where(name)}: a change to {name} needs a restart"
            for name in changed
            if name.startswith(_NEED_RESTART)
        ]
    if problems:
        raise Invalid(*problems)


def stamp(config: Path, machines: Path) -> list[tuple[Path, int, int]]:
    try:
        paths = [config, *sorted(machines.glob("*.y*ml")), *sorted(machines.glob(f"{POLICIES}/*.y*ml"))]
        return [(path, (stat := path.stat()).st_mtime_ns, stat.st_size) for path in paths if path.name[0] != "."]
    except OSError:  # an editor is halfway through saving
        return []


class Reloader:
    def __init__(self, service: Service, config: Path, machines: Path, loaded: object, prove: Prover) -> None:
        self.prover = prove
        self.service, self.config, self.machines = service, config, machines
        self.loaded = self.last_look = loaded
        self.worker: threading.Thread | None = None

    def look(self) -> None:
        """An edit is taken once it has stood still from one look to the next."""
        now, before = stamp(self.config, self.machines), self.last_look
        self.last_look = now
        if now == before != self.loaded and not (self.worker and self.worker.is_alive()):
            self.loaded, self.worker = now, threading.Thread(target=self._reload, daemon=True)
            self.worker.start()

    def _prove(self, sources: Sources) -> None:
        ledger = self.service.ledger
        ledger.put(PENDING_EDIT, True)
        ledger.history.log(self.service.clock.now(), "machine.proving")
        _prove_apart(self.prover, sources)

    def _reload(self) -> None:
        writer, ledger = self.service.writer, self.service.ledger
        try:
            try:
                config = load_config(self.config)
                _refuse_what_needs_a_restart(config, writer.policy.config)
                rulebooks = proven_rulebooks(ledger, sources_by_repository(self.machines, config), self._prove)
                activate(writer, Policy.by_repository(config, rulebooks))
            except Invalid as invalid:
                ledger.put(REFUSED_EDIT, str(invalid))
                ledger.history.log(writer.clock.now(), "machine.refused", detail=str(invalid))
                return
            self.service.reconfigure()
            ledger.put(REFUSED_EDIT, None)
            ledger.history.log(writer.clock.now(), "machine.loaded")
        except Exception as error:
            self.service.background.on_trouble(error)
        finally:
            ledger.put(PENDING_EDIT, False)
