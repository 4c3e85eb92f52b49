"""Which repository a clone or a remote stands for."""

import re
import shutil
import subprocess

from loop_machines.cli.checkups.findings import output_of

_SSH_HOST = r"(?:[\w.-]+@)?(?P<host>\w[\w.-]*)"
_SSH_URL = re.compile(rf"(?:git\+)?ssh://{_SSH_HOST}(?::\d+)?/(?P<path>.+)")
_SCP_LIKE = re.compile(rf"{_SSH_HOST}:(?!//)/?(?P<path>.+)")


def origin_url() -> str:
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", "config", "remote.origin.url"], capture_output=True, text=True).stdout.strip()


def without_alias(remote: str) -> str:
    """An SSH remote, with the host that ssh would connect to."""
    found = _SSH_URL.fullmatch(remote) or _SCP_LIKE.fullmatch(remote)
    if not found:
        return remote
    host = found["host"]
    if host.lower() != "github.com":  # whatever route ssh takes to it
        resolved = re.search(r"^hostname (\S+)$", output_of(["ssh", "-G", host]) or "", re.M)
        host = resolved[1] if resolved else host
    return f"git@{host}:{found['path']}"
