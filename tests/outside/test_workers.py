"""Turns on workers, through a real Temporal server."""

import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.outside.browsing import browser_page, dashboard
from tests.support.coder import BRANCH, REF, START, pulls, said
from tests.support.driver import LABEL, REPO
from tests.support.remote import git
from tests.support.temporal.fleet import Fleet
from tests.support.temporal.gateway import SERVER_NAME, Authority, gateway, network
from tests.support.temporal.server import TemporalServer

pytestmark = pytest.mark.outside
PUBLISHED = "The work is published, and merges cleanly"


@pytest.fixture
def server(tmp_path):
    with TemporalServer(tmp_path / "temporal") as running:
        yield running


@pytest.fixture
def fleet(github, remote, server, tmp_path):
    with Fleet(github, tmp_path, server) as made:
        made.daemon.start()
        made.until_shown("Watching")
        yield made
        (tmp_path / "hold").unlink(missing_ok=True)


@pytest.fixture
def hold(tmp_path):
    """Its `script` keeps an agent running until `release`."""

    class Hold:
        file, pid = tmp_path / "hold", tmp_path / "pid"
        script = f"echo $$ > {pid}.new; mv {pid}.new {pid}; while [ -e {file} ]; do sleep 0.05; done"

        def release(self):
            self.file.unlink()

        def is_running(self):
            return self.pid.exists() and os.path.exists(f"/proc/{self.pid.read_text().strip()}")

    Hold.file.touch()
    return Hold()


def work(fleet, worker, item, script, wanted, text="go on", repair=""):
    """Until the branch has the `wanted` files."""

    def is_published():
        shown = {name: ["git", "show", f"{BRANCH}:{name}"] for name in wanted}
        bare = fleet.folder / "remote.git"
        return wanted == {
            name: subprocess.run(argv, cwd=bare, capture_output=True, text=True).stdout.strip()
            for name, argv in shown.items()
        }

    worker.task(script, repair)
    fleet.github.comment(item, "maintainer", text)
    fleet.until(is_published, f"the branch to have {wanted}", 120)


def patient(fleet, seconds):
    fleet.daemon.configure(workers={"awaySeconds": seconds})
    fleet.until_shown("machine.loaded")


def test_work_of_any_size_reaches_a_pull_request_and_no_secret_reaches_the_server(fleet, github, issue, remote):
    remote.track_with_lfs(fleet.daemon)
    commands = {"setup": ["sh", "-c", "echo made > .setup"], "verify": "test ! -e broken"}
    worker = fleet.add("one", workspace=commands)
    script = """test -e .setup; echo "my key is $MODEL_KEY"; echo "$MODEL_KEY" >&2
    head -c 4000000 /dev/urandom > large.dat; head -c 3000000 /dev/urandom | base64 > large.bin; echo one > a.txt"""
    work(fleet, worker, issue, script, {"a.txt": "one"}, f"{START} with {github.token}")
    assert git(remote.bare, "cat-file", "-s", f"{BRANCH}:large.dat") == "4000000"
    assert remote.lfs_contents() == [(worker.workspace / "large.bin").read_text()]
    assert ".setup" not in git(remote.bare, "ls-tree", "--name-only", BRANCH)
    assert not fleet.daemon.workspace.exists()
    fleet.until(lambda: len(pulls(github)) == 1, "the pull request")
    fleet.until(lambda: "my key is [secret removed]" in said(github, issue), "the reply")

    mend = 'case $prompt in *"fails its verification"*) rm broken;; *) touch broken; echo two > a.txt;; esac'
    work(fleet, worker, issue, mend, {"a.txt": "two"})
    assert "test ! -e broken" in worker.told()[-1]

    remote.commit("main", {"a.txt": "theirs\n"})
    work(fleet, worker, issue, "echo three > b.txt", {"a.txt": "both", "b.txt": "three"}, repair="echo both > a.txt")
    assert remote.merges_cleanly(BRANCH)

    leak = 'echo "$MODEL_KEY" > key.txt; echo four > c.txt; commit'
    work(fleet, worker, issue, leak, {"c.txt": "four"}, repair="rm key.txt")
    assert "holds a token or a key" in worker.told()[-1]
    assert remote.merges_cleanly(BRANCH)
    everything = subprocess.run(
        ["git", "cat-file", "--batch-all-objects", "--batch"],
        capture_output=True,
        cwd=fleet.daemon.root / f"clones/{REPO}.git",
    ).stdout
    sent = b"".join([everything, *fleet.server.contents()])
    assert b"four" in everything and b"go on" in sent
    for secret in (github.token, worker.env["GITHUB_TOKEN"], worker.env["MODEL_KEY"]):
        assert secret.encode() not in sent

    github.comment(issue, "maintainer", "the-loop cleanup")
    fleet.until(lambda: not worker.workspace.exists() and not fleet.status()["items"][0]["worker"], "the release")


