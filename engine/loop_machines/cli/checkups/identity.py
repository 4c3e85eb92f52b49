"""What `loop init` and `loop doctor` say of whose token it is."""

import re
from collections.abc import Iterable

from loop_machines.lifecycle.config import Config

OWN_PULLS = "pull requests that loop opens are then {login}'s own, so {login} cannot approve them"


def own_pulls_fix(config: Config) -> str:
    if config.forge == "gitea":
        return "if reviews are required, use a bot account's token; see docs/gitea.md"
    return "if reviews are required, run as a GitHub App or with a bot account's token; see docs/webhooks.md"


def is_bot(login: str) -> bool:
    """An app's, or an account that is named as one."""
    return bool(re.search(r"(\[bot\]|[-_]bot)$", login, re.I))


def has_person(logins: Iterable[str]) -> bool:
    return not all(map(is_bot, logins))
