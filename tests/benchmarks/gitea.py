"""What cycles cost on a real Gitea."""

import tempfile
import time
from pathlib import Path

from tests.benchmarks.report import figure
from tests.support.coder import START
from tests.support.driver import LABEL, REPO
from tests.support.gitea.server import running_gitea
from tests.support.gitea.site import Gitea
from tests.support.product import Loop

_SETTLED_SECONDS = 6  # after a change, by when it is no longer listed


def run():
    with running_gitea() as server:
        for count in (10, 1000):
            with tempfile.TemporaryDirectory() as folder:
                _cycles(Gitea(server, Path(folder)), Path(folder), count)


def _cycles(gitea, folder, count):
    issues = [gitea.issue(REPO, "maintainer", [LABEL]) for _ in range(count)]
    for at, issue in enumerate(issues):
        gitea.comment(issue, "maintainer", START if at < 5 else "A remark.")

    def measure(work):
        time.sleep(_SETTLED_SECONDS)
        before = len(gitea.server.requests_of_loop())
        ran = bot.once()
        requests = len(gitea.server.requests_of_loop()) - before
        figure(f"{work}, {count:,} items", f"{requests} requests, {ran.cpu:.2f} s of CPU, {ran.wall:.2f} s")

    with Loop(gitea, folder / "bot") as bot:
        measure("First sight")
        measure("An idle run")
        for issue in issues[:5]:
            gitea.comment(issue, "maintainer", "Go on.")
        measure("Five new comments")
