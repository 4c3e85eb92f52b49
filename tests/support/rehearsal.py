"""The real daemon, poller, receiver and ledger in one process, on the stand-in, an embedded agent and virtual time."""

import os
from functools import cache
from pathlib import Path

from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.forges.token import Token
from loop_machines.adapters.forges.webhook import make_app
from loop_machines.adapters.github.forge import GitHub as Forge
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.check.promises import promises_of
from loop_machines.core.document import Document
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.policy import Policy
from loop_machines.rulebook.config_file import make_config
from loop_machines.rulebook.files import read_yaml
from loop_machines.rulebook.loading import load_rulebook
from loop_machines.rulebook.retiring import RETIRED
from loop_machines.rulebook.sources import Source, read_sources
from loop_machines.story.embedded import EmbeddedAgent
from loop_machines.story.harness import Harness
from loop_machines.views.records import record_of
from tests.support.driver import REPO
from tests.support.standin import GitHub, InProcess

START = 1_800_000_000


def _sources():
    """The mutation run names a folder of mutated machines."""
    folder = os.environ.get("SPEC_MACHINES")
    return read_sources(folder and Path(folder))


@cache
def rulebook():
    return load_rulebook(_sources())


@cache
def _base_config():
    data = {"repositories": [REPO], "routing": {"authorizedUsers": ["maintainer"]}, "github": {"apiUrl": GitHub.url}}
    return make_config(Document("loop.yaml", data, {}), Path())


@cache
def expectations():
    """The promises, and all else that the bundled machines are known to do."""
    retired = read_yaml(RETIRED)
    memories = retired._replace(data=retired.data | {"invariants": []})
    return promises_of(rulebook(), memories, read_yaml(Path(__file__).parents[2] / "specs/expectations.yaml"))


def config_with(settings):
    base = _base_config()
    assert settings.keys() <= base.values.keys()
    quiet = {"routing.announce.enabled": False, "routing.reactions.enabled": False}
    return base.with_values(quiet | settings)


class Rehearsal:
    def __init__(self, settings=None, github=None, database=None):
        self.github = github or GitHub(clock=VirtualClock(START))
        self.clock = self.github.clock
        self.settings, self.agent = dict(settings or {}), EmbeddedAgent()
        self.ledger = Ledger(database or Database.in_memory())
        self.around_request = lambda request: None
        self.rulebook = rulebook()
        policy = Policy(config_with(self.settings), self.rulebook)
        self.harness = Harness(self.ledger, policy, self.clock, self._forge, self.agent, expectations())
        self._receiver = None

    def _forge(self):
        config = config_with(self.settings)
        forge = Forge(config, Token("GitHub", self.github.token, self.clock), self.ledger, self.clock)
        forge.client.session.mount(config.github.api_url, InProcess(self.github, lambda r: self.around_request(r)))
        return forge

    def configure(self, settings):
        self.settings |= settings
        self.harness.policy = Policy(config_with(self.settings), self.rulebook)
        self.harness.restart()

    def edit(self, text):
        self.rulebook = load_rulebook({**_sources(), "mine.yaml": Source("mine.yaml", text.encode())})
        self.configure({})

    def cycle(self, times=1):
        for _ in range(times):
            self.clock.sleep(1)
            self.harness.cycle()

    def deliver(self, headers, body):
        if not self._receiver:
            app = make_app(
                Forge.PARTS, lambda: self.harness.policy.config, self.github.secret, self.ledger, lambda: None
            )
            self._receiver = app.test_client()
        return self._receiver.post("/gh-webhook", data=body, headers=headers).status_code

    def entry(self, item):
        return self.ledger.items.find(Ref("github", item.repo, item.number))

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
        return [each.name for each in self.harness.broken] + [e["detail"] for e in self.events("machine.unhandled")]
