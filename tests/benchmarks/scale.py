"""Up to 10,000 items with 200,000 comments in 50 repositories."""

import statistics
import subprocess
import tempfile
import time
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks.beside_peer import cost, populate
from tests.benchmarks.report import figure
from tests.support.product import Loop
from tests.support.standin import GitHub


def seconds(work, runs=5):
    def once():
        began = time.monotonic()
        work()
        return time.monotonic() - began

    return statistics.median(once() for _ in range(runs))


def timed(bot, *args, runs=5, codes=(0,)):
    def command():
        result = bot.cli(*args)
        assert result.returncode in codes, result.stderr

    return seconds(command, runs)


def run():
    costs = {}
    for count in (1000, 10_000):
        repos = [f"octo/repo{n}" for n in range(count // 200)]
        with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder, repos) as bot:
            item = populate(github, repos, count)[-1]
            costs[count] = {
                "First sight": cost(github, bot),
                "Next run": cost(github, bot),
                "Idle run": cost(github, bot),
            }
            assert bot.spawns(item) == 1 and bot.named("poll.cycle")[-1]["items_seen"] == count
            if count == 10_000:
                _answers(bot, item)
    for work in ("First sight", "Idle run"):
        small, large = costs[1000][work], costs[10_000][work]
        text = f"{small['cpu']} to {large['cpu']} s of CPU, {small['rss']} to {large['rss']} MiB"
        figure(
            f"{work}, from 1,000 to 10,000 items",
            text,
            large["cpu"] <= 11 * small["cpu"] and large["rss"] <= 10 * small["rss"],
        )


def _answers(bot, item):
    ref = f"{item.repo}#{item.number}"
    for args in (["status"], ["status", "--json"], ["why", ref], ["show", ref, "--json"]):
        took = timed(bot, *args, codes=(0, 1))
        figure(f"loop {' '.join(args)}, 10,000 items", f"{took:.2f} s", took <= 0.5)
    for args in (["events", "--json"], ["logs", ref], ["pause", ref], ["retry"], ["export", "out"], ["import", "out"]):
        figure(f"loop {' '.join(args)}, 10,000 items", f"{timed(bot, *args, runs=3):.2f} s")
    with subprocess.Popen(
        [bot.executable, "ui", "--port", "0"], cwd=bot.workdir, stdout=subprocess.PIPE, text=True
    ) as server:
        url, opener = server.stdout.readline().split()[-1], build_opener(ProxyHandler({}))
        try:
            for page in (
                "",
                "?page=100",
                "?search=broken+repo7",
                "?state=delivery.queued",
                "machines",
                f"item/{item.repo}/{item.number}",
            ):
                took = seconds(lambda page=page: opener.open(url + page).read())
                figure(f"Dashboard /{page}, 10,000 items", f"{took:.2f} s", took <= 0.5)
        finally:
            server.terminate()
