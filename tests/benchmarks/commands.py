"""Each command on a small state, and on one very long thread."""

import tempfile

from tests.benchmarks.report import figure
from tests.benchmarks.scale import timed
from tests.support.driver import LABEL, REPO
from tests.support.product import Loop
from tests.support.standin import GitHub

ANY_STATE = [["--version"], ["run", "--demo"], ["docs"], ["doctor"], ["init", "--copy-machines"]]
PER_THREAD = [
    ["status"],
    ["why", "1"],
    ["show", "1"],
    ["logs", "1"],
    ["events"],
    ["start", "1"],
    ["export", "out"],
    ["run", "--once"],
]


def run():
    for comments in (3, 5000):
        with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder) as bot:
            github.clock_offset = -86400
            item = github.issue(REPO, "maintainer", [LABEL])
            github.comment(item, "maintainer", "the-loop start")
            bot.once()
            for n in range(comments):
                github.clock_offset += 10
                github.comment(item, "maintainer", f"Remark {n}. " + "Some ordinary words. " * 20)
            figure(f"Delivering {comments:,} comments in one run", f"{bot.once().wall:.2f} s")
            for args in PER_THREAD + ANY_STATE * (comments == 3):
                figure(
                    f"loop {' '.join(args)}, {comments:,} comments", f"{timed(bot, *args, runs=3, codes=(0, 1)):.2f} s"
                )
            if comments == 3:
                check = bot.measure([str(bot.executable), "check"])
                figure(
                    "loop check",
                    f"{check.wall:.1f} s, {check.rss:.0f} MiB",
                    not check.returncode and check.wall <= 15 and check.rss <= 1000,
                )
