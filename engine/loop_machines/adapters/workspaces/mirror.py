"""A copy of one remote. Checkouts borrow its objects and have it as their `origin`, so they need no token."""

import hashlib
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from loop_machines.adapters.workspaces import lfs
from loop_machines.adapters.workspaces.files import overwrite, text_of
from loop_machines.adapters.workspaces.git import Git
from loop_machines.adapters.workspaces.locking import writing
from loop_machines.adapters.workspaces.remote import Remote

_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class Mirror:
    git: Git
    remote: Remote

    @property
    def folder(self) -> Path:
        return self.git.folder

    def refresh(self) -> None:
        """Items that ask together share one fetch, as long as it began after they asked."""
        asked = time.time_ns()
        stamp = self.folder / "loop.fetched"
        with writing(self.git) as git:
            began = time.time_ns()
            if asked < int(text_of(stamp) or 0) <= began:
                return
            self.remote.fetch(git, *_EVERYTHING)
            if not stamp.exists():
                git("pack-refs", "--all")
            overwrite(stamp, str(began))

    def current(self, branches: Collection[str]) -> dict[str, str]:
        """Their commits on the remote, empty for one that is gone. It fetches only if it lacks one."""
        listed = self.remote.run(
            self.git, "ls-remote", "--heads", "origin", *(f"refs/heads/{name}" for name in branches)
        )
        commits = {ref.removeprefix("refs/heads/"): commit for commit, ref in map(str.split, listed.splitlines())}
        found = {name: commits.get(name, "") for name in branches}
        if any(commit and commit != self.branch(name) for name, commit in found.items()):
            self.refresh()
        return found

    def fetch(self, source: str, ref: str) -> None:
        """What no branch holds: a fork's head, or a commit by its id."""
        with writing(self.git) as git:
            self.remote.fetch(git, f"+{source}:{ref}")

    def point_at(self, branch: str) -> None:
        """git-lfs reads `.lfsconfig` from HEAD, so only the default branch can name an LFS server."""
        if text_of(self.folder / "HEAD") != f"ref: refs/heads/{branch}\n":
            with writing(self.git) as git:
                git("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def branch(self, name: str) -> str:
        return self.git.commit_of(f"refs/heads/{name}")

    def digest(self) -> str:
        """The same for two mirrors that have the same branches and tags."""
        refs = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
        return hashlib.sha256(refs.encode(errors="replace")).hexdigest()

    def offers(self, commit: str) -> bool:
        """Whether anyone who clones the remote gets this commit."""
        return bool(self.git.attempt("for-each-ref", "--count=1", "--contains", commit).output)

    def fetch_lfs(self, commit: str) -> bool:
        """Once for each commit. False if it needs git-lfs, and that is not installed."""
        done = self.folder / "loop.lfs" / commit
        if done.exists():
            return True
        if lfs.is_used(self.git, commit):
            if not lfs.is_installed():
                return False
            with writing(self.git) as git:
                self.remote.run(git, "lfs", "fetch", "origin", commit)
        overwrite(done, "")
        return True


def submodule_folder(mirror: Path, url: str) -> Path:
    return mirror / "submodules" / hashlib.sha256(url.encode(errors="replace")).hexdigest()[:16]
