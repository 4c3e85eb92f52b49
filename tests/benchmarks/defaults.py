"""200 repositories under the default settings, 50 ms from GitHub, in real time. It takes about twenty minutes."""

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


def delays_of(bot, written):
    def delay(issue, at):
        return min((end - at for end in ends.get(issue.repo, ()) if end > at), default=None)

    def have_all_ended():
        time.sleep(0.5)
        ends.update(turn_ends(bot))
        return all(delay(*each) for each in written)

    ends = {}
    wait(have_all_ended, "the turns", 300)
    return [delay(*each) for each in written]


def write(github, issue, text):
    at = time.time()
    github.comment(issue, "maintainer", text)
    return issue, at


def comment_to_agent():
    """Forty comments at random moments in the live repositories. Then forty starts in others, ten at a time."""
    with GitHub() as github, tempfile.TemporaryDirectory() as folder, with_defaults(github, folder, 0) as bot:
        issues, chance = old_issues(github), random.Random(1)
        live, quiet = issues[::20], chance.sample([each for at, each in enumerate(issues) if at % 20], 40)
        for issue in live:
            github.comment(issue, "maintainer", START)
        start_and_settle(bot, github)
        github.reset_counts()
        began, written = time.monotonic(), []
        for issue in live * 4:
            time.sleep(chance.uniform(1, 5))
            written.append(write(github, issue, "Go on."))
        delays = {"live": delays_of(bot, written), "other": []}
        for at in range(0, len(quiet), 10):
            delays["other"] += delays_of(bot, [write(github, issue, START) for issue in quiet[at : at + 10]])
            for issue in quiet[at : at + 10]:  # so that ten stay live
                github.comment(issue, "maintainer", "the-loop stop")
            time.sleep(15)
        reads = sum(each.method == "GET" for each in list(github.requests)) * 60 / (time.monotonic() - began)
    for name, target in (("live", 5), ("other", 25)):
        median, most = statistics.median(delays[name]), max(delays[name])
        figure(f"Comment to agent, {name} repositories", f"median {median:.1f} s, most {most:.1f}", median <= target)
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