def test_tags_and_slots_decide_who_takes_an_item_and_why_tells_of_each_wait(fleet, github, issue, hold):
    daemon, second = fleet.daemon, github.issue(REPO, "maintainer", [LABEL])
    daemon.configure(repositories=[{"name": REPO, "workers": {"tags": "GPU"}}])
    fleet.until_shown("machine.loaded")
    plain = fleet.add("plain")
    fleet.until_present("plain")
    github.comment(issue, "maintainer", START)
    lack = f"no worker that is present has {REPO} among its repositories and the tag gpu"
    fleet.until(lambda: f"No worker is free: {lack}" in daemon.cli("why", "1").stdout, "why")
    assert daemon.cli("status").returncode == 1 and lack in daemon.cli("doctor").stdout

    script = f"echo early; {hold.script}; echo late"
    fleet.add("big", script, settings={"tags": ["gpu"]}, routing={"maxConcurrentDispatches": 1})
    fleet.until(hold.is_running, "the turn")
    github.comment(second, "maintainer", START)
    fleet.until(lambda: f"No worker is free: big has {REF}" in daemon.cli("why", "2").stdout, "why")
    shown = {each["name"]: (each["state"], each["turns"]) for each in fleet.status()["workers"]}
    assert shown == {"big": ("present", [REF]), "plain": ("present", [])}
    assert "is on the worker big" in daemon.cli("attach", "1").stderr
    with dashboard(daemon) as address, browser_page() as page:
        page.goto(address)
        page.locator("#workers tr", has_text="1 of 1").get_by_role("link", name=REF).click()
        expect(page.locator(".turn")).to_contain_text(re.compile("on big.*early", re.S), timeout=30_000)

    argv = [daemon.executable, "logs", "1", "--follow"]
    with subprocess.Popen(argv, cwd=daemon.workdir, env=daemon.env, stdout=subprocess.PIPE, text=True) as logs:
        assert " on big: running" in logs.stdout.readline() and logs.stdout.readline() == "early\n"
        hold.release()
        assert logs.stdout.read() == "late\n"
    fleet.until(lambda: said(github, second) == ["early\nlate"], "the second item's reply")
    assert plain.told() == []


def test_killing_the_daemon_the_worker_and_the_server_during_a_turn_repeats_nothing(fleet, github, issue, remote, hold):
    worker = fleet.add("one", f"echo before; echo x >> a.txt; {hold.script}; echo after")
    github.comment(issue, "maintainer", START)
    fleet.until(lambda: "before" in fleet.daemon.cli("logs", "1").stdout, "the output")
    for victim in (fleet.daemon, worker, fleet.server):
        victim.kill()
    hold.release()
    fleet.daemon.start()
    worker.start()
    fleet.until(lambda: "cannot be used" in " ".join(fleet.status()["problems"]), "the status to tell")
    fleet.server.start()
    fleet.until_shown(PUBLISHED)
    fleet.until(lambda: said(github, issue) == ["before\nafter"], "one reply")
    assert len(worker.told()) == 1 and remote.files(BRANCH)["a.txt"] == "x"
    assert json.loads(fleet.daemon.cli("logs", "1", "--json").stdout)["lines"] == ["before", "after"]


def test_a_stop_ends_a_set_up_and_a_turn_and_reaches_a_worker_that_was_away(fleet, github, issue, hold):
    worker = fleet.add(
        "one", hold.script, workspace={"setup": ["sh", "-c", f"[ -e $HOME/quick ] || {{ {hold.script}; }}"]}
    )

    def begin():
        github.comment(issue, "maintainer", START)
        fleet.until(hold.is_running, "it to begin")

    for _ in ("the set-up", "the turn"):
        begin()
        github.comment(issue, "maintainer", "the-loop stop")
        fleet.until(lambda: not hold.is_running(), "it to end")
        (worker.workdir / "home/quick").touch()
    begin()
    worker.kill()
    github.comment(issue, "maintainer", "the-loop stop")
    fleet.until(
        lambda: (
            fleet.daemon.cli("logs", "1").stdout.startswith("Turn 2 of 2")
            and "stopped" in fleet.daemon.cli("logs", "1").stdout
        ),
        "the stop",
    )
    assert hold.is_running()
    worker.start()
    fleet.until(lambda: not hold.is_running(), "the worker to end it")
    assert said(github, issue) == []


