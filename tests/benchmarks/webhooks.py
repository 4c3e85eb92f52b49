"""How many deliveries the receiver stores in a second, and how soon one reaches an idle agent."""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from tests.benchmarks.report import figure
from tests.support.driver import LABEL, REPO, free_port, listening, wait
from tests.support.product import Loop
from tests.support.standin import GitHub

DELIVERIES, CLIENTS = 3000, 4


def send(port, deliveries):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    for headers, body in deliveries:
        connection.request("POST", "/gh-webhook", body, headers)
        answer = connection.getresponse()
        assert (answer.status, answer.read()) == (202, b"stored\n")


def _time_a_stop(github, bot, port, item):
    bot.hold_agent()
    send(port, [github.webhook(github.comment(item, "maintainer", "a long task"))])
    wait(lambda: (bot.workdir / "pid").exists() and (bot.workdir / "pid").read_text(), "the turn")
    process, began = Path("/proc", (bot.workdir / "pid").read_text().strip()), time.monotonic()
    send(port, [github.webhook(github.comment(item, "maintainer", "the-loop stop"))])
    wait(lambda: not process.exists(), "the agent to end")
    figure("Webhook with a stop, to the agent's end", f"{1000 * (took := time.monotonic() - began):.0f} ms", took <= 2)
    bot.release_agent()


def run():
    port = free_port()
    sections = {"webhook": {"enabled": True, "port": port}, "polling": {"enabled": False}}
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder, **sections) as bot:
        bot.configure(agent={"turnsPerHour": 10_000})
        items = [github.issue(REPO, "maintainer", [LABEL]) for _ in range(20)]
        bot.start()
        wait(lambda: listening(port), "the receiver")
        send(port, [github.webhook(github.comment(item, "maintainer", "the-loop start")) for item in items])
        wait(lambda: all(map(bot.spawns, items)), "the sessions")
        delays = []
        for n in range(41):
            time.sleep(0.3)
            delivery, began = github.webhook(github.comment(items[0], "maintainer", f"timed-{n}.")), time.monotonic()
            send(port, [delivery])
            while f"timed-{n}." not in bot.heard(items[0]):
                assert time.monotonic() - began < 30
                time.sleep(0.002)
            delays.append(1000 * (time.monotonic() - began))
        figure(
            "Webhook to an idle agent, median", f"{statistics.median(delays):.0f} ms", statistics.median(delays) <= 150
        )

        _time_a_stop(github, bot, port, items.pop())
        deliveries = [
            github.webhook(github.comment(items[n % len(items)], "maintainer", f"note-{n}.")) for n in range(DELIVERIES)
        ]
        began = time.monotonic()
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(send, [port] * CLIENTS, [deliveries[at::CLIENTS] for at in range(CLIENTS)]))
        rate = DELIVERIES / (time.monotonic() - began)
        wait(lambda: sum(bot.heard(item).count("note-") for item in items) == DELIVERIES, "every comment, once", 120)
        figure(f"Webhooks stored, {DELIVERIES:,} from {CLIENTS} clients", f"{rate:.0f} a second", rate >= 300)
