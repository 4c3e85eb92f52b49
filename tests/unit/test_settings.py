"""The settings that choose a forge and confine an agent."""

from pathlib import Path

import pytest

from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.describing import closing_only
from loop_machines.lifecycle.items import Ref, parse_ref
from loop_machines.rulebook.config_file import make_config

ACP = {"kind": "acp", "command": "qwen --acp"}


def config(**sections):
    return make_config(Document("loop.yaml", {"repositories": ["octo/repo"], **sections}, {}), Path())


@pytest.mark.parametrize(
    "url", ["https://example.org/git", "https://example.org/git/", "https://example.org/git/api/v1"]
)
def test_a_giteas_address_may_have_a_path(url):
    made = config(gitea={"url": url}, repositories=["https://example.org/git/Octo/Repo.git"])
    assert (made.site.api_url, made.site.token_env) == ("https://example.org/git/api/v1", "GITEA_TOKEN")
    assert (made.repositories, made.host) == (["octo/repo"], "example.org")
    address = parse_ref("https://example.org/git/octo/repo/pulls/2/files#issuecomment-7", made.forge)
    assert (str(address.ref), address.comment) == ("gitea:octo/repo#2", "inline:7")


@pytest.mark.parametrize(
    ("sections", "told"),
    [
        ({"gitea": {"url": "https://example.org"}, "github": {"tokenEnv": "A"}}, "one config serves one forge"),
        ({"gitea": {"tokenEnv": "A"}}, "url"),
        ({"gitea": {"url": "example.org"}}, "https://git.example.org"),
        ({"gitea": {"url": "https://github.com"}}, "that is GitHub"),
        ({"gitea": {"url": "https://example.org"}, "repositories": "github.com/a/b"}, "gitea.url is for example.org"),
        ({"github": {"apiUrl": "https://example.org/api/v1/"}}, "set gitea.url to https://example.org$"),
        ({"agent": {"kind": "acp"}}, "agent.command must give"),
        ({"agent": ACP | {"model": "a"}}, "agent.args"),
        ({"agent": ACP | {"allowedHosts": ["example.org"]}}, "cannot filter by host"),
        ({"agent": {"sandbox": False}}, "always runs in its own sandbox"),
        *(({"agent": ACP | {"files": name}}, "not a path inside your home") for name in ("~", "~/", "/etc/a", "../a")),
    ],
)
def test_what_cannot_work_is_named(sections, told):
    with pytest.raises(Invalid, match=told):
        config(**sections)


def test_an_acp_agent_does_not_inherit_the_lack_of_a_sandbox():
    made = config(agent={"kind": "command", "command": "true", "sandbox": False}, agents={"other": ACP})
    assert (made.agent.is_sandboxed, made.with_agent("other").agent.is_sandboxed) == (False, True)


@pytest.mark.parametrize("text", ["closes !2", "Reopens #2", "fixes https://example.org/octo/repo/pulls/2"])
def test_none_of_giteas_keywords_acts_on_another_item(text):
    assert closing_only(Ref("gitea", "octo/repo", 1), text) == text.replace(
        " ", " pull request " if "!" in text else " issue "
    )
