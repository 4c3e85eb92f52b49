"""The running program: real adapters wired together, and the loop that ticks them."""

import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from loop_machines.adapters.agents.detached import DetachedAgent
from loop_machines.adapters.github.forge import GitHub
from loop_machines.adapters.github.token import Token
from loop_machines.adapters.locks import try_lock
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.sqlite.database import make_root
from loop_machines.adapters.sqlite.outbox import REACTION
from loop_machines.adapters.workspaces.branch import Host
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.core.problems import Invalid
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.performer import Performer, run_command
from loop_machines.daemon.presence import DAEMON_LOCK, running_pid
from loop_machines.daemon.scheduler import Scheduler, Task
from loop_machines.daemon.tools import Tools
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure

TICK_SECONDS = 0.25  # how soon another process's command, or an adopted turn's end, is noticed
REACTIONS_SECONDS = 10  # that `--once` lingers for reactions alone


def claim(root: Path) -> IO[str]:
    """One daemon for each state root, for as long as the file stays open."""
    make_root(root)
    for _ in range(10):  # `loop status` holds the lock for an instant to see if it is free
        if lock := try_lock(root / DAEMON_LOCK):
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            return lock
        time.sleep(0.02)
    raise Failure(f"loop is already running on {root}, as pid {running_pid(root)}")


def webhook_secret(config: Config) -> str:
    secret = os.environ.get(name := config.webhook.secret_env, "")
    if config.webhook.enabled and not secret.strip():
        raise Invalid(f"{config.where('webhook.enabled')}: the webhook is enabled, so {name} must hold its secret")
    return secret


def _spawn(task: Task) -> None:
    threading.Thread(target=task, daemon=True).start()


class Service:
    def __init__(self, writer: Writer, token: Token) -> None:
        self.writer, self.ledger, self.clock = writer, writer.ledger, writer.clock
        config, self.awake, self.stopping = writer.policy.config, threading.Event(), False
        self.secrets = Secrets(token.value, os.environ.get(config.webhook.secret_env, ""))
        token.on_renewal = self.secrets.add
        self.intake = Intake(writer)
        self.forge = GitHub(config, token, self.ledger, writer.clock, writer.policy.rulebook.digest)
        self.agent = DetachedAgent(config, self.secrets, self.awake.set)
        self.workspaces = Directories(config, self.secrets)
        if config.workspace.kind == "worktree":
            self.workspaces = Worktrees(config, self.secrets, Host(self.forge.origin, token.token))
        run = run_command(self.intake, self.secrets)
        performer = Performer(Tools(self.intake, self.forge, self.agent, self.workspaces, run, self.secrets))
        self.scheduler = Scheduler(performer, _spawn, self.awake.set)
        self.each_tick: list[Task] = []
        self.troubled = False

    def reconfigure(self) -> None:
        """After the writer has taken an edit."""
        self.agent.config = self.workspaces.config = config = self.writer.policy.config
        self.forge.configure(config, self.writer.policy.rulebook.digest)

    def receive_webhooks(self, secret: str) -> None:
        from loop_machines.adapters.github.webhook import make_app, serve

        config = self.writer.policy.config
        app = make_app(lambda: self.writer.policy.config, secret, self.ledger, self.awake.set)
        serve(app, config.webhook.host, config.webhook.port)

    def run(self, done: Callable[[], bool] = lambda: False, polling: bool = True) -> None:
        """Until a signal, or `done`. Turns that are running go on, and the next run adopts them."""

        def stop(*_: object) -> None:
            self.stopping = True

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        scheduler = self.scheduler
        self.ledger.outbox.hasten()
        while not self.stopping:
            self.awake.clear()
            try:
                scheduler.tick(polling)
                for task in self.each_tick:
                    task()
                if done():
                    break
            except (OSError, sqlite3.OperationalError) as error:
                scheduler.on_trouble(error)
                if scheduler.timers_until is not None:
                    break
                time.sleep(1)
            wait = scheduler.next_cycle - self.clock.steady() if polling else TICK_SECONDS
            self.awake.wait(max(0.001, min(TICK_SECONDS, wait)))
        deadline = time.monotonic() + 2  # lets a post that is under way be recorded
        while scheduler.busy and time.monotonic() < deadline:
            time.sleep(0.01)

    def run_daemon(self) -> None:
        def close_quiet_cycle() -> None:
            scheduler = self.scheduler
            if (
                scheduler.cycle_open
                and not scheduler.is_reading()
                and not any(isinstance(k, int) for k in set(scheduler.busy))
            ):
                scheduler.close_cycle()

        self.each_tick.append(close_quiet_cycle)
        self.run()

    def run_once(self, polling: bool = True) -> None:
        """One cycle and all that follows from it. Later cycles run only while there is a turn to stop."""
        scheduler, began = self.scheduler, self.clock.now()
        scheduler.timers_until, only_reactions = began, None

        def done() -> bool:
            nonlocal only_reactions
            busy, jobs = set(scheduler.busy), scheduler.outstanding()
            work = not self.troubled and any(job.lane != REACTION for job in jobs)
            unread = polling and not scheduler.only and self.forge.backlog(urgent=True)
            if not work and not unread:
                scheduler.next_cycle = max(scheduler.next_cycle, self.clock.steady() + TICK_SECONDS)
            if work or unread or busy or scheduler.busy or scheduler.owed:
                only_reactions = only_reactions if busy <= {"thread"} and not work else None
                return False
            only_reactions = only_reactions or time.monotonic()
            return not jobs or self.troubled or time.monotonic() - only_reactions > REACTIONS_SECONDS

        self.run(done, polling=polling)
        scheduler.close_cycle()
        while "pruning" in scheduler.busy:
            time.sleep(0.005)
