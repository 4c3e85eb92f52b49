import json
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.outside.model import Model

_CODEX = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_ACP = {
    "kind": "acp",
    "command": ["qwen", "--acp"],
    "env": ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL"],
}
_QWEN = {
    "security": {"auth": {"selectedType": "anthropic"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
    "model": {"generationConfig": {"maxRetries": 0}},
}


@pytest.fixture(scope="session")
def packages():
    folder = Path(__file__).parents[2] / ".tools/node_modules"
    assert folder.is_dir(), "run these with `make test-outside`"
    return folder


@pytest.fixture
def model():
    with Model() as server:
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(params=["claude", "codex"])
def kind(request):
    return request.param


@pytest.fixture
def agent_bot(make_bot, packages, model, remote, kind):
    """A bot whose agent is the real program."""
    made = make_bot(agent=_ACP if kind == "qwen" else {"kind": kind}, workspace={"kind": "worktree"}, interval=0.2)
    (made.workdir / "bin" / kind).symlink_to((packages / ".bin" / kind).resolve())
    (made.workdir / "bin/node").symlink_to(
        packages / "node24/bin/node" if kind == "qwen" else Path(shutil.which("node")).resolve()
    )
    if kind == "qwen":
        model.shell = "run_shell_command"
        (made.workdir / "home/.qwen").mkdir()
        (made.workdir / "home/.qwen/settings.json").write_text(json.dumps(_QWEN))
        made.env["ANTHROPIC_MODEL"] = "mock"
    (made.workdir / "home/.codex").mkdir()
    (made.workdir / "home/.codex/config.toml").write_text(_CODEX.format(url=model.url))
    made.env |= {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy-anthropic",
        "OPENAI_API_KEY": "dummy-openai",
    }
    made.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryDirectory() as short:  # Claude's sandbox puts sockets there, and their paths are limited
        made.env |= {"CLAUDE_CODE_MAX_RETRIES": "0", "TMPDIR": short}
        yield made


@pytest.fixture
def say(github, agent_bot, issue):
    def comment(text):
        github.comment(issue, "maintainer", text)
        return agent_bot.once(120)

    return comment
