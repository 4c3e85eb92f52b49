"""The running program: real adapters wired together, and the loop that ticks them."""

import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from loop_machines.adapters import processes
from loop_machines.adapters.accounts import Accounts, Keyring, kind_of
from loop_machines.adapters.agents.detached import DetachedAgent
from loop_machines.adapters.locks import running_pid
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.sqlite.database import Database
from loop_machines.adapters.workspaces.directory import Directories
from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.daemon.background import Background, Task
from loop_machines.daemon.intake import Intake
from loop_machines.daemon.runners import Runners
from loop_machines.daemon.runners.tools import Tools
from loop_machines.daemon.scheduler import WRITING, Looking, Scheduler
from loop_machines.daemon.writer import Writer
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.rules import TOP
from loop_machines.ports.workspace import Workspaces
from loop_machines.rulebook.config_file import make_config, require_sdk, root_in
from loop_machines.rulebook.files import read_yaml

if TYPE_CHECKING:
    from loop_machines.adapters.workspaces.branch import Host
    from loop_machines.daemon.fleet import Fleet

TICK_SECONDS = 0.25  # how soon another process's command, or an adopted turn's end, is noticed
RUN_SECONDS = 60
_LINGER_SECONDS = 2
REACTIONS_SECONDS = 10  # that `--once` lingers for reactions alone


def config_in_force(path: Path) -> Config | None:
    """The running daemon's, for when the file at `path` no longer loads."""
    folder, data = path.absolute().parent, None
    with suppress(Invalid):
        data = read_yaml(path).data
    root = root_in(data, folder)
    stored = running_pid(root) and Database.open(root, create=False).get("config")
    return make_config(Document(*stored), folder) if stored else None


def webhook_secret(config: Config) -> str:
    secret = os.environ.get(name := config.webhook.secret_env, "")
    if config.webhook.enabled and not secret.strip():
        raise Invalid(f"{config.where('webhook.enabled')}: the webhook is enabled, so {name} must hold its secret")
    return secret


def run_command(writer: Writer, secrets: Secrets) -> Callable[[list[str], Ref], None]:
    def run(argv: list[str], ref: Ref) -> None:
        config = writer.policy.config.of(ref.repo)
        environment = secrets.environment(config.agent.env) | {"LOOP_WORK_ITEM": str(ref)}
        processes.run(argv, config.folder, environment, RUN_SECONDS, "a local command failed")

    return run


def _spawn(task: Task) -> None:
    threading.Thread(target=task, daemon=True).start()


