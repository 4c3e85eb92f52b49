"""Runs git, either on loop's own clone or on a repository that an agent could write to."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from engine.adapters.secrets import Secrets
from engine.lifecycle.things import Failure, Unavailable

_TIMEOUT_SECONDS = 1800
_INERT = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",  # items borrow the clone's objects, which it must therefore never drop
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "false",
    "push.followTags": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_HELPER = '!f() { echo username=x-access-token; echo "password=$LOOP_GIT_TOKEN"; }; f'


class Git:
    def __init__(self, secrets: Secrets, folder: Path, tree: Path | None = None) -> None:
        self.secrets, self.folder, self.tree = secrets, folder, tree

    def attempt(
        self, *args: str | Path, settings: dict[str, str] | None = None, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        options = [part for pair in (_INERT | (settings or {})).items() for part in ("-c", "=".join(pair))]
        places = [f"--git-dir={self.folder}", *([f"--work-tree={self.tree}"] if self.tree else [])]
        environment = self.secrets.environment(["GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL"]) | {
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        try:
            return subprocess.run(
                ["git", *options, *places, *args],
                cwd=self.tree or self.folder.parent,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(
                f"cannot run git {args[0]}: {getattr(error, 'strerror', 'it timed out')}", "git could not be run"
            ) from None

    def __call__(self, *args: str | Path, settings: dict[str, str] | None = None) -> str:
        done = self.attempt(*args, settings=settings)
        if done.returncode:
            raise Failure(f"git {args[0]} failed: {_complaint(done)}", f"`git {args[0]}` failed in its workspace")
        return done.stdout.rstrip("\n")

    def remote(self, verb: str, url: str, token: str, *args: str) -> None:
        """The only calls that have the token. A helper reads it from the environment, and gives it to one host."""
        host = "://".join(urlsplit(url)[:2])
        helper = {"credential.helper": ""} | ({f"credential.{host}.helper": _HELPER} if host.startswith("http") else {})
        options = ["--no-tags", "--prune"] if verb == "fetch" else []
        done = self.attempt(verb, "--quiet", *options, "--", url, *args, settings=helper, LOOP_GIT_TOKEN=token)
        if done.returncode:
            raise Unavailable(self.secrets.redact(f"git {verb} failed: {_complaint(done)}"), f"`git {verb}` failed")

    def commit_of(self, ref: str) -> str:
        """Empty when there is none."""
        return self.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").stdout.strip()

    def contains(self, commit: str, ancestor: str) -> bool:
        return bool(commit) and self.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def merge_trees(self, ours: str, theirs: str) -> str:
        """The merged tree, or nothing on a conflict."""
        done = self.attempt("merge-tree", "--write-tree", ours, theirs)
        return "" if done.returncode else done.stdout.strip()

    def new_commit(self, files: str, message: str, *parents: str) -> str:
        """By the operator, or else by loop."""
        fallback = {"user.name": "loop", "user.email": "loop@localhost"}
        identity = {key: self.attempt("config", key).stdout.strip() or value for key, value in fallback.items()}
        return self("commit-tree", files, *(f"-p{parent}" for parent in parents), "-m", message, settings=identity)


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    return (done.stderr or done.stdout).encode(errors="replace").decode().strip()[-500:]


def overwrite(path: Path, text: str | None) -> None:
    """Whatever is there goes, and a link is not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
