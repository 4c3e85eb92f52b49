"""The parts of workers that need no server."""

import shutil

import msgspec
import pytest

from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.remote import messages, parcels
from loop_machines.adapters.workspaces.authorship import Author
from loop_machines.adapters.workspaces.standing import Standing
from loop_machines.daemon.attendance import Register
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.workers import PROTOCOL, Beat, Presence
from loop_machines.worker.output import read_lines
from loop_machines.worker.worktrees import remote_of
from tests.simulation.publishing import PublishingHistory
from tests.support.coder import BRANCH
from tests.support.editing import loop
from tests.support.rehearsal import config_with
from tests.unit.test_pushing import WORKSPACE


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        ("{temporal: temporal.example.org:7233}", "is not on loopback, so it needs TLS and a credential"),
        ("{temporal: '10.0.0.1:7233', tls: {caFile: ca.pem}}", "is not on loopback"),
        ("{temporal: localhost.example.org:7233}", "is not on loopback"),
        ("{temporal: localhost}", "localhost:7233"),
        ("{temporal: 'localhost:1', tls: {certFile: a.pem}}", "needs both"),
        ("{temporal: 'localhost:1', tls: {certFile: a.pem, keyFile: a.key}}", "a.pem: No such file"),
        ("{temporal: 'localhost:1', apiKeyEnv: NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE is not set"),
        ("", "a worker needs workers.temporal"),
    ],
)
def test_a_worker_refuses_a_config_before_it_dials(tmp_path, workers, message):
    (tmp_path / "loop.yaml").write_text(f"repositories: [octo/repo]\nworkers: {workers}\n")
    code, output = loop(tmp_path, "worker", "--name", "one")
    assert code == 2 and message in output, output


def test_without_workers_nothing_of_theirs_is_imported(bot, issue, start):
    bot.env["PYTHONPROFILEIMPORTTIME"] = "1"
    start(bot, issue)
    imported = bot.once().output + bot.cli("status").stderr + bot.cli("why", "1").stderr
    assert "daemon.scheduler" in imported
    assert [name for name in ("temporalio", "adapters.remote", "daemon.fleet", "daemon.roll") if name in imported] == []


@pytest.mark.parametrize("named", ["https://elsewhere.example/octo/repo", "https://github.com:444/x/y", "file:///etc"])
def test_no_message_chooses_where_a_workers_token_goes(named):
    config = config_with({"github.apiUrl": "https://api.github.com"})
    assert remote_of(config, "octo/repo", named).url == "https://github.com/octo/repo.git"


def test_no_message_can_pass_an_option_for_a_commit():
    tenancy = messages.Tenancy(Standing(saved="--output=elsewhere"), Author(), "", [])
    sent = parcels.as_json(messages.Inspect(item=WORKSPACE.item, home=WORKSPACE.home, tenancy=tenancy))
    with pytest.raises(msgspec.ValidationError, match="saved"):
        parcels.from_json(sent, messages.Errand)


def test_silence_counts_only_while_the_server_answers_and_whatever_its_clock_says():
    clock = VirtualClock(1000)
    register, members = Register(clock), {}

    def after(seconds, beat):
        nonlocal members
        clock.sleep(seconds)
        members = register.judge(members, [Beat(Presence("one", PROTOCOL), beat)], set(), away_seconds=60)
        return members["one"].attendance

    assert [after(0, 7), after(1, 8), after(5, 8), after(30, 8)] == ["away", "present", "away", "away"]
    register.note_outage()
    assert [after(600, 8), after(50, 8), after(10, 8), after(1, 900)] == ["away", "away", "lost", "present"]


def test_output_comes_in_whole_lines_once_and_a_flood_is_cut_with_a_mark(tmp_path):
    path = tmp_path / "stdout"
    path.write_bytes(b"one\ntw")
    first = read_lines(path, 0, is_whole=False)
    path.write_bytes(b"one\ntwo\nthree")
    assert first.lines == ["one"] and read_lines(path, first.offset, is_whole=True).lines == ["two", "three"]
    path.write_bytes(b"line\n" * 2_000_000 + b"last\n")
    flood = read_lines(path, 0, is_whole=False)
    assert "left out" in flood.lines[0] and set(flood.lines[1:]) == {"line", "last"} and flood.offset == 10_000_005


class Moves:
    """One item's worktree, on the workers of a calm simulation."""

    def __init__(self, folder):
        self.history = history = PublishingHistory(1)
        history.calm = True
        history.set_up(folder)
        self.workspaces, self.remote = history.loop.harness.workspaces, history.remote

    def tree(self, worker):
        return self.history.roots[worker] / "workspaces" / WORKSPACE.home

    def turn(self, worker, name, text="", pushes=True):
        workspace = WORKSPACE._replace(worker=worker)
        workspaces = self.workspaces if worker else self.history.local_workspaces
        checked_out = workspaces.check_out(workspace, False, lambda: False)
        (self.tree(worker) / name).write_text(text or name)
        workspaces.save(workspace, "")
        if pushes:
            workspaces.push(workspace)
        return checked_out

    def published(self):
        return sorted(self.remote.files(BRANCH).keys() - {"README.md"})


@pytest.fixture
def moves(tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "dummy-key-of-some-length")
    return Moves(tmp_path)


def test_a_worktree_from_before_a_stay_on_the_daemon_reverts_nothing(moves):
    moves.turn("a", "one")
    moves.turn("", "two")
    moves.history.local_workspaces.release(WORKSPACE)
    moves.turn("a", "three")
    assert moves.published() == ["one", "three", "two"]


def test_a_restored_disk_reverts_nothing(moves, tmp_path):
    root = moves.history.roots["a"]
    moves.turn("a", "one")
    shutil.copytree(root, tmp_path / "snapshot", symlinks=True)
    moves.turn("a", "two")
    shutil.rmtree(root)
    (tmp_path / "snapshot").rename(root)
    moves.turn("a", "three")
    assert moves.published() == ["one", "three", "two"]


def test_saved_work_that_was_never_pushed_moves_too(moves):
    moves.turn("a", "one", pushes=False)
    assert moves.turn("b", "two").left_out == [] and moves.published() == ["one", "two"]


@pytest.mark.parametrize("first", ["a", ""], ids=["a worker", "the daemon"])
def test_work_with_a_secret_stays_where_it_is_and_the_next_agent_is_told(moves, first):
    moves.turn(first, "one")
    moves.turn(first, "key", "dummy-key-of-some-length", pushes=False)
    [note] = moves.turn("b", "two").left_out
    assert "had to stay" in note and moves.published() == ["one", "two"] and not (moves.tree("b") / "key").exists()


def test_a_worker_cannot_choose_the_branch_that_is_pushed(moves, monkeypatch):
    moves.turn("a", "one")
    answer = messages.WorkspaceAnswer(changes=[messages.Change(99, {"branch": "main"}, {})])
    monkeypatch.setattr(moves.history.workers["a"], "answer", lambda _, path, asked: parcels.pack(path, answer, {}))
    with pytest.raises(Failure, match="not a worker's to say"):
        moves.workspaces.save(WORKSPACE._replace(worker="a"), "")
