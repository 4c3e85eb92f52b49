import random
import re

import pytest

from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.sqlite.database import Database
from loop_machines.story.embedded import result_of
from tests.simulation.history import COMMANDS, History
from tests.simulation.publishing import PublishingHistory
from tests.support.driver import LABEL, REPO
from tests.support.rehearsal import START, Rehearsal
from tests.support.standin import GitHub


@pytest.mark.parametrize("seed", range(1, 61))
def test_a_history_of_faults_keeps_every_promise(seed):
    assert History(seed).play() == []


@pytest.mark.slow
@pytest.mark.parametrize("part", range(4))
def test_a_crash_at_each_boundary_in_turn_keeps_every_promise(part):
    whole = History(21, crash_at=0)
    whole.play(steps=10)
    assert len(whole.loop.agent.heard) >= 2
    for boundary in range(1 + part, whole.boundaries, 4):
        history = History(21, crash_at=boundary)
        assert (history.play(steps=10), history.crashes) == ([], 1), boundary


def test_the_simulation_notices_a_post_that_is_repeated(monkeypatch):
    monkeypatch.setattr("loop_machines.adapters.sqlite.outbox.Outbox.note_try", lambda self, job: None)
    monkeypatch.setattr("loop_machines.adapters.sqlite.comments.Comments.post", lambda self, item, key: None)
    assert any("has a post twice" in fault for seed in range(1, 40) for fault in History(seed).play())


def history_on(ingress, seed):
    """Returns the control record and what the agent was given. Every ingress comes to rest at the same points."""
    people, network = random.Random(seed), random.Random(f"{ingress}{seed}")
    loop = Rehearsal({"polling.enabled": ingress != "webhooks"}, GitHub(clock=VirtualClock(START)))
    loop.agent.behave = lambda turn: result_of(turn, "answered")._replace(reply="")
    github, stragglers = loop.github, []
    item = people.choice([github.issue, github.pull])(REPO, people.choice(["maintainer", "outsider"]), [LABEL])
    pushed = [github.webhook(item, "labeled")]
    for rest in range(1, 9):
        if ingress != "polling":
            stragglers += network.choices(pushed, k=2)
            batch = [*pushed, *network.choices(stragglers, k=3)]
            for delivery in network.sample(batch, len(batch)):
                assert loop.deliver(*delivery) == 202
        loop.cycle()
        loop.clock.sleep(START + 60 * rest - loop.clock.now())
        pushed = [github.webhook(item)]
        for n in range(people.randint(1, 4)):
            loop.clock.sleep(people.choice([0, 1]))
            write = people.choice([github.comment, github.review, github.review_comment][: 3 if item.is_pull else 1])
            text = people.choice([f"note-{rest}-{n}", f"the-loop {people.choice(COMMANDS)}"])
            pushed.append(github.webhook(write(item, people.choice(["maintainer"] * 5 + ["outsider"]), text)))
        if people.random() < 0.15:
            action = "closed" if item.state == "open" else "reopened"
            (github.close if item.state == "open" else github.reopen)(item, "maintainer")
            pushed.append(github.webhook(item, action))
    assert loop.faults() == []
    return loop.record(item).get("control"), re.findall(r"note-\d-\d", loop.heard(item)), loop.sessions(item)


@pytest.mark.parametrize("seed", range(40))
def test_polling_webhooks_and_both_together_agree(seed):
    polled = history_on("polling", seed)
    assert polled == history_on("webhooks", seed) == history_on("both", seed)
    assert len(polled[1]) == len(set(polled[1]))


@pytest.mark.slow
def test_a_year_stays_bounded_and_pruning_replays_nothing(tmp_path):
    database = Database.open(tmp_path / "state")
    database.connection.execute("PRAGMA synchronous=OFF")
    loop = Rehearsal({"routing.dedupCacheSize": 100}, database=database)
    github, sizes, items = loop.github, {}, []
    for day in range(1, 366):
        items.append(item := github.issue(REPO, "maintainer", [LABEL]))
        for text in ("the-loop start", f"note-{day}. " + "words " * 300):
            github.comment(item, "maintainer", text)
            loop.cycle()
        github.close(item, "maintainer")
        loop.cycle()
        loop.clock.sleep(86400)
        loop.harness.memory.clear()
        counts = [
            "SELECT count(*) FROM " + rows
            for rows in ("events", "decisions", "turns", "pages", "comments WHERE fields NOT NULL")
        ]
        sizes[day] = [*map(database.value, counts), len(loop.agent.results)], database.value("PRAGMA page_count") * 4096
    assert all(late <= early * 1.05 for early, late in zip(sizes[120][0], sizes[365][0], strict=True)), sizes[365]
    assert (sizes[365][1] - sizes[120][1]) / 245 < 2000, "an old item keeps its record and ids, and no more"
    github.reopen(items[0], "maintainer")
    loop.cycle()
    assert len(loop.turns(items[0])) == 2 and not loop.entry(items[0]).active
    github.comment(items[0], "maintainer", "the-loop start")
    loop.cycle()
    assert "note-1." in loop.turns(items[0])[-1].thread


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_history_on_real_git_publishes_all_its_work(seed):
    assert PublishingHistory(seed).play() == []


@pytest.mark.slow
def test_that_simulation_notices_a_worker_whose_changes_are_not_heard(monkeypatch):
    monkeypatch.setattr("loop_machines.adapters.remote.workspaces._after", lambda standing, answer: standing)
    assert any("is not on the branch" in fault for fault in PublishingHistory(1).play())
