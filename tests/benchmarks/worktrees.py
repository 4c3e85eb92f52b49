"""Turns, pushes and cleanup on a repository of 78,000 files, and a commit of 150 MB."""

import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.report import figure
from tests.support.coder import START, Coder, pulls
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import Remote
from tests.support.standin import GitHub

FILES = 78_000


def run():
    for count in (10, FILES):
        with GitHub() as github, tempfile.TemporaryDirectory() as folder, Coder(github, Path(folder, "bot")) as coder:
            remote = Remote(Path(folder))
            remote.commit("main", {f"src/{n % 60}/{n % 1300}/{n}.txt": f"File {n}.\n" * 40 for n in range(count)})
            github.clone_url = remote.bare.as_uri()
            _turns(github, coder, count)
            if count != FILES:
                _large_commit(github, coder)


def _turns(github, coder, count):
    issue, is_large = github.issue(REPO, "maintainer", [LABEL]), count == FILES
    figure(f"First turn, {count:,} files", f"{coder.work(issue, 'date +%N > a.txt', START).wall:.1f} s")
    for work, script, target in (("changes nothing", "", 1.4), ("is pushed", "date +%N > a.txt", 1.9)):
        seconds = statistics.median(coder.work(issue, script).wall for _ in range(5))
        figure(f"A turn that {work}, {count:,} files", f"{seconds:.2f} s", seconds <= target if is_large else None)
    _options(coder, issue, count)
    seconds = coder.work(issue, "", "the-loop cleanup").wall
    figure(f"Cleanup, {count:,} files", f"{seconds:.2f} s", seconds <= 3 if is_large else None)


def _options(coder, issue, count):
    seconds = statistics.median(coder.once().wall for _ in range(5))
    figure(f"An idle run that looks at the base, {count:,} files", f"{seconds:.2f} s")
    for name, setting in (("verified", {"verify": ["true"]}), ("signed off", {"signOff": True})):
        coder.configure(workspace=setting)
        seconds = statistics.median(coder.work(issue, "date +%N > a.txt; commit").wall for _ in range(5))
        figure(f"A turn that is {name} and pushed, {count:,} files", f"{seconds:.2f} s")
        coder.configure(workspace={"verify": [], "signOff": False})


def _large_commit(github, coder):
    known = len(pulls(github))
    coder.task("head -c 150000000 /dev/urandom > model.dat")
    github.comment(github.issue(REPO, "maintainer", [LABEL]), "maintainer", START)
    coder.start()
    wait(lambda: len(pulls(github)) > known, "the pull request", 600)
    memory = coder.usage()[1]
    figure("Daemon memory with a commit of 150 MB", f"{memory:.0f} MiB", memory < 100)