class Service:
    def __init__(self, writer: Writer, keyring: Keyring, runs_jobs: bool = True) -> None:
        self.writer, self.ledger, self.clock = writer, writer.ledger, writer.clock
        config, self.awake, self.stopping = writer.policy.config, threading.Event(), False
        self.secrets = Secrets(*keyring.secrets, *Secrets.in_environment(config).own)
        keyring.on_renewal = self.secrets.add
        self.intake = Intake(writer)
        self.accounts = Accounts(config, keyring, self.ledger, writer.clock, self._digests())
        self.agent = DetachedAgent(config, self.secrets, self.awake.set)
        self.agent.learn_secrets()
        self.background = Background(self.clock, _spawn, self.awake.set)
        self.fleet = self._fleet(config) if config.workers.temporal and runs_jobs else None
        self.tools = Tools(
            self.intake,
            forge=self.accounts.of,
            agents=self.fleet.agent if self.fleet else lambda worker: self.agent,
            workspaces=self._workspaces,
            run=run_command(writer, self.secrets),
            secrets=self.secrets,
        )
        self.scheduler = Scheduler(Runners(self.tools), self.background, self.fleet)
        self.poller = self.scheduler.poller
        self.each_tick: list[Task] = []
        self.troubled = False

    def _fleet(self, config: Config) -> "Fleet":
        require_sdk(config)
        from loop_machines.adapters.temporal.calling import Temporal
        from loop_machines.daemon.fleet import Fleet

        return Fleet(self.writer, Temporal(config), self.agent, self.background)

    def _workspaces(self, repo: str) -> Workspaces:
        config = self.writer.policy.config.of(repo)
        host = self._host(repo) if config.workspace.kind == "worktree" and repo != TOP else None
        if self.fleet:
            return self.fleet.workspaces(config, host)
        if not host:
            return Directories(config, self.secrets)
        from loop_machines.adapters.workspaces.worktrees import Worktrees

        return Worktrees(config, self.secrets, host)

    def _host(self, repo: str) -> "Host":
        from loop_machines.adapters.workspaces.branch import Host

        forge = self.accounts.of(repo)
        return Host(forge.origin, forge.clone_url, forge.client.credentials.token, forge.note_push)

    def _digests(self) -> dict[str, str]:
        policy = self.writer.policy
        return {repo: policy.of(repo).rulebook.digest for repo in policy.config.repositories}

    def reconfigure(self) -> None:
        """After the writer has taken an edit."""
        self.agent.config = config = self.writer.policy.config
        self.accounts.configure(config, self._digests())

    def introduce(self) -> None:
        """So that a config which must name the bot is refused at the start. A forge that is out is asked again."""
        with suppress(Failure):
            for repo in self.writer.policy.config.repositories:
                self.intake.introduce(repo, self.accounts.of(repo).identity.login)

    def receive_webhooks(self, secret: str) -> None:
        from loop_machines.adapters.forges.webhook import make_app, serve

        config = self.writer.policy.config
        app = make_app(kind_of(config).PARTS, lambda: self.writer.policy.config, secret, self.ledger, self.awake.set)
        serve(app, config.webhook.host, config.webhook.port)

    def run(self, done: Callable[[], bool] = lambda: False, polling: bool = True) -> None:
        """Until a signal, or `done`. Turns that are running go on, and the next run adopts them."""

        def stop(*_: object) -> None:
            self.stopping = True

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        self.ledger.outbox.hasten()
        while not self.stopping:
            self.awake.clear()
            try:
                self.scheduler.tick(polling)
                for task in self.each_tick:
                    task()
                if done():
                    break
            except (OSError, sqlite3.OperationalError) as error:
                self.background.on_trouble(error)
                if self.poller.timers_until is not None:
                    break
                time.sleep(1)
            wait = self.poller.next_cycle - self.clock.steady() if polling else TICK_SECONDS
            self.awake.wait(max(0.001, min(TICK_SECONDS, wait)))
        self._let_tasks_finish(_LINGER_SECONDS)  # so that a post that is under way is recorded

    def _let_tasks_finish(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.background.busy() and time.monotonic() < deadline:
            time.sleep(0.002)

    def run_daemon(self) -> None:
        def close_quiet_cycle() -> None:
            has_jobs = any(isinstance(key, int) for key in self.background.busy())
            if self.poller.cycle_open and not self.poller.is_reading() and not has_jobs:
                self.poller.close_cycle()

        self.each_tick.append(close_quiet_cycle)
        self.run()

    def run_once(self, polling: bool = True) -> None:
        """One cycle and all that follows from it. Later cycles run only while there is a turn to stop."""
        poller = self.poller
        poller.timers_until = self.clock.now()
        only_reactions_since: float | None = None

        def done() -> bool:
            nonlocal only_reactions_since
            busy, jobs = self.background.busy(), self.scheduler.awaited()
            has_work = not self.troubled and any(each.job.lane != "reaction" for each in jobs)
            is_unread = polling and not poller.only and bool(self.tools.backlog(urgent=True))
            if not has_work and not is_unread:
                poller.next_cycle = max(poller.next_cycle, self.clock.steady() + TICK_SECONDS)
            is_busy = any(not isinstance(key, Looking) for key in busy | self.background.busy())
            if has_work or is_unread or is_busy or poller.owed:
                if has_work or not busy <= {WRITING}:
                    only_reactions_since = None
                return False
            only_reactions_since = only_reactions_since or time.monotonic()
            return not jobs or self.troubled or time.monotonic() - only_reactions_since > REACTIONS_SECONDS

        self.run(done, polling=polling)
        poller.close_cycle()
        self._let_tasks_finish(_LINGER_SECONDS if self.stopping else float("inf"))
