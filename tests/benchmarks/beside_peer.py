"""`loop` beside the peer on the same work: python bench.py [ITEMS] [loop|peer ...]. Prints JSON lines.

Repositories hold up to 200 labelled items (the peer lists no more), a fifth of them pull requests,
each with 20 day-old comments. Five items have a session. Both poll every second.
"""

from __future__ import annotations

import json
import statistics
import sys
import tempfile
import time

from tests.benchmarks.peer import Peer
from tests.support.driver import LABEL, Driver, Run, wait
from tests.support.product import Loop
from tests.support.standin import GitHub
from tests.support.standin.model import Item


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
    return {"idle_cpu": round((after - before) / done, 3), "rss": round(rss)}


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


def measure(kind: type[Loop] | type[Peer], count: int) -> dict[str, object]:
    repos = [f"octo/repo{n}" for n in range(-(-count // 200))]
    with GitHub() as github, tempfile.TemporaryDirectory() as workdir, kind(github, workdir, repos) as bot:
        started = populate(github, repos, count)
        first = cost(github, bot)
        if [bot.spawns(item) for item in started] != [1] * 5:
            raise RuntimeError("first sight did not start the five sessions")
        bot.once()
        idle = cost(github, bot)
        for item in started:
            github.comment(item, "maintainer", f"fresh-{item.id}")
        busy = cost(github, bot)
        busy["delivered"] = sum(bot.heard(item).count(f"fresh-{item.id}") == 1 for item in started)

        github.reset_counts()
        bot.start()
        wait(lambda: len(github.requests) >= idle["requests"], "the daemon's first cycle", 300)
        daemon = idle_daemon(bot, cycles=5 if count <= 200 else 2)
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


if __name__ == "__main__":
    for name in sys.argv[2:] or ["loop", "peer"]:
        print(json.dumps(measure({"loop": Loop, "peer": Peer}[name], int((sys.argv[1:] or [100])[0]))), flush=True)
