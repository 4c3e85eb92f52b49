"""Installed as a user would, away from the checkout, then through the README's steps."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from loop_machines import __version__
from tests.support.remote import git

pytestmark = pytest.mark.outside
CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_from_install_to_a_reply(github, bot, remote, issue, tmp_path, source):
    wanted = f"git+file://{CHECKOUT}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, CHECKOUT], check=True, capture_output=True)
        [wanted] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", wanted], check=True, capture_output=True)
    bot.executable, bot.workdir = tmp_path / "venv/bin/loop", remote.clone
    git(remote.clone, "remote", "set-url", "origin", f"{github.url}/octo/repo.git")
    github.comment(issue, "maintainer", "the-loop start")
    init = ["init", "--yes", "--api-url", github.url, "--command", "sh -c 'echo x > made; echo All done'"]
    for command in (["run", "--demo"], ["docs"], init, ["doctor"], ["run", "--once"]):
        result = bot.cli(*command)
        assert result.returncode == 0, result.stdout + result.stderr
    assert bot.cli("--version").stdout == f"loop {__version__}\n" and (remote.clone / "docs/cli/state.md").exists()
    assert github.posted(issue)[-1].body.endswith("All done") and "made" in remote.files("loop/issue-1")


def test_the_systemd_unit_is_valid_and_signals_only_the_daemon(tmp_path):
    """That a signal to the daemon alone leaves its turns running is in the end-to-end tests."""
    unit = (CHECKOUT / "docs/loop.service").read_text()
    (tmp_path / "loop.service").write_text(unit.replace("%h/.local/bin", str(Path(sys.executable).parent)))
    verified = subprocess.run(
        [shutil.which("systemd-analyze"), "verify", tmp_path / "loop.service"], capture_output=True, text=True
    )
    assert verified.returncode == 0 and "loop.service" not in verified.stderr, verified.stderr
    assert "\nKillMode=process\n" in unit
