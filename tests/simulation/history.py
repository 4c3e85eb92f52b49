"""One seeded history: people, faults and crashes against the real daemon logic, poller and ledger."""

import random
import re
import sqlite3
from collections import Counter

import requests

from loop_machines.adapters.sqlite.database import Database
from loop_machines.daemon import housekeeping
from loop_machines.lifecycle.comments import MARKER
from loop_machines.story.embedded import result_of
from tests.support.driver import LABEL, REPO
from tests.support.rehearsal import Rehearsal

COMMANDS = ["start"] * 4 + ["contribute", "pause", "resume", "resume", "stop", "cleanup"]
OUTCOMES = ["answered"] * 10 + ["failed"] * 5 + ["interrupted", "limited", "vanished", "occupied"]


class Crash(BaseException):
    """The process dies here. Nothing of it survives but the ledger."""


class CrashingDatabase(Database):
    boundary = staticmethod(lambda: None)

    def commit(self):
        self.boundary()
        super().commit()
        self.after_commit(self.boundary)


class History:
    def __init__(self, seed, crash_at=None):
        """Crashes come at random, or else at the one boundary numbered `crash_at`."""
        self.seed, self.crash_at, self.boundaries, self.crashes = seed, crash_at, 0, 0
        self.people, self.fate = random.Random(seed), random.Random(-seed)
        self.crash_rate = self.people.choice([0, 0.01, 0.03]) * (crash_at is None)
        settings = {
            "routing.control.requireStartCommand": self.people.random() < 0.7,
            "routing.reactions.enabled": self.people.random() < 0.3,
            "routing.announce.enabled": True,
            "routing.maxConcurrentDispatches": self.people.choice([1, 4]),
            "agent.turnsPerHour": self.people.choice([4, 60]),
        }
        database = CrashingDatabase(sqlite3.connect(":memory:", isolation_level=None))
        self.loop = loop = Rehearsal(settings, database=database)
        self.github, self.calm, self.notes, self.late = loop.github, False, {}, set()
        self.items = [self.github.issue(REPO, author, [LABEL]) for author in ("maintainer", "outsider")]
        self.items.append(self.github.pull(REPO, "maintainer", [LABEL], self.people.choice(["Closes #1", "Alone"])))
        database.boundary, loop.around_request, loop.agent.behave = self.boundary, self.around_request, self.behave
        begin = loop.agent.begin
        loop.agent.begin = lambda *args: (self.boundary(), begin(*args), self.boundary())

    def boundary(self):
        self.boundaries += 1
        if self.boundaries == self.crash_at or (not self.calm and self.fate.random() < self.crash_rate):
            raise Crash

    def around_request(self, request):
        self.boundary()
        if not self.calm and self.fate.random() < 0.003:
            raise requests.ConnectionError

    def behave(self, turn):
        if self.calm:
            return result_of(turn, "answered")
        if self.fate.random() < 0.5:
            return None
        outcome = self.fate.choice(OUTCOMES)
        return result_of(turn, outcome, received=outcome in ("failed", "limited") and self.fate.random() < 0.4)

    def survive(self, work):
        while True:
            try:
                return work()
            except Crash:
                self.crashes += 1
                work = lambda: (self.loop.harness.restart(), self.loop.cycle())  # noqa: E731

    def happen(self):
        people, github, item = self.people, self.github, self.people.choice(self.items)
        note = f"note-{len(self.notes)}."
        match people.choices(range(11), [30, 18, 6, 5, 3, 4, 4, 2, 6, 2, 1])[0]:
            case 0:
                write = (
                    people.choice([github.comment, github.review, github.review_comment])
                    if item.is_pull
                    else github.comment
                )
                self.notes[note] = write(item, "maintainer", note)
            case 1:
                github.comment(
                    item, "maintainer", f"the-loop {people.choice(COMMANDS)}{people.choice(['', '', ' now'])}"
                )
            case 2:
                author, text = people.choice([("outsider", ""), (None, ""), ("maintainer", MARKER)])
                github.comment(
                    item, author, f"{people.choice(['the-loop start', 'the-loop stop', 'Hm'])}\nforbidden {text}"
                )
            case 3:
                self.notes[note] = github.comment(item, "maintainer", note)
                github.hide(self.notes[note], people.choice([5, 60, 600]))
                self.late.add(note)
            case 4 if written := [
                comment for comment in item.comments if comment.kind == "comment" and not comment.via_api
            ]:
                github.delete(people.choice(written))
            case 5:
                github.fail(
                    people.choice([".", "POST", "comments"]),
                    502,
                    people.randint(1, 6),
                    after_effect=people.random() < 0.5,
                )
            case 6 if people.random() < 0.5:
                (github.unlabel if item.labels else github.label)(item, LABEL, "maintainer")
            case 6:
                (github.close if item.state == "open" else github.reopen)(item, "maintainer")
            case 7:
                github.fail(".", people.choice([403, 429]), headers={"Retry-After": str(people.choice([3, 90]))})
            case 8:
                self.loop.clock.sleep(people.choice([35, 130, 700]))
            case 9:
                self.loop.harness.version += "+"
                self.survive(self.loop.harness.restart)
            case 10:
                self.survive(lambda: housekeeping.prune(self.loop.harness.tools))

    def play(self, steps=25):
        for _ in range(steps):
            self.happen()
            self.loop.clock.sleep(1)
            if self.people.random() < 0.6:
                self.survive(self.loop.cycle)
        self.calm = True
        self.github.clear_faults()
        for _ in range(4):
            self.loop.clock.sleep(3700)
            self.survive(lambda: self.loop.cycle(2))
        return self.faults()

    def faults(self):
        """The promises, and then the same things judged from the stand-in's and the agent's own transcripts."""
        loop, found = self.loop, self.loop.faults()
        taken = []
        for heard in loop.agent.heard.values():
            found += ["something forbidden reached the agent"] * ("forbidden" in heard.prompt)
            result = loop.agent.results.get(heard.turn.id)
            if result and result.outcome == "answered":
                taken += [(heard.turn.ref, note) for note in re.findall(r"note-\d+\.", heard.prompt)]
        found += [f"{note} was answered twice" for (_, note), count in Counter(taken).items() if count > 1]
        rearmed = {key for event in loop.events("poll.rearmed") for key in event["comments"]}
        for item in self.items:
            timely = [
                n
                for _, n in taken
                if (c := self.notes[n]).item is item
                and c.kind == "comment"
                and n not in self.late
                and c.node_id not in rearmed
            ]
            found += [f"#{item.number} is out of order"] * (timely != sorted(timely, key=list(self.notes).index))
            keys = [re.search(r"loop:(\w{32})", comment.body)[1] for comment in self.github.posted(item)]
            found += [f"#{item.number} has a post twice"] * (len(keys) != len(set(keys)))
            if (entry := loop.entry(item)) and entry.watched:
                seen = set(loop.record(item)["poll"]["seenComments"])
                found += [
                    f"{c.body!r} is unresolved"
                    for c in item.comments
                    if c.body and not c.via_api and c.node_id not in seen
                ]
            else:
                found += [f"#{item.number} is not watched"] * (item.state == "open" and bool(item.labels))
        found += ["a thread has a post twice" for request in self.github.requests if request.method == "DELETE"]
        sent = "".join(heard.prompt for heard in loop.agent.heard.values())
        for (fields,) in loop.ledger.database.rows("SELECT fields FROM comments WHERE state = 'delivered'"):
            found += [
                f"{note} is called delivered" for note in re.findall(r"note-\d+\.", fields or "") if note not in sent
            ]
        return found + [f"{queued.job} is left in the outbox" for queued in loop.ledger.outbox.heads()]
