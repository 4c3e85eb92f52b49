"""Whose name, sign-off and signature the published commits carry."""

from dataclasses import dataclass, replace

from loop_machines.adapters.workspaces.git import Git, Setting

_FIELDS = "--format=%T%x00%P%x00%an%x00%ae%x00%aI%x00%B"


@dataclass(frozen=True)
class Author:
    identity: str = ""  # as `Name <email>`; if empty, the operator's own
    signs_off: bool = False
    signs: bool = False

    def settings(self) -> list[Setting]:
        """For the agent's own git too."""
        name, _, email = self.identity.removesuffix(">").rpartition(" <")
        return [Setting("user.name", name), Setting("user.email", email)] if self.identity else []

    def commit(self, git: Git, files: str, message: str, *parents: str, dated_as: str = "") -> str:
        git = self._as_author(git)
        return git.new_commit(files, self._signed_off(git, message), *parents, dated_as=dated_as, signs=self.signs)

    def stamp(self, git: Git, work: str, *known: str) -> dict[str, str]:
        """Makes anew each commit that lacks the sign-off or a signature, as an agent's own do. Returns their new ids.

        Those that a remote branch or one of `known` holds stay as they are.
        """
        if not (self.signs or self.signs_off):
            return {}
        git, made = self._as_author(git), dict[str, str]()
        newest_last = ("--reverse", "--topo-order", "--ignore-missing")
        for commit in git("rev-list", *newest_last, work, "--not", "--remotes", *filter(None, known)).split():
            shown = git("show", "--no-patch", "--no-show-signature", _FIELDS, commit)
            files, parents, name, email, date, message = shown.split("\0")
            new_parents = [made.get(parent, parent) for parent in parents.split()]
            signed_off = self._signed_off(git, message)
            lacks_signature = self.signs and "\ngpgsig " not in git("cat-file", "commit", commit).partition("\n\n")[0]
            if lacks_signature or signed_off != message or new_parents != parents.split():
                author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
                as_before = replace(git, variables=author)
                made[commit] = as_before.new_commit(files, signed_off, *new_parents, signs=self.signs)
        return made

    def _as_author(self, git: Git) -> Git:
        return replace(git, settings={**git.settings, **dict(self.settings())})

    def _signed_off(self, git: Git, message: str) -> str:
        if not self.signs_off:
            return message
        identity = git.identity()
        trailer = f"Signed-off-by: {identity['user.name']} <{identity['user.email']}>"
        if trailer in message.splitlines():
            return message
        return git("interpret-trailers", "--no-divider", f"--trailer={trailer}", feed=f"{message}\n")
