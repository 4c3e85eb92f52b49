import pytest

from tests.support.coder import Coder, pulls
from tests.support.driver import LABEL, REPO
from tests.support.gitea.site import BOT, Shown
from tests.support.remote import Remote
from tests.support.standin import GitHub


class GitHubWithGit(GitHub):
    """The stand-in, with what a real forge does beside its API."""

    def __init__(self, folder):
        super().__init__(login=BOT)
        self.remote = Remote(folder)
        self.clone_url = self.remote.bare.as_uri()
        self.tree = self.remote.files

    def commit(self, branch, files):
        head = self.remote.commit(branch, files)
        for pull in self.pulls():
            if pull.branch == branch:
                self.push(pull, head=head)

    def pulls(self):
        return pulls(self)

    def shown(self, item):
        return Shown(item.title, item.body, item.labels, item.draft, item.state == "closed")


@pytest.fixture(params=["github", pytest.param("gitea", marks=pytest.mark.outside)])
def forge(request, tmp_path):
    if request.param == "gitea":
        yield request.getfixturevalue("gitea")
    else:
        with GitHubWithGit(tmp_path) as site:
            yield site


@pytest.fixture
def coder(forge, tmp_path):
    with Coder(forge, tmp_path / "coder") as made:
        yield made


@pytest.fixture
def issue(forge):
    return forge.issue(REPO, "maintainer", [LABEL])
