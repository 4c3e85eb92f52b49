"""What a checkout has only while it is the agent's: the hooks, settings and edits that the set-up command made."""

import json
import re
import shutil
from pathlib import Path

from loop_machines.adapters.placeholders import PLACEHOLDERS
from loop_machines.adapters.workspaces.checkout import Checkout
from loop_machines.adapters.workspaces.files import overwrite, remove, text_of
from loop_machines.adapters.workspaces.git import Setting
from loop_machines.adapters.workspaces.overlay import Overlay

_EXCLUDED = "".join(f"/{name}\n!/{name}/\n" for name in PLACEHOLDERS)  # a folder of that name is real
_LOOPS_OWN = ("core.bare", "core.worktree", "core.repositoryformatversion", "extensions.", "submodule.", "branch.")


class Handover:
    def __init__(self, checkout: Checkout, folder: Path, has_placeholders: bool) -> None:
        """`folder` is out of the agent's reach, so that nothing it adds outlasts its turn."""
        self.checkout, self.folder = checkout, folder
        self.has_placeholders = has_placeholders
        self.exclude = checkout.common / "info/exclude"
        self.overlay = Overlay(checkout.git, folder / "overlay")

    def remember(self) -> None:
        """Just after the set-up command."""
        checkout, own = self.checkout, self.checkout.own_settings()
        settings = checkout.git.config_entries("--file", checkout.common / "config")
        added = [each for each in settings if each not in own and not each.key.startswith(_LOOPS_OWN)]
        self.forget()
        overwrite(self.folder / "settings.json", json.dumps(added))
        if (checkout.common / "hooks").is_dir():
            shutil.copytree(checkout.common / "hooks", self.folder / "hooks", symlinks=True)

    def disown_leftovers(self) -> None:
        """What the set-up made or changed, such as a `.env` or a lock file, is not the agent's work."""
        self.overlay.note()
        made = self.checkout.git.fields(
            "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"
        )
        patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in made if "\n" not in path]
        overwrite(self.exclude, "\n".join([text_of(self.exclude), *patterns, ""]))

    def forget(self) -> None:
        remove(self.folder)

    def take(self) -> None:
        """After `Checkout.reclaim`. A real file with a placeholder's name must not be ignored when loop commits."""
        overwrite(self.exclude, text_of(self.exclude).replace(_EXCLUDED, ""))
        self.overlay.lift()

    def give(self, settings: list[Setting]) -> None:
        self.overlay.lay()  # while the config is still loop's own
        added = [Setting(*each) for each in json.loads(text_of(self.folder / "settings.json") or "[]")]
        self.checkout.configure([*settings, *added])
        hooks = self.checkout.common / "hooks"
        remove(hooks)  # git-lfs installs its own
        if (self.folder / "hooks").is_dir():
            shutil.copytree(self.folder / "hooks", hooks, symlinks=True)
        else:
            hooks.mkdir()
        if self.has_placeholders:
            overwrite(self.exclude, _EXCLUDED + text_of(self.exclude))
