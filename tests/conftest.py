import itertools
from contextlib import ExitStack

import pytest

from tests.support.coder import Coder
from tests.support.driver import LABEL, REPO
from tests.support.gitea.server import running_gitea
from tests.support.gitea.site import Gitea
from tests.support.product import Loop
from tests.support.rehearsal import Rehearsal
from tests.support.released import unpack
from tests.support.remote import Remote
from tests.support.standin import GitHub


@pytest.fixture
def github():
    with GitHub() as site:
        yield site


@pytest.fixture
def make_bot(github, tmp_path):
    names = itertools.count()
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Loop(github, tmp_path / str(next(names)), **options))


@pytest.fixture
def bot(make_bot):
    return make_bot()


@pytest.fixture
def issue(github):
    return github.issue(REPO, "maintainer", [LABEL])


@pytest.fixture
def start(github):
    """Get an item's session running."""

    def begin(bot, item):
        github.comment(item, "maintainer", "the-loop start")
        run = bot.once()
        assert bot.spawns(item) == 1, run.output
        return item

    return begin


@pytest.fixture
def rehearsal():
    played = Rehearsal()
    yield played
    assert played.faults() == []


@pytest.fixture
def remote(github, tmp_path):
    made = Remote(tmp_path)
    github.clone_url = made.bare.as_uri()
    return made


@pytest.fixture
def make_coder(github, remote, tmp_path):
    names = itertools.count()
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Coder(github, tmp_path / f"coder{next(names)}", **options))


@pytest.fixture
def coder(make_coder):
    return make_coder()


@pytest.fixture
def gitea(tmp_path):
    """A server for each test: one that is shared has been seen to stop noticing pushes after a repository's removal."""
    with running_gitea() as server:
        yield Gitea(server, tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))
