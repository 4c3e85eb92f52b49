"""Runs git, with everything switched off that could make it run a program or reach a host unasked."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

from loop_machines.adapters.secrets import Secrets
from loop_machines.lifecycle.failures import Failure

TIMEOUT_SECONDS = 1800
CHUNK_BYTES = 1 << 20
_INERT = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",  # other repositories borrow these objects, so none may be dropped
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "false",
    "fetch.prune": "false",
    "color.ui": "false",
    "color.grep": "false",
    "core.safecrlf": "false",
    "fetch.pruneTags": "false",
    "push.recurseSubmodules": "no",
    "push.followTags": "false",
}
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_DEFAULT_REF_FORMAT": "files",  # loop writes a checkout's config itself, for this format
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
_FALLBACK_IDENTITY = {"user.name": "loop", "user.email": "loop@localhost"}


class Exit(NamedTuple):
    code: int
    output: str
    errors: str

    @property
    def complaint(self) -> str:
        return (self.errors or self.output).encode(errors="replace").decode().strip()[-500:]


@dataclass(frozen=True)
class Git:
    secrets: Secrets
    folder: Path
    tree: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    lock: IO[str] | None = None  # git inherits it, so that one which outlives a killed daemon still holds it
    cancelled: Callable[[], bool] = lambda: False

    def __call__(self, *args: str | Path, feed: str = "") -> str:
        done = self.attempt(*args, feed=feed)
        if done.code:
            raise Failure(f"git {args[0]} failed: {done.complaint}", f"`git {args[0]}` failed in its workspace")
        return done.output.rstrip("\n")

    def fields(self, *args: str | Path) -> list[str]:
        """The output of a command that was given `-z`."""
        return [each for each in self(*args).split("\0") if each]

    def attempt(self, *args: str | Path, feed: str = "") -> Exit:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        unsent: bytes | None = os.fsencode(feed)
        with self._start(args, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while time.monotonic() < deadline and not self.cancelled():
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(unsent, timeout=None if feed else 0.2)
                    return Exit(process.returncode, os.fsdecode(output), os.fsdecode(errors))
                unsent = None
            os.killpg(process.pid, signal.SIGTERM)
        return Exit(-signal.SIGTERM, "", "it timed out")

    @contextmanager
    def stream(self, *args: str | Path) -> Iterator[Iterator[bytes]]:
        """Output of any size, in pieces."""

        def chunks() -> Iterator[bytes]:
            assert process.stdout
            while chunk := process.stdout.read(CHUNK_BYTES):
                yield chunk
            if process.wait():
                raise Failure(f"git {args[0]} exited {process.returncode}", f"`git {args[0]}` failed")

        with self._start(args, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            yield chunks()

    def _start(self, args: tuple[str | Path, ...], stdin: int, stderr: int) -> subprocess.Popen[bytes]:
        argv: list[str | Path] = ["git", f"--git-dir={self.folder}"]
        if self.tree:
            argv.append(f"--work-tree={self.tree}")
        environment = self.secrets.environment(["GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL", "SSH_AUTH_SOCK", "GNUPGHOME"])
        try:
            return subprocess.Popen(
                [*argv, *args],
                cwd=self.tree or self.folder,
                env={**environment, **_VARIABLES, **_as_variables({**_INERT, **self.settings}), **self.variables},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=[self.lock.fileno()] if self.lock else [],
                start_new_session=True,  # with no terminal, ssh cannot ask a question
            )
        except OSError as error:
            raise Failure(f"cannot run git {args[0]}: {error.strerror}", "git could not be run") from None

    def create(self) -> None:
        """As a bare repository. Harmless to repeat."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self("init", "--quiet", "--bare", "--template=")

    def commit_of(self, ref: str) -> str:
        """Empty when there is none."""
        return self.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").output.strip()

    def tree_of(self, commit: str) -> str:
        return self("rev-parse", f"{commit}^{{tree}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        if not (commit and ancestor):
            return False
        return commit == ancestor or self.attempt("merge-base", "--is-ancestor", ancestor, commit).code == 0

    def merge_base(self, one: str, other: str) -> str:
        """Empty when they share no history."""
        return self.attempt("merge-base", one, other).output.strip()

    def identity(self) -> dict[str, str]:
        """The operator's, or else loop's."""
        return {key: self.attempt("config", key).output.strip() or name for key, name in _FALLBACK_IDENTITY.items()}

    def new_commit(self, files: str, message: str, *parents: str, dated_as: str = "", signs: bool = False) -> str:
        """With the date of the commit `dated_as`, and no signature, it is the same each time."""
        named = replace(self, settings={**self.settings, **self.identity()})
        if dated_as:
            date = self("show", "--no-patch", "--no-show-signature", "--format=%cI", dated_as)
            named = replace(named, variables={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})
        options = [*(f"-p{parent}" for parent in parents), *(["--gpg-sign"] if signs else [])]
        return named("commit-tree", *options, files, feed=f"{message}\n")

    def config_entries(self, *source: str | Path) -> list["Setting"]:
        """Those of `--file PATH` or `--blob NAME`; none if it is missing or malformed."""
        listing = self.attempt("config", *source, "--no-includes", "--null", "--list")
        entries = [entry.partition("\n") for entry in listing.output.split("\0") if entry and not listing.code]
        return [Setting(key, value if separator else "true") for key, separator, value in entries]


class Setting(NamedTuple):
    key: str
    value: str


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Unlike `-c`, this takes a key that holds `=`, as a URL may."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for at, (key, value) in enumerate(settings.items()):
        variables[f"GIT_CONFIG_KEY_{at}"] = key
        variables[f"GIT_CONFIG_VALUE_{at}"] = value
    return variables
