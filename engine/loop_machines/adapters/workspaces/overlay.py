"""What the set-up command changed in tracked files, such as a lock file. The agent has it, and it is not published."""

from dataclasses import replace
from pathlib import Path

from loop_machines.adapters.workspaces.files import overwrite
from loop_machines.adapters.workspaces.git import Git

_CHANGES = ("diff-files", "-0", "--diff-filter=u", "--ignore-submodules=all")
_APPLY = ("apply", "--whitespace=nowarn", "--no-ignore-whitespace")
_LAID, _LIFTED = ".laid", ".lifted"


class Overlay:
    """One patch for each file, so that the agent's edit of one keeps no other in. A patch's name says where it is."""

    def __init__(self, git: Git, folder: Path) -> None:
        self.git, self.folder = git, folder

    def note(self) -> None:
        """Just after the set-up command."""
        git = self.git
        git.attempt("update-index", "-q", "--refresh")
        for number, path in enumerate(git.fields(*_CHANGES, "--name-only", "-z")):
            patch = git.attempt(*_CHANGES, "--patch", "--binary", "--", f":(literal){path}").output
            overwrite(self.folder / f"{number}{_LAID}", patch)

    def lift(self) -> None:
        """Where the agent has changed the same lines, the file is its work and stays as it is."""
        laid = list(self.folder.glob(f"*{_LAID}"))
        published = self._published(laid) if laid else set()
        for patch in laid:
            if patch not in published:
                self.git.attempt(*_APPLY, "--reverse", patch)
            patch.rename(patch.with_suffix(_LIFTED))

    def _published(self, patches: list[Path]) -> set[Path]:
        """Those whose change has since come from the remote, as when the agent merged the base."""
        own = self.git.attempt("rev-list", "--boundary", "HEAD", "--not", "--remotes").output.split()
        theirs = [commit.removeprefix("-") for commit in own if commit.startswith("-")] or ["HEAD"]
        apart, found = replace(self.git, variables={"GIT_INDEX_FILE": str(self.folder / "index")}), set()
        for commit in theirs:
            apart.attempt("read-tree", commit)
            found |= {each for each in patches if not apart.attempt(*_APPLY, "--cached", "--check", "-R", each).code}
        return found

    def lay(self) -> None:
        """A patch that no longer fits stays lifted, or the next lift would undo a commit that made the same change."""
        for patch in list(self.folder.glob(f"*{_LIFTED}")):
            if not self.git.attempt(*_APPLY, "--check", patch).code:
                self.git.attempt(*_APPLY, patch.rename(patch.with_suffix(_LAID)))
