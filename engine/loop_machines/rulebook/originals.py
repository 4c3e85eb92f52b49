"""Changes a user's machine files, keeping each as it was."""

import itertools
import os
import shutil
from pathlib import Path

from loop_machines.rulebook.files import read_bytes
from loop_machines.rulebook.renaming import Renaming, renaming_of
from loop_machines.rulebook.sources import files_in

ORIGINALS = "originals"  # a folder beside the machine files


def place_for_original(file: Path) -> Path:
    originals = file.parent / ORIGINALS
    originals.mkdir(exist_ok=True)
    names = (file.name if count == 1 else f"{file.stem}-{count}{file.suffix}" for count in itertools.count(1))
    return next(originals / name for name in names if not os.path.lexists(originals / name))


def write_whole(file: Path, content: bytes) -> None:
    partial = file.with_name(f".{file.name}")
    partial.write_bytes(content)
    partial.replace(file)


def planned_renaming(folder: Path) -> Renaming:
    return renaming_of({name: read_bytes(path) for name, path in files_in(folder).items()})


def rename_namesakes(folder: Path) -> Renaming:
    """Declarations go last, so that after a crash the rest is still found. A read-only folder works as it is."""
    paths, renaming = files_in(folder), planned_renaming(folder) if os.access(folder, os.W_OK) else Renaming([], {})
    for name, renamed in renaming.files.items():
        shutil.copyfile(paths[name], place_for_original(paths[name]))
        write_whole(paths[name], renamed.uses)
    for name, renamed in renaming.files.items():
        write_whole(paths[name], renamed.content)
        paths[name].rename(paths[name].with_stem(Path(renamed.name).stem))
    return renaming
