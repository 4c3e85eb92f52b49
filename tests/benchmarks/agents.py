"""What loop's sandbox and its ACP client add to a turn, and how soon a stop ends one."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.report import figure
from tests.support.coder import START
from tests.support.driver import LABEL, REPO, wait
from tests.support.product import Loop
from tests.support.standin import GitHub

_ACP_AGENT = Path(__file__).parents[1] / "support/acp_agent.py"
_RUNS_LINES = ["sh", "-c", r"sed -n 's/^\$ //p' | sh; echo Done."]


def run():
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, Loop(github, folder) as bot:
        speaker = [os.path.realpath(sys.executable), shutil.copy(_ACP_AGENT, folder)]
        for name, agent in (
            ("a command", {"kind": "command", "command": _RUNS_LINES, "sandbox": False}),
            ("a command in the sandbox", {"kind": "command", "command": _RUNS_LINES, "sandbox": True}),
            ("an ACP agent that answers at once", {"kind": "acp", "command": speaker, "sandbox": True}),
        ):
            bot.configure(agent=agent)
            issue = github.issue(REPO, "maintainer", [LABEL])
            seconds = statistics.median(_turn(github, bot, issue, text) for text in (START, *["Go on."] * 4))
            figure(f"A turn of {name}", f"{seconds:.2f} s")
        seconds = _stop(github, bot, issue)
        figure("From `loop stop` to the end of an ACP agent's command", f"{seconds:.2f} s", seconds <= 2)


def _turn(github, bot, issue, text):
    time.sleep(1)  # so that the gap between writes is over
    github.comment(issue, "maintainer", text)
    return bot.once().wall


def _stop(github, bot, issue):
    beat = bot.workdir / ".loop/workspaces" / REPO / str(issue.number) / "beat"
    bot.start()
    github.comment(issue, "maintainer", "$ while touch beat; do sleep 0.02; done")
    wait(beat.exists, "the command")
    asked = time.time()
    bot.cli("stop", str(issue.number))
    time.sleep(3)
    return beat.stat().st_mtime - asked
