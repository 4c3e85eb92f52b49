"""Running as a GitHub App, and what `init` and `doctor` say of whose token it is."""

import json
import shutil

import pytest

from loop_machines.adapters.accounts import Accounts, Keyring
from loop_machines.adapters.agents.places import hidden_paths
from loop_machines.adapters.clock import VirtualClock
from loop_machines.adapters.sqlite import Ledger
from loop_machines.adapters.sqlite.database import Database
from loop_machines.lifecycle.failures import Unavailable
from loop_machines.rulebook.config_file import load_config
from tests.support.app import install_app
from tests.support.coder import BRANCH, START, said
from tests.support.driver import LABEL, REPO
from tests.support.remote import git


def as_app(github, bot, owners=("octo",)):
    del bot.env["GITHUB_TOKEN"]
    bot.configure(github={"app": install_app(github, bot.workdir, owners)})


def findings(bot):
    return [
        (each["subject"], each["verdict"], each["detail"]) for each in json.loads(bot.cli("doctor", "--json").stdout)
    ]


def test_an_app_works_and_commits_as_its_bot_with_a_token_that_outlasts_a_run(github, remote, coder, issue):
    as_app(github, coder)
    coder.work(issue, "echo one > a.txt", START)
    [token] = github.grants
    coder.work(issue, f"echo {token}")
    assert git(remote.bare, "log", "-1", "--format=%an", BRANCH) == "helper[bot]"
    assert said(github, issue) == ["[secret removed]"] and list(github.grants) == [token]
    [stored] = (coder.root / "tokens").iterdir()
    assert stored.stat().st_mode & 0o077 == 0
    assert coder.workdir / "app.pem" in hidden_paths(load_config(coder.workdir / "loop.yaml"))


def test_each_installation_has_its_own_token_and_one_that_is_missing_holds_up_no_other(github, make_bot):
    repos = [REPO, "other/repo", "absent/repo"]
    bot, issues = make_bot(repos=repos), [github.issue(repo, "maintainer", [LABEL]) for repo in repos]
    as_app(github, bot, ["octo", "other"])
    for issue in issues:
        github.comment(issue, "maintainer", START)
    assert "install the app" in bot.once().output
    assert sorted(grant.owner for grant in github.grants.values()) == ["octo", "other"]
    assert [event["work_item"] for event in bot.named("session.spawned")].count(f"github:{repos[2]}#1") == 0
    assert len(bot.named("session.spawned")) == 2


def test_a_token_is_renewed_before_it_expires_and_after_it_is_revoked(github, bot):
    as_app(github, bot)
    github.clock = clock = VirtualClock(github.clock.now())
    config = load_config(bot.workdir / "loop.yaml")
    client = Accounts(config, Keyring(config, clock), Ledger(Database.in_memory()), clock, {}).of(REPO).client
    for _ in range(18):
        client.get(f"/repos/{REPO}")
        clock.sleep(601)
    assert len(github.grants) == 4 and 401 not in [request.status for request in github.requests]
    client.get(f"/repos/{REPO}")
    github.grants.clear()
    with pytest.raises(Unavailable):
        client.get(f"/repos/{REPO}")
    assert client.get(f"/repos/{REPO}").data["full_name"] == REPO


@pytest.mark.parametrize(
    ("key", "message"), [(None, "cannot read"), ("text", "not a private key"), ("cut", "not a whole")]
)
def test_a_bad_key_is_named(github, bot, key, message):
    as_app(github, bot)
    path = bot.workdir / "app.pem"
    written = {"text": "words", "cut": path.read_text()[:200]}.get(key)
    path.write_text(written) if written else path.unlink()
    assert message in bot.once().output and message in bot.cli("doctor").stdout


def test_doctor_names_what_an_app_may_not_do(github, coder):
    as_app(github, coder)
    github.app_permissions["contents"] = "read"
    found = findings(coder)
    assert ("app", "failed", "helper[bot] cannot write contents at octo") in found
    assert ("permission", "warning", "without actions, a failed job comes without its log") in found
    assert "approval" not in [subject for subject, _, _ in found]


def test_doctor_explains_a_personal_token_a_lone_bot_and_an_agent_without_cost(coder):
    coder.configure(agent={"dollarsPerDay": 5}, workspace={"verify": "true"})
    sandbox = "ok" if shutil.which("bwrap") else "failed"
    verdicts = {subject: verdict for subject, verdict, _ in findings(coder)}
    assert [verdicts[subject] for subject in ("approval", "cost", "verify")] == ["warning", "warning", sandbox]
    coder.configure(routing={"authorizedUsers": ["helper[bot]"]})
    assert ("allowlist", "failed") in [finding[:2] for finding in findings(coder)]


def test_init_never_leaves_only_a_bot_authorized(github, bot):
    config = bot.workdir / "loop.yaml"
    config.unlink()
    init = ["init", "--repo", REPO, "--api-url", github.url, "--yes"]
    assert "maintainer cannot approve" in bot.cli(*init).stdout
    config.unlink()
    github.login = "ci-bot"
    for more in ([], ["--user", "ci-bot"]):
        assert "--user" in bot.cli(*init, *more).stderr and not config.exists()
    install_app(github, bot.workdir)
    assert bot.cli(*init, "--app-id", "42", "--app-key", "app.pem", "--user", "maintainer").returncode == 0
    assert bot.once().returncode == 0


@pytest.mark.parametrize("own", [{"agent": {"dollarsPerDay": 1}}, {"agents": {"a": {"dollarsPerDay": 1}}}])
def test_a_daily_budget_for_one_repository_is_refused(bot, own):
    bot.configure(repositories=[{"name": REPO} | own])
    assert "for all items and agents together" in bot.once().output


def test_doctor_fails_without_a_signing_key_and_warns_of_an_app_key_that_git_sees(github, coder):
    as_app(github, coder)
    git(coder.workdir, "init", "-q")
    coder.git_config("[gpg]\nformat = ssh\n")
    coder.configure(workspace={"sign": True})
    found = [finding[:2] for finding in findings(coder)]
    assert ("signing", "failed") in found and ("app", "warning") in found
