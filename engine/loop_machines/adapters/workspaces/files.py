"""Writing where an agent may have left something else."""

import os
import shutil
from pathlib import Path


def remove(path: Path) -> None:
    """Whatever is there goes, and a link is not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif path.parent.is_dir():
        path.unlink(missing_ok=True)


def overwrite(path: Path, text: str) -> None:
    remove(path)
    if path.parent.is_file():
        remove(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")


def replace_durably(path: Path, text: str) -> None:
    """Of a file of loop's own. A crash leaves the old text or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".new").open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".new").rename(path)


def text_of(path: Path) -> str:
    """Empty when there is no such file."""
    return path.read_text(encoding="utf-8", errors="surrogateescape") if path.is_file() else ""


def is_inside(folder: Path, name: str) -> bool:
    """Whether the relative `name` leads below `folder`, through no link."""
    path = folder.resolve() / name
    return path.resolve() == path and folder.resolve() in path.parents