def test_a_partition_moves_the_item_with_its_work_and_the_late_result_is_dropped(
    fleet, github, issue, remote, hold, tmp_path
):
    authority = Authority(tmp_path / "authority")

    def apart(name):
        link = fleet.enter_context(network())
        address = fleet.enter_context(gateway(link.outside, fleet.server, authority))
        worker = fleet.add(name, start=False, settings={"temporal": address, "tls": authority.settings_for(name)})
        worker.command = link.around(worker.command)
        worker.start()
        return worker, link

    patient(fleet, 8)
    first, link = apart("first")
    work(fleet, first, issue, "echo published > a.txt", {"a.txt": "published"}, START)
    second, _ = apart("second")
    second.task("cat a.txt; echo second > b.txt")
    fleet.until_present("second")
    first.task(f"echo late > late.txt; {hold.script}; echo too late")
    github.comment(issue, "maintainer", "the task")
    fleet.until(hold.is_running, "the turn")
    link.drop_everything(True)
    hold.release()
    fleet.until(
        lambda: said(github, issue).count("published") == 2 and "b.txt" in remote.files(BRANCH), "the other's turns"
    )
    link.drop_everything(False)
    fleet.until_shown('worker.present  worker="first"', 2, seconds=120)
    fleet.until(lambda: not list(first.root.glob("running/*")), "the old turn to be closed")
    assert "had to stay on the machine" in second.told()[0] and "the task" in second.told()[1]
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "published", "b.txt": "second"}
    posts = said(github, issue)
    assert sum("no longer answers" in post for post in posts) == 1 and "too late" not in posts

    assert "second is drained" in fleet.daemon.cli("drain", "second").stdout
    work(fleet, first, issue, "test ! -e late.txt; echo back > c.txt", {"c.txt": "back"})
    assert remote.files(BRANCH) == {"README.md": "hello", "a.txt": "published", "b.txt": "second", "c.txt": "back"}
    assert [path.read_text() for path in first.root.glob(f"kept/{REPO}/1/*/late.txt")] == ["late\n"]


def test_unpublished_work_follows_the_item_to_workers_past_a_drain_and_home_again(
    github, issue, remote, server, tmp_path, hold
):
    def stop_halfway(machine, name):
        machine.task(f"echo {name} > {name}.txt; {hold.script}")
        github.comment(issue, "maintainer", START)
        fleet.until(hold.is_running, f"the turn on {name}")
        github.comment(issue, "maintainer", "the-loop stop")
        fleet.until(lambda: not hold.is_running(), "its end")

    def restart(workers):
        daemon.stop()
        daemon.configure(workers=workers)
        daemon.start()

    with Fleet(github, tmp_path, server) as fleet:
        daemon = fleet.daemon
        daemon.configure(agent={"command": ["/bin/sh", str(daemon.workdir / "task")]})
        restart(None)
        stop_halfway(daemon, "home")
        restart({"temporal": server.address})
        stop_halfway(fleet.add("one"), "one")
        assert "one is drained" in daemon.cli("drain", "one").stdout and fleet.states() == {"one": "drained"}
        work(fleet, fleet.add("two"), issue, "echo two > two.txt", {"two.txt": "two"}, START)
        restart(None)
        work(fleet, daemon, issue, "echo again > again.txt", {"again.txt": "again"})
        assert remote.files(BRANCH).keys() == {"README.md", "home.txt", "one.txt", "two.txt", "again.txt"}


