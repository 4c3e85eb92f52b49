"""A daemon and its workers, each with a folder, a home and a config of its own."""

import json
from contextlib import ExitStack

from tests.support.coder import Coder
from tests.support.driver import wait

_KEPT_FROM_WORKERS = ("GITHUB_TOKEN", "LOOP_WEBHOOK_SECRET")


class Worker(Coder):
    def __init__(self, github, workdir, name, workers, **options):
        super().__init__(github, workdir, workers=workers, **options)
        self.name, self.command = name, [str(self.executable), "worker", "--name", name]
        self.env = {key: value for key, value in self.env.items() if key not in _KEPT_FROM_WORKERS}
        self.env |= {"GITHUB_TOKEN": f"read-only-token-of-{name}", "MODEL_KEY": f"dummy-model-key-of-the-worker-{name}"}
        self.configure(agent={"env": ["MODEL_KEY"]})


class Fleet(ExitStack):
    def __init__(self, github, folder, server, kind="worktree", away_seconds=300):
        super().__init__()
        self.github, self.folder, self.server, self.kind, self.workers = github, folder, server, kind, {}
        settings = {"temporal": server.address, "awaySeconds": away_seconds}
        daemon = Coder(github, folder / "daemon", interval=0.1, workers=settings, workspace={"kind": kind})
        self.daemon = self.enter_context(daemon)
        daemon.configure(agent={"command": ["/bin/false"], "turnsPerHour": 1_000_000})

    def add(self, name, script="", start=True, settings=None, **sections):
        settings = {"temporal": self.server.address} | (settings or {})
        worker = Worker(self.github, self.folder / name, name, settings, workspace={"kind": self.kind})
        worker.configure(**sections)
        worker.task(script)
        self.workers[name] = self.enter_context(worker)
        if start:
            worker.start()
        return worker

    def status(self):
        return json.loads(self.daemon.cli("status", "--json").stdout)

    def states(self):
        return {worker["name"]: worker["state"] for worker in self.status()["workers"]}

    def until(self, done, what, seconds=60):
        try:
            wait(done, what, seconds)
        except TimeoutError as error:
            logs = {each.workdir.name: each for each in (self.daemon, *self.workers.values())}
            logs = {name: each.log() for name, each in logs.items() if (each.workdir / "daemon.log").exists()}
            raise TimeoutError(
                "\n".join([str(error), *(f"{name}:\n{log[-3000:]}" for name, log in logs.items())])
            ) from None

    def until_shown(self, text, times=1, seconds=60):
        self.until(lambda: self.daemon.log().count(text) >= times, f"the daemon to say {text!r}", seconds)

    def until_present(self, *names):
        for name in names:
            self.until_shown(f'worker.present  worker="{name}"')
