"""Tells of the names of one's own that move aside for loop's."""

from pathlib import Path

from loop_machines.cli.terminal import say, warn
from loop_machines.lifecycle.namesakes import SUFFIX
from loop_machines.rulebook.originals import ORIGINALS, planned_renaming, rename_namesakes

_IF_MEANT = "If you meant to change loop's own, put that under `replace`."


def rename_aloud(folder: Path) -> None:
    renaming = rename_namesakes(folder)
    for name in renaming.names:
        say(f"Your {name} is now {name}{SUFFIX}, since loop has one of that name.")
    for name, renamed in renaming.files.items():
        outcome = "has the new names" if renamed.name == name else f"is now {renamed.name}"
        say(f"{folder / name} {outcome}. The original is in {folder / ORIGINALS}.")


def foretell_renaming(folder: Path) -> None:
    names = planned_renaming(folder).names
    if names:
        taken = f"loop has its own {', '.join(names)}, so yours get {SUFFIX} after their names"
        warn(f"{taken}, which the next `loop run` writes into your files. {_IF_MEANT}", err=True)
