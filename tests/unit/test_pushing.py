"""A push runs beside the next turn. These force the orders that are rare, on real git."""

import time

import pytest
from msgspec.structs import replace

from loop_machines.adapters.layout import Layout
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.branch import Host
from loop_machines.adapters.workspaces.remote import Remote
from loop_machines.adapters.workspaces.worktrees import Worktrees
from loop_machines.lifecycle.failures import Unavailable
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.ports.forge import Origin
from loop_machines.ports.workspace import Workspace
from tests.support.coder import BRANCH
from tests.support.rehearsal import config_with
from tests.support.remote import git

WORKSPACE = Workspace(Item(Ref("github", "octo/repo", 1)), "octo/repo/1")


class WorkedItem:
    def __init__(self, remote, root):
        def origin(item, branch):
            return Origin(remote.bare.as_uri(), "main", "main", branch, f"refs/heads/{branch}")

        config = replace(config_with({}), root=root)
        self.workspaces = Worktrees(
            config,
            Secrets(),
            Host(origin, lambda repo: remote.bare.as_uri(), lambda: "dummy", lambda repo, commit: None),
        )
        self.tree = Layout(self.workspaces.root, WORKSPACE.home).workspace

    def prepare(self):
        self.workspaces.check_out(WORKSPACE, False, lambda: False)

    def save(self):
        self.workspaces.save(WORKSPACE, "")

    def publish(self):
        self.save()
        self.workspaces.push(WORKSPACE)


@pytest.fixture
def item(remote, tmp_path):
    made = WorkedItem(remote, tmp_path / "state")
    made.prepare()
    (made.tree / "a").write_text("1")
    made.publish()
    made.prepare()
    return made


def test_a_preparation_during_a_push_undoes_no_later_change(remote, item, monkeypatch):
    (item.tree / "a").write_text("2")
    git(item.tree, "commit", "-qa", "--amend", "-m", "amended")
    remote.commit(BRANCH, {"theirs": "x"})
    push = Remote.push
    with monkeypatch.context() as patched:
        patched.setattr(Remote, "push", lambda *args: (time.sleep(1.1), item.prepare(), push(*args)))
        item.publish()
    (item.tree / "theirs").unlink()
    item.publish()
    assert remote.files(BRANCH) == {"README.md": "hello", "a": "2"}


def test_a_push_whose_answer_was_lost_can_still_be_taken_back(remote, item, monkeypatch):
    def unanswered(*args):
        push(*args)
        raise Unavailable("no answer")

    (item.tree / "junk").write_text("x")
    push = Remote.push
    with monkeypatch.context() as patched, pytest.raises(Unavailable):
        patched.setattr(Remote, "push", unanswered)
        item.publish()
    git(item.tree, "reset", "-q", "--hard", "HEAD~1")
    item.publish()
    assert remote.files(BRANCH) == {"README.md": "hello", "a": "1"}
