"""Real processes and git: SIGKILLs while comments become commits.

python -m tests.simulation.soak_publishing here|workers [KILLS]
"""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.coder import START, Coder, pulls, said
from tests.support.driver import LABEL, REPO, wait
from tests.support.remote import Remote
from tests.support.standin import GitHub
from tests.support.temporal.fleet import Fleet
from tests.support.temporal.server import TemporalServer

SESSIONS, COMMENTS_PER_KILL = 6, 3
_AGENT = r"""notes=$(printf '%s' "$prompt" | grep -o 'note-[0-9]*' || true)
echo "$LOOP_TURN $notes" >> notes.txt; sleep 0.1; echo $notes"""


def soak(has_workers, kills):
    chance, killed = random.Random(1), Counter()
    with ExitStack() as stack:
        github, folder = stack.enter_context(GitHub()), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        remote = Remote(folder)
        github.clone_url = remote.bare.as_uri()
        victims = _fleet(stack, github, folder) if has_workers else _lone_daemon(stack, github, folder)
        written = {github.issue(REPO, "maintainer", [LABEL]): [] for _ in range(SESSIONS)}
        for item in written:
            github.comment(item, "maintainer", START)
        wait(lambda: len(pulls(github)) == SESSIONS, "the first turns", 180)

        def answered(item):
            return re.findall(r"note-\d+", " ".join(said(github, item)))

        for kill in range(kills):
            github.clock_offset += 30
            for n in range(kill * COMMENTS_PER_KILL, (kill + 1) * COMMENTS_PER_KILL):
                written[item := chance.choice(list(written))].append(f"note-{n}")
                github.comment(item, "maintainer", f"note-{n}")
                time.sleep(chance.uniform(0.1, 1.2 if has_workers else 0.7))
            kind = chance.choice(list(victims))
            victim = chance.choice(victims[kind])
            victim.kill()
            victim.start()
            killed[kind] += 1
        under_fire = sum(len(answered(item)) for item in written)

        def is_right(item):
            words = remote.files(f"loop/issue-{item.number}")["notes.txt"].split()
            committed = [word for word in words if word.startswith("note-")]
            return committed == answered(item) == written[item] and words.count("first") == 1

        with suppress(TimeoutError):
            wait(lambda: time.sleep(1) or all(map(is_right, written)), "the last turns", 300)
        time.sleep(10)  # in which anything that is to be repeated would be
        wrong = [item.number for item in written if not is_right(item)]
        print(f"Kills: {dict(killed)}. {kills * COMMENTS_PER_KILL:,} comments ({under_fire:,} answered between kills)")
        print(f"Sessions with a comment, commit or reply lost, repeated or reordered: {wrong or 'none'}")
        print(f"Pull requests: {len(pulls(github))}, for {SESSIONS} sessions")
        for item in [item for item in written if item.number in wrong]:
            print(written[item], said(github, item), remote.files(f"loop/issue-{item.number}"), sep="\n")
            print(victims["daemon"][0].cli("why", str(item.number)).stdout)
        return not wrong and len(pulls(github)) == SESSIONS


def _lone_daemon(stack, github, folder):
    daemon = stack.enter_context(Coder(github, folder / "daemon", interval=0.1))
    daemon.configure(agent={"turnsPerHour": 1_000_000})
    daemon.task(_AGENT)
    daemon.start()
    return {"daemon": [daemon]}


def _fleet(stack, github, folder):
    server = stack.enter_context(TemporalServer(folder / "temporal"))
    fleet = stack.enter_context(Fleet(github, folder, server))
    workers = [fleet.add(name, _AGENT) for name in ("one", "two", "three")]
    fleet.daemon.start()
    fleet.until_present(*fleet.workers)
    return {"daemon": [fleet.daemon], "worker": workers, "server": [server]}


if __name__ == "__main__":
    sys.exit(not soak(sys.argv[1] == "workers", int((sys.argv[2:] or [200])[0])))