def test_tls_needs_the_right_certificate_and_a_name_is_one_workers(fleet, tmp_path):
    authority, other = Authority(tmp_path / "authority"), Authority(tmp_path / "other")
    address = fleet.enter_context(gateway("127.0.0.1", fleet.server, authority))
    open_address = fleet.enter_context(gateway("127.0.0.1", fleet.server, authority, wants_certificate=False))
    trust = {"caFile": str(authority.file), "serverName": SERVER_NAME}

    def verdict(name, **settings):
        worker = fleet.add(name, start=False, settings=settings, workspace={"kind": "directory"})
        worker.env["TEMPORAL_KEY"] = "dummy-temporal-key"
        return json.loads(worker.cli("doctor", "--worker", "--json").stdout)[0]

    assert verdict("good", temporal=address, tls=authority.settings_for("good"))["verdict"] == "ok"
    assert verdict("keyed", temporal=open_address, tls=trust, apiKeyEnv="TEMPORAL_KEY")["verdict"] == "ok"
    assert verdict("forged", temporal=address, tls=other.settings_for("forged") | trust)["verdict"] == "failed"
    doubting = verdict("doubting", temporal=address, tls=other.settings_for("doubting"))
    assert doubting["verdict"] == "failed" and "certificate" in doubting["detail"].lower()

    fleet.workers["good"].start()
    fleet.until_present("good")
    refused = fleet.add("twin", start=False).cli("worker", "--name", "good")
    assert refused.returncode == 1 and "a worker named good is running" in refused.stderr


def test_once_ends_whether_or_not_there_is_a_worker_or_a_server(github, issue, server, tmp_path):
    with Fleet(github, tmp_path, server, kind="directory") as fleet:
        github.comment(issue, "maintainer", START)
        assert fleet.daemon.once(60).returncode == 0 and said(github, issue) == []
        worker = fleet.add("one", "echo done")
        fleet.until(lambda: "takes turns" in worker.log(), "the worker")
        assert fleet.daemon.once(60).returncode == 0 and said(github, issue) == ["done"]
        server.kill()
        github.comment(issue, "maintainer", "more")
        run = fleet.daemon.once(60)
        assert run.returncode == 1 and f"Temporal at {server.address} cannot be used" in run.output


def test_an_item_that_cannot_begin_on_one_worker_goes_to_another(fleet, github, issue):
    broken = fleet.add("broken", workspace={"setup": ["false"]})
    fleet.add("keyless", "exit 1")
    fleet.add("sound", "echo done")
    fleet.until_present(*fleet.workers)
    github.comment(issue, "maintainer", START)
    fleet.until(lambda: said(github, issue) == ["done"], "the reply")
    details = [event["detail"].partition(":")[0] for event in fleet.daemon.named("dispatch.failed")]
    assert details == ["on the worker broken", "on the worker keyless"]

    assert "is a worker's" in broken.cli("status").stderr
    shutil.rmtree(broken.root)
    fleet.until(lambda: "was deleted. Start the worker again" in broken.log(), "it to notice")


def test_images_and_a_long_thread_reach_a_worker_at_the_paths_that_the_prompt_names(fleet, github, issue):
    image = b"\x89PNG\r\n\x1a\n" + os.urandom(3_000_000)
    script = r"""wc -c < "$(printf '%s\n' "$prompt" | sed -n 's/.* is in the file \(.*\)\.$/\1/p')"
    grep -c chatter "$(printf '%s\n' "$prompt" | sed -n 's/^Thread file: //p')" """
    fleet.add("one", script)
    for _ in range(80):
        github.comment(issue, "outsider", f"chatter {os.urandom(30_000).hex()}")
    github.comment(issue, "maintainer", f"{START}\n![]({github.attach(image)})")
    fleet.until(lambda: said(github, issue) == [f"{len(image)}\n80"], "the reply")


def test_a_real_agent_works_on_a_worker_and_resumes_its_conversation(fleet, github, issue, remote, agent_bot, model):
    agent_bot.configure(workers={"temporal": fleet.server.address})
    agent_bot.command = [agent_bot.executable, "worker", "--name", "real"]
    agent_bot.start()
    github.comment(issue, "maintainer", START)
    fleet.until(lambda: said(github, issue), "the opening turn", 120)
    model.turn("echo made > made.txt")
    github.comment(issue, "maintainer", "note-1")
    fleet.until_shown(PUBLISHED, seconds=120)
    assert remote.files(BRANCH)["made.txt"] == "made" and "echo made" in fleet.daemon.cli("logs", "1").stdout
    assert model.notes() == ["note-1"] and "Read the whole thread" in model.conversations[-1]
    assert [event["reason"] for event in fleet.daemon.named("dispatch.dropped")] == []
