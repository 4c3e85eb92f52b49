"""Finds the GitHub token."""

import os
import shutil
import subprocess

from engine.core.problems import Invalid
from engine.lifecycle.config import Config


def find_token(config: Config) -> str:
    name = config["github.tokenEnv"]
    token, public = os.environ.get(name, "").strip(), config.host == "github.com"
    if not token and public:  # these are github.com's, and must never go to another host
        token = os.environ.get("GH_TOKEN", "").strip() or _from_gh()
    if not token:
        raise Invalid(f"no GitHub token: set {name}" + ", or log in with `gh auth login`" * public)
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise Invalid(f"the GitHub token holds a space or a character that no token has; check {name}")
    return token


def _from_gh() -> str:
    if not shutil.which("gh"):
        return ""
    asked = subprocess.run(["gh", "auth", "token", "--hostname", "github.com"], capture_output=True, text=True)
    return "" if asked.returncode else asked.stdout.strip()
