"""Real processes: SIGKILLs of the daemon while comments flow to 20 sessions. python -m tests.simulation.soak [KILLS]"""

import random
import re
import sys
import tempfile
import time

from tests.support.driver import LABEL, REPO, wait
from tests.support.product import Loop
from tests.support.standin import GitHub

SESSIONS, COMMENTS_PER_KILL = 20, 10


def soak(kills):
    chance = random.Random(1)
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder, interval=0.05) as bot:
        bot.configure(agent={"turnsPerHour": 1_000_000})
        items = [github.issue(REPO, "maintainer", [LABEL]) for _ in range(SESSIONS)]
        written = {item: [] for item in items}
        for item in items:
            github.comment(item, "maintainer", "the-loop start")
        bot.once()

        def heard(item):
            return [int(n) for n in re.findall(r"note-(\d+)\.", bot.heard(item))]

        for kill in range(kills):
            github.reset_counts()
            github.clock_offset += 30  # else every comment lies within the poller's overlap, and it only ever reads
            bot.start()
            wait(lambda: github.requests, "the daemon")  # so that no kill is wasted on Python's start
            for n in range(kill * COMMENTS_PER_KILL, (kill + 1) * COMMENTS_PER_KILL):
                written[item := chance.choice(items)].append(n)
                github.comment(item, "maintainer", f"note-{n}.")
                time.sleep(chance.uniform(0, 0.06))
            time.sleep(chance.uniform(0, 0.1))
            bot.kill()
        under_fire = sum(len(heard(item)) for item in items)
        assert bot.once().returncode == 0
        wrong = [item.number for item in items if heard(item) != written[item] or bot.spawns(item) != 1]
        turns = sum(len(bot.prompts(item)) for item in items)
        print(
            f"{kills:,} kills, {kills * COMMENTS_PER_KILL:,} comments ({under_fire:,} "
            f"delivered between kills), {turns:,} turns"
        )
        print(f"Sessions with a comment lost, repeated, reordered or misdelivered: {wrong or 'none'}")
        return wrong


if __name__ == "__main__":
    sys.exit(bool(soak(int((sys.argv[1:] or [1000])[0]))))
