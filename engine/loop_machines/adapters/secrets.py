"""Keeps secrets out of child processes, logs and replies."""

import os
import re
from collections.abc import Iterable

from loop_machines.lifecycle.config import Config

_BASIC = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TERM|TZ|TMPDIR|XDG_(CONFIG|CACHE|DATA)_HOME"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(?i:(https?|no|all)_proxy)"
)
_SECRET_NAME = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$", re.I)
_SHAPES = r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|sk-(?:ant|proj)-[\w-]{20,})"
SHORTEST, _UNMISTAKABLE = 8, 16
REMOVED = "[secret removed]"


class Secrets:
    def __init__(self, *own: str) -> None:
        """`own` are loop's: the token and the webhook secret. Variables with secret names are known too."""
        self.own: set[str] = set()
        self.add(*own)

    @classmethod
    def in_environment(cls, config: Config) -> "Secrets":
        """For a command that needs no token, and so looks for none elsewhere."""
        names = (config.site.token_env, config.webhook.secret_env, config.workers.api_key_env)
        return cls(*(os.environ.get(name, "") for name in names))

    def add(self, *own: str) -> None:
        """A renewed token joins the old one."""
        self.own = self.own | {secret for secret in own if secret}
        named = {value for name, value in os.environ.items() if _SECRET_NAME.search(name) and value[:1] != "/"}
        self.known = sorted((value for value in self.own | named if len(value) >= SHORTEST), key=len, reverse=True)
        self.pattern = re.compile("|".join([*map(re.escape, self.known), _SHAPES]))

    def redact(self, text: str) -> str:
        return self.pattern.sub(REMOVED, text)

    def are_in(self, chunks: Iterable[bytes]) -> bool:
        """A short password such as "postgres" is also an ordinary word, so it does not count."""
        sought = [os.fsencode(secret) for secret in self.known if secret in self.own or len(secret) >= _UNMISTAKABLE]
        overlap = max(map(len, sought), default=1)
        window = b""
        for chunk in chunks:
            window = window[-overlap:] + chunk
            if any(secret in window for secret in sought):
                return True
        return False

    def environment(self, named: Iterable[str] = (), prefixes: tuple[str, ...] = ()) -> dict[str, str]:
        """An allow-list. One of loop's own secrets passes only by name."""
        return {
            name: value
            for name, value in os.environ.items()
            if name in named or ((_BASIC.fullmatch(name) or name.startswith(prefixes)) and value not in self.own)
        }
