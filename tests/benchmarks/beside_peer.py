"""`loop` beside the peer on the same work.

Repositories hold up to 200 labelled items (the peer lists no more), a fifth of them pull requests,
each with 20 day-old comments. Five items have a session. Both poll every second.
"""

from __future__ import annotations

import statistics
import tempfile
import time

from tests.benchmarks.peer import Peer
from tests.benchmarks.report import figure, ratio
from tests.support.driver import LABEL, Driver, Run, wait
from tests.support.product import Loop
from tests.support.standin import GitHub
from tests.support.standin.model import Item

_TARGETS = [
    ("Five new comments, charged requests", "busy", "charged", {100: 20, 1000: 90}),
    ("Comment to agent, seconds", "daemon", "delay", {100: 4}),
    ("Daemon CPU seconds per idle cycle", "daemon", "idle_cpu", {1000: 200}),
    ("`run --once` CPU seconds when idle", "idle", "cpu", {10: 2, 1000: 25}),
    ("`run --once` CPU seconds with five comments", "busy", "cpu", {10: 2}),
    ("First sight CPU seconds", "first", "cpu", {1000: 10}),
    ("First sight, charged requests", "first", "charged", {1000: 3}),
    ("Daemon MiB", "daemon", "rss", {1000: 1}),
]


def populate(github: GitHub, repos: list[str], count: int) -> list[Item]:
    """Fill the site, spread over a day, and return the five started items."""
    items = []
    for n in range(count):
        github.clock_offset = -2 * 86400 + n * 86400 // count
        item = (github.issue if n % 5 else github.pull)(repos[n // 200], "maintainer", [LABEL])
        for k in range(20):
            github.comment(item, "maintainer", f"Remark {k}. " + "Some ordinary words. " * 10)
        items.append(item)
    started = [item for item in items if not item.is_pull][:: count // 7][:5]
    for item in started:
        github.comment(item, "maintainer", "the-loop start")
    github.clock_offset = 0
    return started


def cost(github: GitHub, bot: Driver) -> dict[str, float]:
    github.reset_counts()
    run: Run = bot.once()
    if run.returncode:
        raise RuntimeError(run.output)
    return {
        "requests": len(github.requests),
        "charged": github.charged,
        "cpu": round(run.cpu, 2),
        "wall": round(run.wall, 2),
        "rss": round(run.rss),
    }


def idle_daemon(bot: Driver, cycles: int) -> dict[str, float]:
    """CPU seconds per idle cycle, and peak memory."""
    (before, _), began = bot.usage(), len(bot.named("poll.cycle"))
    while (done := len(bot.named("poll.cycle")) - began) < cycles:
        time.sleep(2)
    after, rss = bot.usage()
    return {"idle_cpu": round((after - before) / done, 4), "rss": round(rss)}


def delay(github: GitHub, bot: Driver, item: Item, requests: float) -> float:
    """Median seconds from a comment to the agent, 50 ms from GitHub, at five even phases of the poll."""
    github.latency = 0.05
    period, delays = 1 + requests * github.latency, []
    for n, phase in enumerate((0, 0.1, 0.3, 0.5, 0.7, 0.9)):  # the first only finds the poll's beat
        time.sleep(period * phase)
        began, text = time.monotonic(), f"timed-{n}"
        github.comment(item, "maintainer", text)
        wait(lambda text=text: text in bot.heard(item), "a delivery", 300)
        delays.append(time.monotonic() - began)
    return round(statistics.median(delays[1:]), 2)


def measure(kind: type[Loop] | type[Peer], count: int) -> dict:
    repos = [f"octo/repo{n}" for n in range(-(-count // 200))]
    with GitHub() as github, tempfile.TemporaryDirectory() as workdir, kind(github, workdir, repos) as bot:
        started = populate(github, repos, count)
        first = cost(github, bot)
        if [bot.spawns(item) for item in started] != [1] * 5:
            raise RuntimeError("first sight did not start the five sessions")
        bot.once()
        idle = sorted((cost(github, bot) for _ in range(5 if count <= 200 else 1)), key=lambda run: run["cpu"])
        idle = idle[len(idle) // 2]
        for item in started:
            github.comment(item, "maintainer", f"fresh-{item.id}")
        busy = cost(github, bot)
        busy["delivered"] = sum(bot.heard(item).count(f"fresh-{item.id}") == 1 for item in started)

        github.reset_counts()
        bot.start()
        wait(lambda: len(github.requests) >= idle["requests"], "the daemon's first cycle", 300)
        daemon = idle_daemon(bot, cycles=20 if kind is Loop else 5 if count <= 200 else 2)
        if count <= 200:  # beyond that, the peer needs over a minute per cycle
            daemon["delay"] = delay(github, bot, started[0], idle["requests"])
        return {
            "product": kind.__name__.lower(),
            "items": count,
            "first": first,
            "idle": idle,
            "busy": busy,
            "daemon": daemon,
        }


def run() -> None:
    for count in (10, 100, 1000):
        ours, theirs = measure(Loop, count), measure(Peer, count)
        delivered = ours["busy"]["delivered"]
        figure(
            f"Of five new comments, delivered in that cycle, {count} items",
            f"{delivered} against {theirs['busy']['delivered']}",
            delivered == 5,
        )
        charged = ours["idle"]["charged"]
        figure(
            f"Idle cycle, charged requests, {count} items",
            f"{charged} against {theirs['idle']['charged']}",
            not charged,
        )
        for work, phase, name, targets in _TARGETS:
            if count in targets:
                ratio(f"{work}, {count} items", ours[phase][name], theirs[phase][name], targets[count])
