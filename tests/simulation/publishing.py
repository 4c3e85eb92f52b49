"""One seeded history on real git: worktrees here or on workers, people's pushes, outages, lost answers and crashes."""

import itertools
import tempfile
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.remote.line import Line
from loop_machines.adapters.remote.workspaces import RemoteWorktrees
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import remote
from loop_machines.adapters.workspaces.branch import Host
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.lifecycle.failures import Unavailable
from loop_machines.lifecycle.happenings import Placed
from loop_machines.ports.workers import OutOfReach
from loop_machines.story.embedded import result_of
from loop_machines.worker.service import WorkerService
from tests.simulation.history import Crash, History
from tests.support.coder import BRANCH, START, pulls
from tests.support.driver import LABEL, REPO
from tests.support.rehearsal import config_with
from tests.support.remote import Remote

SHARED = "shared.txt"  # which both the agent and people change


class PublishingHistory(History):
    """Odd seeds have two workers, which are called in this process. A crash takes them down with the daemon."""

    def __init__(self, seed):
        super().__init__(seed)
        self.crash_rate /= 8  # since each git call is a boundary too
        self.github.unlabel(self.items[2], LABEL, "maintainer")
        self.item, self.is_dead, self.numbers = self.items[0], False, itertools.count(1)
        self.expected, self.peoples, self.workers = set(), set(), {}

    def play(self, steps=12):
        attempt, run = Git.attempt, remote.Remote.run
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(Git, "attempt", lambda *args, **more: self.around_git(attempt, *args, **more)),
            mock.patch.object(remote.Remote, "run", lambda *args: self.unreliably(Unavailable, run, *args)),
        ):
            self.set_up(Path(folder))
            return super().play(steps)

    def set_up(self, folder):
        self.remote, harness = Remote(folder), self.loop.harness
        self.github.clone_url = self.remote.bare.as_uri()
        self.loop.settings |= {"agent.turnsPerHour": 1000, "workers.temporal": "localhost:1" if self.seed % 2 else ""}
        self.survive(lambda: self.loop.configure({}))
        self.roots = {name: folder / (name or "daemon") for name in ("", "a", "b")}
        self.roots[""].mkdir()
        config = replace(harness.policy.config, root=self.roots[""])
        host = Host(
            origin=lambda item, branch: harness.forge.origin(item, branch),
            clone_url=lambda repo: self.github.clone_url,
            token=lambda: "dummy",
            note_push=lambda repo, commit: None,
        )
        for name in ("a", "b") if self.seed % 2 else ():
            self.roots[name].mkdir()
            own = replace(config_with({"github.apiUrl": "http://127.0.0.1"}), root=self.roots[name])
            self.workers[name] = WorkerService(own, name, lambda ref, news: None)
        harness.workspaces = self.local_workspaces = Worktrees(config, Secrets(), host)
        if self.workers:
            harness.workspaces = RemoteWorktrees(config, Secrets(), host, self.line)
        self.github.comment(self.item, "maintainer", START)

    def line(self, name):
        return Line(name, self, lambda: name and self.workers[name].presence(), self.roots[""])

    def call(self, worker, subject, request, answer, goes_on):
        with mock.patch.dict("os.environ", GITHUB_TOKEN="dummy"):
            self.unreliably(OutOfReach, self.workers[worker.name].answer, request, answer, next(self.numbers))

    def unreliably(self, failure, work, *args):
        """It may fail before it takes effect, or after."""
        fate = 1 if self.calm else self.fate.random()
        if fate < 0.04:
            raise failure("it never arrived")
        answer = work(*args)
        if fate < 0.12:
            raise failure("its answer was lost")
        return answer

    def around_git(self, attempt, *args, **more):
        """What a dying process still tries to tidy up does not happen."""
        if self.is_dead:
            raise Crash
        try:
            self.boundary()
        except Crash:
            self.is_dead = True
            raise
        return attempt(*args, **more)

    def survive(self, work):
        def restart():
            self.is_dead = False
            self.loop.harness.restart()

        while True:
            try:
                if self.is_dead:
                    restart()
                self.place()
                return work()
            except Crash:
                self.crashes, self.is_dead = self.crashes + 1, True

    def place(self, moves=False):
        entry = self.loop.entry(self.item)
        is_at_rest = entry and not any(each.job.lane == "work" for each in self.loop.ledger.outbox.heads_of(entry.id))
        if entry and self.workers and (not entry.worker or (moves and is_at_rest)):
            self.loop.harness.writer.tell(entry.id, Placed(self.people.choice(list(self.workers))))

    def behave(self, turn):
        if not self.calm and self.fate.random() < 0.3:
            return None
        if turn.ref.number == self.item.number:
            workspace = Layout(self.roots[self.loop.entry(self.item).worker], turn.checkout).workspace
            name = f"turn-{next(self.numbers)}.txt"
            (workspace / name).write_text(name)
            (workspace / SHARED).write_text(name)  # which also resolves any conflict
            self.expected.add(name)
        return result_of(turn, "answered")

    def happen(self):
        people, github, name = self.people, self.github, f"person-{next(self.numbers)}.txt"
        match people.choices(range(7), [8, 2, 3, 1, 1, 2, 2])[0]:
            case 0:
                note = f"note-{len(self.notes)}."
                self.notes[note] = github.comment(self.item, "maintainer", note)
            case 1:
                self.remote.commit("main", {people.choice([name, SHARED]): name})
            case 2 if BRANCH in self.remote.branches():
                self.remote.commit(BRANCH, {name: name} | ({SHARED: name} if people.random() < 0.3 else {}))
                self.peoples.add(name)
            case 3:
                github.comment(self.item, "maintainer", f"the-loop {people.choice(['stop', 'cleanup'])}")
                github.comment(self.item, "maintainer", START)
            case 4:
                github.fail("pulls", 502, people.randint(1, 3), after_effect=people.random() < 0.5)
            case 5:
                self.loop.clock.sleep(people.choice([35, 130, 700]))
            case 6:
                self.survive(lambda: self.place(moves=True))

    def faults(self):
        """A last turn comes first, as it would for work that a stop had left in the workspace."""
        for text in (START, "One more."):
            self.github.comment(self.item, "maintainer", text)
            for _ in range(3):
                self.survive(lambda: self.loop.cycle(2))
                self.loop.clock.sleep(60)
        if BRANCH not in self.remote.branches():
            return ["the work is not on the branch, since there is none"]
        found, files = super().faults(), self.remote.files(BRANCH)
        found += [f"{name} is not on the branch" for name in sorted((self.expected | self.peoples) - files.keys())]
        found += ["conflict markers were pushed"] * any("<<<<<<<" in text for text in files.values())
        found += ["the branch does not merge"] * (not self.remote.merges_cleanly(BRANCH))
        own = [pull for pull in pulls(self.github) if pull not in self.items]
        return found + [f"{REPO} has {len(own)} pull requests of loop's"] * (len(own) != 1)
