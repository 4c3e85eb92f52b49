"""Running as a GitHub App: a token for each installation, which renews itself."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.forges.budget import Budget
from loop_machines.adapters.forges.client import Client, Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.token import FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS, BadToken
from loop_machines.adapters.github.shapes import GITHUB
from loop_machines.core.problems import Invalid
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Unavailable
from loop_machines.lifecycle.times import epoch
from loop_machines.ports.store import Store

_RENEW_BEFORE_SECONDS = 600
_BACKDATED_SECONDS, _SIGNED_FOR_SECONDS = 60, 480  # GitHub takes ten minutes at most
_NO_TOKEN = "loop's GitHub App could not get a token"


class AppKey:
    """The credentials of the app itself, which only ask for installations' tokens."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.id, self.clock = config.github.app.id, clock
        self.skew: Callable[[], float] = lambda: 0
        where, path = config.where("github.app.privateKeyFile"), Path(config.github.app.private_key_file)
        try:
            self.pem = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        except OSError as error:
            raise Invalid(f"{where}: cannot read {path}: {error.strerror}") from None
        if "PRIVATE KEY-----" not in self.pem:
            raise Invalid(f"{where}: {path} is not a private key; generate one in the app's settings")
        self.path = path

    def token(self) -> str:
        import jwt  # slow to import, and needed once an hour

        now = int(self.clock.now() + self.skew())
        claims = {"iss": self.id, "iat": now - _BACKDATED_SECONDS, "exp": now + _SIGNED_FOR_SECONDS}
        try:
            return jwt.encode(claims, self.pem, "RS256")
        except (jwt.PyJWTError, ValueError, TypeError):
            raise Unavailable(f"{self.path} is not a whole RSA private key without a password", _NO_TOKEN) from None

    def app_login(self) -> str:
        return ""

    def note_answer(self, token: str, is_refused: bool) -> None:
        """Each installation rests by itself."""


class Grant(msgspec.Struct, frozen=True):
    token: str = ""
    expires: float = 0  # on our clock
    login: str = ""
    permissions: dict[str, str] = {}


class Installation:
    """Its token is kept in the state root, since a new one makes the next read of every page count."""

    def __init__(
        self, config: Config, key: AppKey, repositories: list[str], ledger: Store, on_renewal: Callable[[str], None]
    ) -> None:
        self.repositories = repositories
        owner = repositories[0].partition("/")[0]
        self.clock, self.on_renewal = key.clock, on_renewal
        budget = Budget(GITHUB, config.github.requests_per_minute, ledger, key.clock, "of the app")
        self.client = Client(GITHUB, config.github.api_url, key, budget, key.clock)
        key.skew = lambda: budget.skew
        self.root, self.file = config.root, config.root / "tokens" / f"{config.host} {key.id} {owner}"
        self.lock = threading.Lock()
        self.wait = self.resting_until = 0.0
        self.trouble: Unavailable = BadToken(GITHUB.name)
        self.grant = Grant()
        with suppress(OSError, msgspec.DecodeError):
            self.grant = msgspec.json.decode(self.file.read_bytes(), type=Grant)
            on_renewal(self.grant.token)

    def token(self) -> str:
        with self.lock:
            is_due = self.clock.now() > self.grant.expires - _RENEW_BEFORE_SECONDS
            if is_due and self.clock.steady() >= self.resting_until:
                try:
                    self._renew()
                except Unavailable as trouble:
                    self._rest(trouble)
            if self.clock.now() >= self.grant.expires:
                raise Unavailable(str(self.trouble), self.trouble.cause)
            return self.grant.token

    def app_login(self) -> str:
        return self.grant.login

    def note_answer(self, token: str, is_refused: bool) -> None:
        with self.lock:
            if token == self.grant.token and is_refused:
                self.grant = msgspec.structs.replace(self.grant, expires=0)
                self._rest(BadToken(GITHUB.name))
            elif token == self.grant.token and self.clock.steady() >= self.resting_until:
                self.wait = 0

    def _rest(self, trouble: Unavailable) -> None:
        self.trouble = trouble
        self.resting_until = self.clock.steady() + self.wait
        self.wait = min(self.wait * 2 or FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)

    def _renew(self) -> None:
        try:
            installed = self._find()
            given = self.client.request("POST", f"/app/installations/{installed['id']}/access_tokens", {}).data
        except BadToken:
            raise Unavailable(
                "GitHub refused the app's key (401); check github.app, and the clock", _NO_TOKEN
            ) from None
        except Refused as refusal:
            raise Unavailable(f"{refusal}: install the app on that repository", _NO_TOKEN) from None
        expires = epoch(given["expires_at"]) - self.client.budget.skew
        self.on_renewal(given["token"])
        self.grant = Grant(given["token"], expires, f"{installed['app_slug']}[bot]", given.get("permissions", {}))
        if self.root.is_dir():
            self.file.parent.mkdir(mode=0o700, exist_ok=True)
            with open(os.open(self.file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                file.write(msgspec.json.encode(self.grant))

    def _find(self) -> Json:
        """Through any of the owner's repositories, so that one which lacks the app holds up no other."""
        *others, last = self.repositories
        for repo in others:
            with suppress(Refused):
                return dict(self.client.get(f"/repos/{repo}/installation").data)
        return dict(self.client.get(f"/repos/{last}/installation").data)
