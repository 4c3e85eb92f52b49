"""200 repositories under the default settings, 50 ms from GitHub, in real time. It takes about ten minutes."""

import json
import random
import statistics
import tempfile
import time

from tests.benchmarks.report import figure
from tests.support.driver import LABEL, wait
from tests.support.product import Loop
from tests.support.standin import GitHub

REPOSITORIES = [f"octo/repo{n}" for n in range(200)]
START = "the-loop start"
_AGENT = 'cat > /dev/null; sleep {seconds}; echo "$LOOP_WORK_ITEM $(date +%s.%N)" >> {log}; echo The answer.'


def with_defaults(github, folder, turn_seconds):
    bot = Loop(github, folder, REPOSITORIES)
    config = json.loads((bot.workdir / "loop.yaml").read_text())
    script = _AGENT.format(seconds=turn_seconds, log=bot.workdir / "ends")
    config |= {"github": {"apiUrl": github.url}, "routing": {"authorizedUsers": ["maintainer"]}, "polling": {}}
    config |= {"agent": {"kind": "command", "command": ["/bin/sh", "-c", script]}}
    (bot.workdir / "loop.yaml").write_text(json.dumps(config))
    (bot.workdir / "ends").touch()
    github.latency = 0.05
    return bot


def turn_ends(bot):
    """By repository."""
    ends = {}
    for line in (bot.workdir / "ends").read_text().splitlines():
        ref, at = line.split()
        ends.setdefault(ref.removeprefix("github:").partition("#")[0], []).append(float(at))
    return ends


def old_issues(github):
    github.clock_offset = -86400
    issues = [github.issue(repo, "maintainer", [LABEL]) for repo in REPOSITORIES]
    github.clock_offset = 0
    return issues


def start_and_settle(bot, github):
    """Until each repository has been read, and that has left GitHub's minute."""
    bot.start()
    wait(lambda: sum("/issues/1/comments" in each.path for each in list(github.requests)) >= 200, "first sight", 400)
    time.sleep(65)


def comment_to_agent():
    """Forty comments at random moments: one in each of twenty quiet repositories, two in each live one."""
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, with_defaults(github, folder, 0) as bot:
        issues, chance = old_issues(github), random.Random(1)
        live, quiet = issues[::20], chance.sample([each for at, each in enumerate(issues) if at % 20], 20)
        for issue in live:
            github.comment(issue, "maintainer", START)
        start_and_settle(bot, github)
        github.reset_counts()
        began, written = time.monotonic(), []
        for issue in [each for pair in zip(live * 2, quiet, strict=True) for each in pair]:
            time.sleep(chance.uniform(1, 4))
            written.append((issue, time.time()))
            github.comment(issue, "maintainer", "Go on." if issue in live else START)
        wait(lambda: len(turn_ends(bot)) == 30, "the turns", 200)
        time.sleep(15)
        reads = sum(each.method == "GET" for each in list(github.requests)) * 60 / (time.monotonic() - began)
        ends = turn_ends(bot)
    for name, chosen, target in (("live", live, 5), ("other", quiet, 25)):
        delays = [min(end for end in ends[each.repo] if end > at) - at for each, at in written if each in chosen]
        median = statistics.median(delays)
        figure(
            f"Comment to agent, {name} repositories", f"median {median:.1f} s, most {max(delays):.1f}", median <= target
        )
    figure("Reads a minute meanwhile", f"{reads:.0f}")


def end_to_reply(turn_seconds):
    with (
        GitHub() as github,
        tempfile.TemporaryDirectory() as folder,
        with_defaults(github, folder, turn_seconds) as bot,
    ):
        issues = old_issues(github)
        start_and_settle(bot, github)
        for issue in issues:
            github.comment(issue, "maintainer", START)
        replied = {}

        def all_replied():
            for issue in issues:
                if any("The answer." in post.body for post in github.posted(issue)):
                    replied.setdefault(issue.repo, time.time())
            time.sleep(0.2)
            return len(replied) == len(issues)

        wait(all_replied, "the replies", 900)
        median = statistics.median(replied[repo] - ends[0] for repo, ends in turn_ends(bot).items())
    figure(f"Turn's end to its reply, 200 at once, turns of {turn_seconds} s", f"median {median:.0f} s", median <= 75)


def run():
    comment_to_agent()
    end_to_reply(turn_seconds=1)
