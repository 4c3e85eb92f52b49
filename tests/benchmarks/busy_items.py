"""One item with a long thread and long turns; and many open pull requests whose base moves."""

import subprocess
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks.report import figure
from tests.benchmarks.scale import seconds, timed
from tests.support.coder import START, Coder
from tests.support.driver import LABEL, REPO
from tests.support.product import Loop
from tests.support.remote import Remote
from tests.support.standin import GitHub


def long_item(comments, turns, lines):
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder) as bot:
        chatter = f"cat > /dev/null; seq -f 'Compiling module %g of the project' {lines} >&2"
        bot.configure(agent={"command": ["/bin/sh", "-c", chatter], "turnsPerHour": 100})
        issue = github.issue(REPO, "maintainer", [LABEL])
        for n in range(comments):
            github.comment(issue, "outsider", f"Remark {n}. " + "Some ordinary words. " * 10)
        for text in (START, *["Go on."] * (turns - 1)):
            github.comment(issue, "maintainer", text)
            bot.once(120)
        size = f"{comments:,} comments, {turns} turns of {lines:,} lines"
        figure(f"loop why, {size}", f"{timed(bot, 'why', '1'):.2f} s")
        argv = [bot.executable, "ui", "--port", "0"]
        with subprocess.Popen(argv, cwd=bot.workdir, stdout=subprocess.PIPE, text=True) as server:
            url, opener = server.stdout.readline().split()[-1], build_opener(ProxyHandler({}))
            try:
                took = seconds(lambda: opener.open(f"{url}item/{REPO}/1").read())
            finally:
                server.terminate()
        figure(f"Its page, {size}", f"{took:.2f} s", took <= 0.5)


def moved_base(pulls):
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        remote = Remote(Path(folder))
        github.clone_url = str(remote.bare)
        with Coder(github, Path(folder, "bot")) as coder:
            coder.task("echo $LOOP_WORK_ITEM > ${LOOP_WORK_ITEM##*#}.txt")
            for _ in range(pulls):
                github.comment(github.issue(REPO, "maintainer", [LABEL]), "maintainer", START)
            coder.once(600)
            time.sleep(1)
            coder.once()
            idle = coder.once().wall
            remote.commit("main", {"README.md": "moved\n"})
            figure(
                f"An idle run, and one after the base moved; {pulls} pull requests",
                f"{idle:.2f}, {coder.once().wall:.2f} s",
            )


def run():
    long_item(comments=20, turns=3, lines=100)
    long_item(comments=5000, turns=20, lines=100_000)
    moved_base(pulls=2)
    moved_base(pulls=50)
