"""A repository that an agent can write to. loop runs git in it only after replacing all that could run a program."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces import lfs
from loop_machines.adapters.workspaces.files import overwrite, remove
from loop_machines.adapters.workspaces.git import Git, Setting

_LOCAL_ONLY = {"protocol.allow": "never", "protocol.file.allow": "always", "credential.helper": ""}
_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"
_NO_PUSHING = "loop-publishes-your-work://"


@dataclass(frozen=True)
class Checkout:
    secrets: Secrets
    tree: Path
    common: Path  # refs, config and objects
    admin: Path  # HEAD and the index; the same folder, but for a linked worktree
    mirror: Path

    @property
    def git(self) -> Git:
        return Git(self.secrets, self.admin, self.tree, _LOCAL_ONLY)

    def reclaim(self, lenders: Sequence[Path] = ()) -> None:
        """Creates what is missing, too."""
        _remove_oddities(self.common)
        for folder in (self.common / "refs", self.admin, self.tree):
            if not folder.is_dir():
                remove(folder)
                folder.mkdir(parents=True)
        for path in (self.common / "commondir", self.common / "hooks", self.admin / "config.worktree"):
            remove(path)
        self.configure([])
        alternates = "".join(f"{lender}/objects\n" for lender in (self.mirror, *lenders))
        overwrite(self.common / "objects/info/alternates", alternates)
        overwrite(self.tree / ".git", f"gitdir: {self.admin}\n")
        if self.admin != self.common:
            overwrite(self.admin / "commondir", "../..\n")
            overwrite(self.admin / "gitdir", f"{self.tree}/.git\n")
        for head in (self.common / "HEAD", self.admin / "HEAD"):
            if not head.is_file():
                overwrite(head, "ref: refs/heads/unborn\n")

    def own_settings(self) -> list[Setting]:
        return [
            Setting("core.repositoryformatversion", "0"),
            Setting("core.bare", "false" if self.admin == self.common else "true"),
            Setting("core.filemode", "true"),
            Setting("gc.auto", "0"),
            Setting("remote.origin.url", str(self.mirror)),
            Setting("remote.origin.pushurl", _NO_PUSHING),
            Setting("remote.origin.fetch", _BRANCHES),
            *lfs.settings(self.mirror),
        ]

    def configure(self, more: Iterable[Setting]) -> None:
        overwrite(self.common / "config", "".join(map(_config_text, [*self.own_settings(), *more])))

    def fetch(self) -> None:
        is_first = not (self.common / "packed-refs").exists()
        self.git(
            "fetch", "--quiet", "--prune", "--no-write-fetch-head", "origin", _BRANCHES, "+refs/tags/*:refs/tags/*"
        )
        if is_first:
            self.git("pack-refs", "--all")

    def bring_lfs(self, commit: str) -> None:
        if lfs.is_installed() and (self.mirror / "lfs/objects").exists():
            lfs.copy(lfs.needed_by(self.git, commit), self.mirror, self.common)

    def show(self, commit: str) -> None:
        """Makes the index and the tracked files those of `commit`, whatever they were."""
        self.bring_lfs(commit)
        self.git("read-tree", "--reset", "-u", commit)


def _remove_oddities(folder: Path) -> None:
    """Links, pipes, and the lock files of a git that was killed."""
    if not folder.is_dir() or folder.is_symlink():
        remove(folder)
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            mode = os.lstat(f"{parent}/{name}").st_mode
            if not (stat.S_ISDIR(mode) or (stat.S_ISREG(mode) and not name.endswith(".lock"))):
                os.unlink(f"{parent}/{name}")


def _config_text(setting: Setting) -> str:
    section, _, rest = setting.key.partition(".")
    subsection, _, name = rest.rpartition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {_quoted(setting.value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
