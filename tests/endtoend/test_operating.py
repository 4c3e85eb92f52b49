"""The operator's commands."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from loop_machines.rulebook.bundled import MACHINES
from tests.support.driver import LABEL, MARKER, REPO, wait
from tests.support.remote import git


def on_a_terminal(bot, *args, typed="", **env):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [bot.executable, *args], cwd=bot.workdir, env=bot.env | env, stdin=theirs, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        os.write(ours, typed.encode())
        output = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode()


def answer(bot, *args):
    return json.loads(bot.cli(*args, "--json").stdout)


@pytest.fixture
def clone(bot):
    (bot.workdir / "loop.yaml").unlink()
    git(bot.workdir, "init", "-q")
    git(bot.workdir, "remote", "add", "origin", "git@127.0.0.1:Octo/Repo.git")
    return bot


def test_init_asks_and_finds_the_repository_and_the_login(github, clone):
    output = on_a_terminal(clone, "init", "--api-url", github.url, typed="\n\ncodex\ny\n")
    written = (clone.workdir / "loop.yaml").read_text()
    assert '["octo/repo"]' in written and '["maintainer"]' in written and "kind: codex" in written, output
    assert github.labels == {LABEL} and ".loop" not in git(clone.workdir, "status", "--short")


def test_init_takes_flags_and_never_overwrites(github, clone):
    flags = ["init", "--api-url", github.url, "--user", "@Ada", "--command", "./agent 'a b'", "--no-label"]
    assert clone.cli(*flags).returncode == 0
    written = (clone.workdir / "loop.yaml").read_text()
    assert '["ada"]' in written and '["./agent", "a b"]' in written and not github.labels
    assert clone.cli(*flags, "--user", "other").returncode == 1
    (clone.workdir / "machines").mkdir()
    (clone.workdir / "machines/turn.yaml").write_text("mine")
    assert clone.cli("init", "--copy-machines").returncode == 0
    assert [(clone.workdir / name).read_text() for name in ("loop.yaml", "machines/turn.yaml")] == [written, "mine"]
    schema = (clone.workdir / "machines/item.yaml").read_text().partition("\n")[0].rpartition("=")[2]
    assert (clone.workdir / "machines" / schema).exists()


def test_init_sends_the_token_to_no_host_that_it_was_not_given(github, clone):
    result = clone.cli("init", "--yes")
    assert result.returncode == 2 and "--api-url" in result.stderr and github.unknown == []


def test_the_doctor_gives_each_failure_its_fix(github, bot, issue):
    assert bot.cli("doctor").returncode == 0
    github.vanished.add("octo/gone")
    bot.configure(
        repositories=[REPO, "octo/gone"],
        routing={"authorizedUsers": [], "autoExecuteLabel": "nope"},
        agent={"command": ["absent"]},
    )
    (bot.workdir / "machines").mkdir()
    (bot.workdir / "machines/x.yaml").write_text("machin: x")
    failed = {each["subject"]: each["fix"] for each in answer(bot, "doctor") if each["verdict"] == "failed"}
    assert set(failed) == {"allowlist", "label", "repository", "agent", "machines"} and all(failed.values())
    bot.configure(agent={"command": ["sh", "missing.sh"]})
    github.fail("check-runs", 403)
    assert "cannot read check runs" in bot.cli("doctor").stdout
    github.token = "another"
    result = bot.cli("doctor")
    assert "missing.sh is not beside" in result.stdout
    assert result.returncode == 1 and "refused the token" in result.stdout


def test_why_names_the_rule_its_line_the_facts_and_what_to_do(github, bot, issue):
    bot.once()
    early, stranger = github.comment(issue, "maintainer", "early"), github.comment(issue, "stranger", "the-loop start")
    assert "has not seen that comment" in bot.cli("why", github._html(early)).stdout
    bot.once()
    last = answer(bot, "why", github._html(stranger))["decisions"][-1]
    assert last["facts"][-1] == "not authorized" and last["rule"].startswith("machines/comment.yaml:")
    assert (
        "name: outsider"
        in (MACHINES / "comment.yaml").read_text().splitlines()[int(last["rule"].partition(":")[2]) - 1]
    )
    assert "The item is not started" in bot.cli("why", github._html(early)).stdout
    told = bot.cli("why", f"{REPO}#1").stdout
    assert "The label alone starts nothing" in told and "comments `the-loop start`" in told and "not running" in told


def test_why_answers_for_what_is_not_watched(github, bot):
    github.issue(REPO, "maintainer")
    github.issue(REPO, "maintainer", [LABEL])
    told = [bot.cli("why", ref).stdout for ref in ("1", "2", "3", "octo/other#1")]
    for text, expected in zip(
        told, ["does not carry the label", "not read it yet", "no such item", "not among the repositories"], strict=True
    ):
        assert expected in text
    assert bot.cli("why", "nonsense").returncode == 2 and not (bot.workdir / ".loop").exists()


def test_status_suits_a_health_check_and_titles_stay_text(github, bot, start):
    item = start(bot, github.issue(REPO, "maintainer", [LABEL], title="\x1b]0;x\x07[bold]hi\u202e"))
    assert bot.cli("status").returncode == 1
    bot.hold_agent()
    bot.start()
    github.comment(item, "maintainer", "waits")
    wait(lambda: answer(bot, "status")["items"][0]["turn"] == "running", "the turn")
    status = answer(bot, "status")
    assert status["healthy"] and status["pid"] == bot._daemon.pid and status["rateLimit"]["remaining"]
    assert {"session": "live", "queue": 1, "turns": 1}.items() <= status["items"][0].items()
    coloured, plain = on_a_terminal(bot, "status"), on_a_terminal(bot, "status", NO_COLOR="1")
    assert "\x1b[32m" in coloured and "\x1b" not in plain and "\\x1b]0;x\\x07[bold]hi\\u202e" in plain
    assert str(bot._daemon.pid) in bot.once().output
    github.vanished.add(REPO)
    wait(lambda: bot.cli("status").returncode == 1, "the failure to show")


def test_events_filter_and_follow_and_an_idle_daemon_prints_nothing(github, make_bot, issue, start):
    bot = make_bot(interval=0.1)
    other = start(bot, github.issue(REPO, "maintainer", [LABEL]))
    github.comment(issue, "maintainer", "the-loop resume")
    bot.once()
    bot.once()

    def names(*filters):
        return [json.loads(line)["event"] for line in bot.cli("events", "--json", *filters).stdout.splitlines()]

    assert names("--level", "warning") == names("--item", "1", "--name", "control.*") == ["control.rejected"]
    assert names("--until", "1h") == [] and names("--since", "1h") == names()
    assert bot.cli("events", "--name", "session.spawn").returncode == 2
    bot.start()
    wait(lambda: len(bot.named("poll.cycle")) > 6, "idle cycles")
    assert len(bot.log().splitlines()) == 1
    argv = [bot.executable, "events", "--follow", "--name", "session.*"]
    with subprocess.Popen(argv, cwd=bot.workdir, stdout=subprocess.PIPE, text=True) as following:
        assert "session.spawned" in following.stdout.readline()
        github.comment(other, "maintainer", "the-loop pause")
        assert "session.paused" in following.stdout.readline()
        following.terminate()
    wait(lambda: "session live → paused" in bot.log(), "the decision's line")


@pytest.mark.parametrize("daemon", [False, True])
def test_terminal_commands_work_with_or_without_a_daemon(github, bot, issue, daemon):
    if daemon:
        bot.start()
        wait(lambda: "Watching" in bot.log(), "the daemon")
    assert bot.cli("start", github._html(issue)).returncode == 0
    wait(lambda: bot.spawns(issue), "the session")
    assert [bot.cli(name, "1").returncode for name in ("resume", "pause", "resume", "cleanup")] == [1, 0, 0, 0]
    wait(lambda: len(github.posted(issue)) == 4, "the notes")
    assert all(MARKER in note.body for note in github.posted(issue)) and bot.record(issue)["control"]["source"] == "cli"
    wait(lambda: not (bot.workdir / ".loop/workspaces/octo/repo/1").exists(), "the release")
    assert "not watched" in bot.cli("start", str(github.issue(REPO, "maintainer").number)).stderr


def test_export_then_import_loses_nothing_and_replays_nothing(github, make_bot, issue, start, tmp_path):
    old, new = make_bot(max_retries=2), make_bot()
    start(old, issue)
    old.break_agent()
    for text, cycles in (("lost", 2), ("pending", 1)):
        github.comment(issue, "maintainer", text)
        for _ in range(cycles):
            old.once()
    record = old.record(issue)
    assert record["poll"]["gaveUp"] and record["poll"]["commentAttempts"]
    assert (
        old.cli("export", str(tmp_path / "out")).returncode == new.cli("import", str(tmp_path / "out")).returncode == 0
    )
    assert new.record(issue) == record == json.loads((tmp_path / "out/github-octo-repo-1.json").read_text())
    new.once()
    owed = {*record["poll"]["gaveUp"]["comments"], *record["poll"]["undelivered"]}
    assert new.prompts(issue) == [] and set(new.record(issue)["poll"]["gaveUp"]["comments"]) == owed
    new.cli("retry")
    assert [new.heard(issue).count(f"\n{text}\n") for text in ("lost", "pending")] == [1, 1]


def test_import_reads_the_loops_folder_and_refuses_a_bad_one_whole(github, bot, issue, tmp_path):
    seen = github.comment(issue, "maintainer", "the-loop start")
    (folder := tmp_path / "portable").mkdir()
    control = {
        "command": "start",
        "source": "comment",
        "actor": "maintainer",
        "requestedAt": "2026-01-01T00:00:00Z",
        "note": "",
    }
    record = {
        "ref": f"github:{github.url[7:]}/octo/repo#1",
        "control": control,
        "poll": {"seenComments": [seen.node_id], "spawn": {}},
    }
    (folder / "index.json").write_text('{"workItems": []}')
    (folder / "a.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(record).encode())
    (folder / "b.json").write_text(json.dumps(record | {"ref": "github:elsewhere.example/octo/repo#2"}))
    (folder / "c.json").write_text("{\n,")
    result = bot.cli("import", str(tmp_path))
    assert result.returncode == 2 and "b.json:1" in result.stderr and "c.json:2" in result.stderr
    assert bot.cli("show", "1").returncode == 1
    for name in ("b.json", "c.json"):
        (folder / name).unlink()
    assert bot.cli("import", str(folder)).returncode == 0
    github.comment(issue, "maintainer", "after the switch")
    bot.once()
    assert bot.heard(issue).count("after the switch") == 1 and not bot.named("control.command")


def test_completion_knows_commands_and_items(bot, issue):
    bot.once()
    assert "_LOOP_COMPLETE=bash_complete" in bot.cli("completion", "bash").stdout
    for words, expected in (("loop do", "plain,docs\nplain,doctor\n"), ("loop why oc", "plain,octo/repo#1\n")):
        bot.env |= {"_LOOP_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert bot.cli().stdout == expected


def test_why_names_the_turns_that_hold_the_slots(github, bot):
    bot.configure(routing={"maxConcurrentDispatches": 1})
    bot.hold_agent()
    bot.start()
    for number in (1, 2, 3):
        github.comment(github.issue(REPO, "maintainer", [LABEL]), "maintainer", "the-loop start")
        wait(
            lambda number=number: (
                sum(each["turn"] in ("running", "preparing") for each in answer(bot, "status")["items"]) == number
            ),
            "the start",
        )
    assert "for a slot (the limit is 1), behind octo/repo#1, octo/repo#2." in bot.cli("why", "3").stdout
