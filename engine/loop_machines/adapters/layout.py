"""Where one checkout's files lie under the state root."""

from pathlib import Path
from typing import NamedTuple


class Layout(NamedTuple):
    root: Path
    home: str  # OWNER/REPO/N, as it was when the item was first worked on

    @property
    def workspace(self) -> Path:
        return self.root / "workspaces" / self.home

    @property
    def git_dir(self) -> Path:
        """The workspace's refs, config and new objects. An agent can write to it."""
        return self.root / "repositories" / f"{self.home}.git"

    @property
    def worktree_dir(self) -> Path:
        """HEAD and the index."""
        return self.git_dir / "worktrees" / self.workspace.name

    @property
    def fetched_into(self) -> list[Path]:
        """The folders that `git fetch origin` writes. Nothing in them can make git run a program."""
        folders = ("refs/remotes", "refs/tags", "logs/refs/remotes")
        return [*(self.git_dir / name for name in folders), self.fetch_head.parent]

    @property
    def fetch_head(self) -> Path:
        """Where FETCH_HEAD leads, since Codex can be given a folder to write, but no single file."""
        return self.git_dir / "fetched/FETCH_HEAD"

    @property
    def cache(self) -> Path:
        """For the agent's builds. It goes with the workspace."""
        return self.root / "caches" / self.home

    @property
    def mirror(self) -> Path:
        """What the remote and its submodules hold, and nothing else, so an agent may read it."""
        return self.root / "mirrors" / f"{Path(self.home).parent}.git"

    @property
    def clone(self) -> Path:
        """The saved work of all the repository's items. Only loop reads or writes it."""
        return self.root / "clones" / f"{Path(self.home).parent}.git"
