"""The only git calls that reach a host, or have the token."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from loop_machines.adapters.workspaces.git import Exit, Git
from loop_machines.lifecycle.comments import REFUSAL
from loop_machines.lifecycle.failures import Failure, Setback, Unavailable

_HELPER = '!f() { echo username=x-access-token; echo "password=$LOOP_GIT_TOKEN"; }; f'
_SILENCE = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "30"}
_SSH = re.compile(r"(git\+)?ssh://|[^/:]+:(?!//)")
_LONGEST_REASON = 1500

_PASSING = re.compile(
    r"internal server error|service unavailable|bad gateway|gateway time|too many requests|fatal error in commit_refs"
    r"|cannot lock ref .*(is at|File exists|reference already exists)"
    r"|(error:|HTTP) (5\d\d|429|408)\b|rate limit exceeded",
    re.I,
)
_REJECTED = re.compile(r"\[remote rejected\]|(error:|HTTP) (413|422)\b|size must be less than", re.I)
_FORBIDDEN = re.compile(
    r"(error:|HTTP) 40[34]\b|repository .*not found|does not appear to be a git repository|transport .* not allowed"
    r"|permission.* denied|host key verification|authorization error|over its data quota|exceeded its LFS budget",
    re.I,
)


class Remote(NamedTuple):
    url: str
    token: Callable[[], str] | None = None  # None for another host, where the operator's own git settings apply

    def fetch(self, git: Git, *refspecs: str) -> None:
        self.run(git, "fetch", "--quiet", "--no-tags", "--prune", "--no-write-fetch-head", "origin", *refspecs)

    def push(self, git: Git, commit: str, ref: str) -> None:
        self.run(git, "push", "--porcelain", "origin", f"{commit}:{ref}")

    def run(self, git: Git, *args: str) -> str:
        """A command that names the remote `origin`. Raises Unavailable when time may mend its failure."""
        settings = {"remote.origin.url": self.url, **_SILENCE}
        variables = {"GIT_PROTOCOL_FROM_USER": "0"} if not self.token else {}
        if self.token:
            settings |= {"credential.helper": "", "lfs.locksverify": "false"} | self._helper() | self._unrewritten(git)
            variables["LOOP_GIT_TOKEN"] = self.token()
        done = replace(git, settings={**git.settings, **settings}, variables=variables).attempt(*args)
        if done.code:
            raise _failure(args[0], done, git.secrets.redact)
        return done.output

    def _helper(self) -> dict[str, str]:
        """It reads the token from the environment, and gives it to one host."""
        address = urlsplit(self.url)
        if not address.scheme.startswith("http"):
            return {}
        return {f"credential.{address.scheme}://{address.netloc}.helper": _HELPER}

    def _unrewritten(self, git: Git) -> dict[str, str]:
        """The token is no use over SSH. Of all `insteadOf` rules the longest wins, so the URL maps to itself."""
        pins = {}
        for key, prefix in git.config_entries():
            section, _, rest = key.partition(".")
            replacement, _, rule = rest.rpartition(".")
            if section == "url" and self.url.startswith(prefix) and _SSH.match(replacement):
                pins[f"url.{self.url}.{rule}"] = self.url
        return pins


def _failure(verb: str, done: Exit, redact: Callable[[str], str]) -> Failure:
    said = redact(f"{done.errors}\n{done.output}".encode(errors="replace").decode())
    message = f"git {verb} failed: {redact(done.complaint)}"
    if _PASSING.search(said):
        return Unavailable(message, f"`git {verb}` could not reach the repository")
    if _REJECTED.search(said):
        return Setback(REFUSAL, "the repository refused the push", _reason(said))
    if _FORBIDDEN.search(said):
        return Failure(message, f"the repository does not allow `git {verb}` with the operator's token")
    return Unavailable(message, f"`git {verb}` could not reach the repository")


def _reason(said: str) -> str:
    """What the host said, without the lines that name a place on this machine."""
    lines = []
    for line in said.splitlines():
        rejection = _REJECTED.search(line)
        if line.startswith("remote:"):
            lines.append(line.removeprefix("remote:").strip())
        elif rejection:
            lines.append(line[rejection.start() :].strip())
    return "\n".join(filter(None, lines))[-_LONGEST_REASON:]
