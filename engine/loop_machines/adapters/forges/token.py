"""Finds the forge's token, and finds it again when the forge has refused it."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress

from loop_machines.adapters.clock import Clock
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Unavailable

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 5, 300
_LOOK_SECONDS = 5  # between two looks for a new token
_GH_SECONDS = 20


class BadToken(Unavailable):
    """Work waits until the operator supplies another."""

    def __init__(self, forge: str) -> None:
        cause = f"{forge} refused the token"
        super().__init__(f"{cause} (401): it is wrong, expired or revoked", cause)


class Token:
    """A forge may lock out an address that keeps sending a bad token, so a refused one rests for longer each time."""

    def __init__(self, forge: str, value: str, clock: Clock, renewals: Callable[[], list[str]] = list) -> None:
        self.forge, self.value, self.clock, self.renewals = forge, value, clock, renewals
        self.on_renewal: Callable[[str], None] = lambda value: None
        self.lock = threading.Lock()
        self.refused: set[str] = set()
        self.wait = self.resting_until = self.next_look = 0.0

    def token(self) -> str:
        with self.lock:
            now = self.clock.steady()
            if self.wait and now >= self.next_look:
                self.next_look = now + _LOOK_SECONDS
                self._renew()
            if now < self.resting_until:
                raise BadToken(self.forge)
            return self.value

    def app_login(self) -> str:
        return ""

    def note_answer(self, token: str, is_refused: bool) -> None:
        with self.lock:
            if token != self.value:
                return
            if not is_refused:
                self.wait = 0
            elif self.clock.steady() >= self.resting_until:  # requests that left together count once
                self.refused.add(token)
                self.wait = min(self.wait * 2 or FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
                self.resting_until = self.clock.steady() + self.wait

    def _renew(self) -> None:
        for value in self.renewals():
            if value not in self.refused and _is_well_formed(value):
                self.on_renewal(value)
                self.value, self.wait, self.resting_until = value, 0, 0
                return


def token_for(config: Config, clock: Clock) -> Token:
    forge, name = config.site.name, config.site.token_env
    value, public = os.environ.get(name, "").strip(), config.forge == "github" and config.host == "github.com"
    if not value and public:  # these are github.com's, and must never go to another host
        value = os.environ.get("GH_TOKEN", "").strip()
    is_from_gh = public and not value
    value = _from_gh() if is_from_gh else value
    if not value:
        raise Invalid(f"no {forge} token: set {name}" + ", or log in with `gh auth login`" * public)
    if not _is_well_formed(value):
        raise Invalid(f"the {forge} token holds a space or a character that no token has; check {name}")
    # Only the source that it came from: gh's login may be another account's, with more rights.
    return Token(forge, value, clock, lambda: [_from_gh()] if is_from_gh else _from_env_file(config))


def _is_well_formed(value: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", value))


def _from_env_file(config: Config) -> list[str]:
    """The file that the service unit reads. A process's own variables never change."""
    assignment = rf"""^\s*(?:export\s+)?{re.escape(config.site.token_env)}\s*=\s*["']?([^\s"']+)"""
    with suppress(OSError):
        text = (config.folder / "env").read_text(encoding="utf-8-sig", errors="replace")
        return re.findall(assignment, text, re.M)[-1:]
    return []


def _from_gh() -> str:
    if not shutil.which("gh"):
        return ""
    argv = ["gh", "auth", "token", "--hostname", "github.com"]
    with suppress(subprocess.SubprocessError):
        return subprocess.run(argv, capture_output=True, text=True, timeout=_GH_SECONDS, check=True).stdout.strip()
    return ""
