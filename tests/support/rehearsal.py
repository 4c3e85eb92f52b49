"""The real daemon, poller, receiver and ledger in one process, on the stand-in, an embedded agent and virtual time."""

import os
from functools import cache
from pathlib import Path

from engine.adapters.clock import VirtualClock
from engine.adapters.github.forge import GitHub as Forge
from engine.adapters.github.token import Token
from engine.adapters.github.webhook import make_app
from engine.adapters.ledger import Ledger
from engine.adapters.ledger.database import Database
from engine.check.observer import Observer
from engine.check.promises import Promises
from engine.core.document import Document
from engine.daemon.records import record_of
from engine.lifecycle.config import make_config
from engine.lifecycle.facts import Facts
from engine.lifecycle.rulebook import load_rulebook, read_sources
from engine.lifecycle.things import Ref
from engine.story.embedded import EmbeddedAgent
from engine.story.stage import Stage
from tests.support.driver import REPO
from tests.support.standin import GitHub, InProcess

START = 1_800_000_000


@cache
def rulebook():
    """The mutation run names a folder of mutated machines."""
    folder = os.environ.get("SPEC_MACHINES")
    return load_rulebook(read_sources(folder and Path(folder)))


@cache
def _base_config():
    data = {"repositories": [REPO], "routing": {"authorizedUsers": ["maintainer"]}, "github": {"apiUrl": GitHub.url}}
    return make_config(Document("loop.yaml", data, {}), Path())


@cache
def _observer(limits):
    return Observer(Promises(rulebook()), dict(limits))


def config_with(settings):
    base = _base_config()
    assert settings.keys() <= base.values.keys()
    quiet = {"routing.announce.enabled": False, "routing.reactions.enabled": False}
    return type(base)({**base.values, **quiet, **settings}, base.document, base.folder)


class Rehearsal:
    def __init__(self, settings=None, github=None, database=None):
        self.github = github or GitHub(clock=VirtualClock(START))
        self.clock = self.github.clock
        self.settings, self.agent = dict(settings or {}), EmbeddedAgent()
        self.ledger = Ledger(database or Database.in_memory())
        self.around_request = lambda request: None
        facts = Facts(config_with(self.settings), rulebook())
        self.stage = Stage(
            self.ledger, facts, self.clock, self._forge, self.agent, _observer(tuple(facts.limits.items()))
        )
        self._receiver = None

    def _forge(self):
        config = config_with(self.settings)
        forge = Forge(config, Token(self.github.token, self.clock), self.ledger, self.clock)
        forge.client.session.mount(config["github.apiUrl"], InProcess(self.github, lambda r: self.around_request(r)))
        return forge

    def configure(self, settings):
        self.settings |= settings
        self.stage.facts = facts = Facts(config_with(self.settings), rulebook())
        self.stage.observer = _observer(tuple(facts.limits.items()))
        self.stage.restart()

    def cycle(self, times=1):
        for _ in range(times):
            self.clock.sleep(1)
            self.stage.cycle()

    def deliver(self, headers, body):
        if not self._receiver:
            app = make_app(lambda: self.stage.facts.config, self.github.secret, self.ledger, lambda: None)
            self._receiver = app.test_client()
        return self._receiver.post("/gh-webhook", data=body, headers=headers).status_code

    def entry(self, item):
        return self.ledger.items.find(Ref(item.repo, item.number))

    def record(self, item):
        return record_of(self.ledger, self.entry(item)) if self.entry(item) else {}

    def command(self, item):
        return self.record(item).get("control", {}).get("command")

    def events(self, name):
        return [event for _, event in self.ledger.history.events(names=[name])]

    def turns(self, item):
        return [
            heard
            for heard in self.agent.heard.values()
            if heard.turn.ref.number == item.number and heard.turn.home.startswith(item.repo + "/")
        ]

    def heard(self, item):
        return "\n".join(heard.prompt for heard in self.turns(item))

    def sessions(self, item):
        return sum(not heard.turn.conversation for heard in self.turns(item))

    def faults(self):
        """Promises that broke, and events that no rule took."""
        return [each.name for each in self.stage.broken] + [e["detail"] for e in self.events("machine.unhandled")]
