"""What is around the process must not stop it."""

import os
import subprocess
from contextlib import suppress

from tests.support.driver import wait


def test_a_full_output_pipe_holds_up_neither_the_work_nor_a_stop(github, bot, issue):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    github.comment(issue, "maintainer", "the-loop start")
    daemon = subprocess.Popen(bot.command, env=bot.env, cwd=bot.workdir, stdout=writer, stderr=writer)
    try:
        wait(lambda: bot.spawns(issue), "the session")
        github.comment(issue, "maintainer", "behind a full pipe")
        wait(lambda: "behind a full pipe" in bot.heard(issue), "the comment")
        daemon.terminate()
        assert daemon.wait(60) == 0
    finally:
        daemon.kill()
        os.close(reader)
        os.close(writer)


def test_a_projects_own_engine_module_is_not_imported(bot, issue, start):
    (bot.workdir / "engine.py").write_text("raise SystemExit('the wrong engine')\n")
    bot.env["PYTHONPATH"] = str(bot.workdir)
    start(bot, issue)
    assert bot.spawns(issue) == 1
