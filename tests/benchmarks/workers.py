"""Turns of a fixed length on 1, 2, 4 and 8 workers with one slot each, and what a worker adds to a turn."""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.report import figure
from tests.support.coder import START, Coder
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import Remote, git
from tests.support.standin import GitHub
from tests.support.temporal.fleet import Fleet
from tests.support.temporal.server import TemporalServer

TURN_SECONDS, TURNS_EACH, ROUNDS = 10, 4, 15
_PUBLISHED = "The work is published, and merges cleanly"


def run():
    with _site() as (github, folder, _):
        here = _rounds(github, *[Coder(github, folder / "local", interval=0.1)] * 2)
    with _fleet() as fleet:
        there = _rounds(fleet.github, fleet.daemon, fleet.add("one"))
        for work in here:
            added = there[work] - here[work]
            figure(f"Comment to {work}: here, on a worker", f"{here[work]:.2f}, {there[work]:.2f} s", added <= 0.5)
    with _fleet() as fleet:
        seconds = _stop(fleet)
        figure("From `loop stop` to the end of a worker's agent", f"{seconds:.2f} s", seconds <= 2)
    with _fleet() as fleet:
        figure("A commit of 150 MB: to its push; the daemon's memory", "{:.0f} s; {:.0f} MiB".format(*_large(fleet)))
    rates = {count: _throughput(count) for count in (1, 2, 4, 8)}
    for count, rate in rates.items():
        share = rate / (count * rates[1])
        figure(
            f"Turns of {TURN_SECONDS} s on {count}", f"{rate * 60:.1f} a minute, {share:.0%} of linear", share >= 0.9
        )


@contextmanager
def _site():
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        remote = Remote(Path(folder))
        github.clone_url = remote.bare.as_uri()
        yield github, Path(folder), remote


@contextmanager
def _fleet():
    with (
        _site() as (github, folder, remote),
        TemporalServer(folder / "temporal") as server,
        Fleet(github, folder, server) as fleet,
    ):
        fleet.remote = remote
        yield fleet


def _rounds(github, daemon, machine):
    """Medians. A round ends when its work is on the remote and compared."""
    issue, began = github.issue(REPO, "maintainer", [LABEL]), machine.workdir / "began"
    machine.task(f"touch {began}; echo $$ > a.txt")
    to_agent, to_push = [], []
    with daemon:
        daemon.start()
        for done, text in enumerate([START, *["Go on."] * ROUNDS]):
            time.sleep(1.5)
            asked = time.time()
            github.comment(issue, "maintainer", text)
            wait(lambda done=done: daemon.log().count(_PUBLISHED) > done, "the push", 60)
            to_push.append(time.time() - asked)
            to_agent.append(began.stat().st_mtime - asked)
    return {"agent": statistics.median(to_agent[1:]), "pushed work": statistics.median(to_push[1:])}


def _stop(fleet):
    issue, beat = fleet.github.issue(REPO, "maintainer", [LABEL]), fleet.folder / "beat"
    fleet.add("one", f"trap '' TERM; while touch {beat}; do sleep 0.02; done")
    fleet.daemon.start()
    fleet.github.comment(issue, "maintainer", START)
    fleet.until(beat.exists, "the agent")
    asked = time.time()
    fleet.daemon.cli("stop", "1")
    time.sleep(3)
    return beat.stat().st_mtime - asked


def _large(fleet):
    issue = fleet.github.issue(REPO, "maintainer", [LABEL])
    fleet.add("one", "head -c 150000000 /dev/urandom > large.dat")
    fleet.daemon.start()
    fleet.until_present("one")
    asked = time.time()
    fleet.github.comment(issue, "maintainer", START)
    fleet.until_shown(_PUBLISHED, seconds=600)
    assert git(fleet.remote.bare, "cat-file", "-s", "loop/issue-1:large.dat") == "150000000"
    return time.time() - asked, fleet.daemon.usage()[1]


def _throughput(count):
    """In turns a second, from the first turn's start to the last one's end. Each is a new item's, with a commit."""
    with _fleet() as fleet:
        ends = fleet.folder / "ends"
        ends.mkdir()
        script = f"date +%s.%N >> {fleet.folder}/begins; sleep {TURN_SECONDS}; echo $$ > a.txt; touch {ends}/$$"
        names = [fleet.add(f"w{n}", script, routing={"maxConcurrentDispatches": 1}).name for n in range(count)]
        issues = [fleet.github.issue(REPO, "maintainer", [LABEL]) for _ in range(count * TURNS_EACH)]
        fleet.daemon.configure(polling={"intervalSeconds": 5})
        fleet.daemon.start()
        fleet.until_present(*names)
        for issue in issues:
            fleet.github.comment(issue, "maintainer", START)
        fleet.until(lambda: len(os.listdir(ends)) == len(issues), "the turns", 300)
        seconds = time.time() - min(map(float, (fleet.folder / "begins").read_text().split()))
        fleet.until_shown(_PUBLISHED, len(issues), seconds=300)
        return len(issues) / seconds
