"""Edits to the machines and the config, going live."""

import json
import subprocess
import sys

import pytest

from loop_machines.daemon.activation import proven_rulebooks
from loop_machines.lifecycle.rules import TOP
from loop_machines.rulebook.bundled import MACHINES
from loop_machines.rulebook.sources import read_sources
from tests.support.driver import wait
from tests.support.editing import edit

pytestmark = pytest.mark.slow


def test_each_content_is_proved_once_and_the_bundled_one_never(rehearsal, tmp_path):
    proved = []
    for wording in ("commented at", "said at", "wrote at", "said at"):
        (tmp_path / "prompts.yaml").write_text((MACHINES / "prompts.yaml").read_text().replace("commented at", wording))
        proven_rulebooks(rehearsal.ledger, {TOP: read_sources(tmp_path)}, proved.append)
    for use in (["plan-first"], ["plan-first", "status-label"]):
        proven_rulebooks(rehearsal.ledger, {TOP: read_sources(None, use)}, proved.append)
    assert len(proved) == 3 and "policies/status-label.yaml" in proved[-1]


def test_a_run_after_a_check_does_not_import_the_solver(bot):
    def imports():
        argv = [sys.executable, "-X", "importtime", "-m", "loop_machines", "run", "--once"]
        return subprocess.run(argv, cwd=bot.workdir, env=bot.env, capture_output=True, text=True).stderr

    assert "oxidd" not in imports()
    edit(bot.workdir, "prompts.yaml", "commented at", "remarked at")
    assert bot.cli("check").returncode == 0 and "oxidd" not in imports()
    edit(bot.workdir, "comment.yaml", "[not authorized]", "[not authorized, byItemAuthor]")
    assert "oxidd" in imports() and "oxidd" not in imports()


def test_a_bad_edit_is_refused_each_time_before_anything_runs(bot, github):
    edit(bot.workdir, "comment.yaml", "[not authorized]", "[not authorized, byItemAuthor]")
    first, second = bot.once(), bot.once()
    assert (first.returncode, second.returncode, github.requests) == (2, 2, [])
    assert "broken promise" in first.output and first.output.endswith(second.output)


def test_a_running_daemon_takes_a_good_edit_and_outlives_a_bad_one(github, bot, issue, start):
    start(bot, issue)
    bot.start()
    wait(lambda: "Watching" in bot.log(), "the daemon")
    edit(bot.workdir, "prompts.yaml", "commented at", "remarked at")
    github.comment(issue, "maintainer", "during the check")
    wait(lambda: bot.named("machine.proving"), "the proof")
    assert "the former rules go on" in bot.cli("status").stdout and "still proving" in bot.cli("policies").stderr
    wait(lambda: bot.named("machine.loaded"), "the edit", 90)
    assert "commented at" in bot.prompts(issue)[1]

    edit(bot.workdir, "comment.yaml", "[not authorized]", "[not authorized, byItemAuthor]")
    wait(lambda: bot.named("machine.refused"), "the refusal", 90)
    assert "broken promise" in bot.log() and "broken promise" in bot.cli("status").stdout
    github.comment(issue, "stranger", "from a stranger")
    github.comment(issue, "maintainer", "after the edits")
    wait(lambda: "after the edits" in bot.heard(issue), "a delivery")
    assert "remarked at" in bot.prompts(issue)[-1] and "from a stranger" not in bot.heard(issue)

    (bot.workdir / "machines/comment.yaml").unlink()
    bot.configure(routing={"authorizedUsers": ["newcomer"]})
    wait(lambda: len(bot.named("machine.loaded")) == 2, "the config")
    github.comment(issue, "newcomer", "from a newcomer")
    wait(lambda: "from a newcomer" in bot.heard(issue), "the newcomer's comment")


def test_a_typo_in_the_config_leaves_the_daemon_visible_and_stoppable(bot, issue, start):
    start(bot, issue)
    bot.start()
    wait(lambda: "Watching" in bot.log(), "the daemon")
    bot.configure(polling={"intervalSecs": 1})
    status = bot.cli("status")
    assert "running, as pid" in status.stdout and "intervalSeconds" in status.stderr
    assert bot.cli("stop", "1").returncode == 0 and bot.cli("doctor").returncode == 2
    bot.stop()
    assert bot.cli("status").returncode == 2


def test_a_renamed_state_is_refused_with_a_count_until_its_records_have_a_place(github, bot, issue, start):
    start(bot, issue)
    bot.configure(polling={"maxRetries": 1})
    bot.break_agent()
    lost = github.comment(issue, "maintainer", "lost")
    bot.once()
    bot.mend_agent()
    story = bot.cli("why", github._html(lost), "--json").stdout
    renamed = bot.workdir / "machines/comment.yaml"
    renamed.parent.mkdir()
    renamed.write_text("\n\n" + (MACHINES / "comment.yaml").read_text().replace("gaveUp", "abandoned"))
    run = bot.once()
    assert run.returncode == 2 and "1 stored record is in comment.gaveUp" in run.output
    edit(bot.workdir, "comment.yaml", "per: comment\n", "per: comment\nmoved: {gaveUp: pending}\n")
    assert "would be re-armed" in bot.cli("check").stderr
    edit(bot.workdir, "comment.yaml", "gaveUp: pending", "gaveUp: abandoned")
    assert bot.once().returncode == 0
    assert bot.record(issue)["poll"]["gaveUp"]["comments"] == [lost.node_id] and "lost" not in bot.heard(issue)
    retold = json.loads(bot.cli("why", github._html(lost), "--json").stdout)
    assert retold["decisions"] == json.loads(story)["decisions"] and retold["comment"]["state"] == "abandoned"


def test_deleting_a_rule_changes_the_docs(bot):
    assert bot.cli("docs").returncode == bot.cli("docs", "--check").returncode == 0
    edit(bot.workdir, "turn.yaml", "[reply, publish, ", "[reply, ")
    stale = bot.cli("docs", "--check")
    assert stale.returncode == 1 and "state.md is stale" in stale.stderr


def test_a_local_command_runs_with_the_item_and_without_the_token(github, bot, issue, start):
    edit(
        bot.workdir,
        "session.yaml",
        "{emit: session.spawned}, announce]",
        "{emit: session.spawned}, announce, {run: [sh, -c, env > seen]}, {addLabel: a/b c}]",
    )
    start(bot, issue)
    seen = (bot.workdir / "seen").read_text()
    assert "LOOP_WORK_ITEM=github:octo/repo#1" in seen and github.token not in seen and "a/b c" in issue.labels
