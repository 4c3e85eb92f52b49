"""Seeded random stories, played through the real daemon. Nothing here comes from the checker's world."""

import random

from loop_machines.core.document import Document
from loop_machines.lifecycle import inputs
from loop_machines.lifecycle.comments import ACTIVITIES, MARKER
from loop_machines.lifecycle.jobs import Prepare, Publish, PublishingStep, RunTurn
from loop_machines.story.player import REF, Player

COMMANDS = ["start"] * 5 + ["contribute", "pause", "resume", "resume", "stop", "cleanup"]
POSTS = [f"posting.{outcome}" for outcome in ("sent", "delayed", "throttled", "unsure", "refused")]


class Wanderer:
    def __init__(self, rulebook, seed, most_waiting=None):
        self.chance = chance = random.Random(seed)
        self.most_waiting = most_waiting
        self.trouble = chance.choice([0.1, 0.4, 0.7])  # how often a job fails
        story = {
            "config": self._settings()
            if chance.random() < 0.5
            else {"polling": {"maxRetries": 2}, "agent": {"turnsPerHour": 2}},
            "item": {"author": chance.choice(["maintainer", "reporter"]), "labelled": chance.random() < 0.9},
            "steps": [],
        }
        self.player = Player(Document("a random story", story, {}), rulebook, 1.8e9)
        self.harness, self.has_pull = self.player.harness, False
        for manner in ("agent", "remote", "forge"):
            self.player.take({manner: "waits"})

    def wander(self, steps):
        """Until a promise breaks, or an event meets no rule."""
        if self.chance.random() < 0.2:
            assumed = self.chance.choice([[], ["imported"], ["imported", "wasGivenUp"]])
            imported = {"import": self.chance.choice([None, *COMMANDS]), "assume": assumed}
            self.player.take({"together": [self._comment(), imported]})
        for _ in range(steps):
            self.player.take(self._step())
            if self.faults():
                break
        return self.faults()

    def faults(self):
        return [each.name for each in self.harness.broken if not each.at_rest] + self.harness.unhandled

    def _step(self):
        chance, entry = self.chance, self.player.ledger.items.find(REF)
        held = Prepare | RunTurn | Publish | PublishingStep
        jobs = [each.job for each in self.player.ledger.outbox.heads() if isinstance(each.job, held)]
        if jobs and chance.random() < 0.5:
            return self._ending(chance.choice(jobs))
        is_full = entry and self.most_waiting and len(entry.members) >= self.most_waiting
        if entry and entry.machines and (is_full or chance.random() < 0.4):
            return self._aside(entry)
        if entry and entry.machines and not self.has_pull and chance.random() < 0.1:
            self.player.link_pull()
            self.has_pull = True
        is_heard = not (entry and entry.machines) or entry.watched
        parts = [self._on_forge(is_heard) for _ in range(chance.choice([1, 1, 1, 2]))]
        return {"together": parts}

    def _ending(self, job):
        chance = self.chance
        if isinstance(job, Prepare):
            verb, outcomes = "finish", ["ready", "unready", "outdated", "occupied"]
        elif isinstance(job, RunTurn):
            verb, outcomes = "finish", inputs.TURN_OUTCOMES
        else:
            action = job.__struct_config__.tag
            verb = "saving" if action == "publish" else "publishing"
            outcomes = [*inputs.PUBLISHING_OUTCOMES[action], *inputs.SETBACKS.get(action, ())]
        if chance.random() > self.trouble:
            return {verb: outcomes[0]}
        return {verb: chance.choice(outcomes[1:]), "received": chance.random() < 0.4}

    def _on_forge(self, is_heard):
        chance, item = self.chance, self.player.forge.item
        if chance.random() < (0.12 if is_heard else 0.7):
            is_usual = item.labels and not item.closed
            changes = ["unlabel", "close", "merge"] if is_usual else ["label", "label", "reopen", "reopen", "close"]
            return {"item": chance.choice(changes)}
        where = {"pull": True} if self.has_pull and chance.random() < 0.3 else {}
        if chance.random() < 0.1:
            return {"checks": chance.choice(["failed", "failed", "passed"])} | where
        if chance.random() < 0.1:
            return {
                "activity": chance.choice(list(ACTIVITIES)),
                "by": chance.choice(["maintainer", "outsider"]),
            } | where
        return self._comment() | where

    def _comment(self):
        chance = self.chance
        command = f"the-loop {chance.choice(COMMANDS)}"
        texts = ["A remark.", command, f"{command}\nMind the tests.", "the-loop start\nthe-loop stop"]
        text = chance.choices(texts, [10, 7, 2, 1])[0] + f"\n{MARKER}" * (chance.random() < 0.05)
        author = chance.choices(["maintainer", "reporter", "outsider", None], [14, 2, 4, 1])[0]
        return {"comment": text, "by": author, "late": chance.random() < 0.05}

    def _aside(self, entry):
        """Something that is neither on the forge nor a job's end."""
        chance = self.chance
        armed = [name.removesuffix(".timer") for name in entry.cells if name.endswith(".timer")]
        steps = [{"expire": machine} for machine in armed] * 6
        steps += [{"terminal": name} for name in ("retry", "retry", "dismiss", chance.choice(COMMANDS))]
        steps += [{"loop": what} for what in ("restart", "upgrade", "detach", "trip")]
        steps += [{"raise": chance.choice(POSTS)}, {"raise": chance.choice([*POSTS, "item.removed"])}]
        if chance.random() < 0.3:
            steps.append({"configure": self._settings()})
        if entry.members:
            steps.append({"raise": "delivery.authorRemoved", "for": chance.randint(1, len(entry.members))})
        return chance.choice(steps)

    def _settings(self):
        chance = self.chance
        routing = {
            "authorizedUsers": chance.choice([["maintainer"], ["maintainer", "reporter"]]),
            "spawnOnUnmatched": chance.choice(["labeled", "labeled", "always", "never"]),
            "control": {"requireStartCommand": chance.random() < 0.5},
        }
        retries, turns = chance.choice([1, 2]), chance.choice([1, 2])
        return {"routing": routing, "polling": {"maxRetries": retries}, "agent": {"turnsPerHour": turns}}
