"""Reads and writes in folders where an agent, or a checkout's author, may have left a link or a trap."""

import os
from collections.abc import Iterable
from pathlib import Path

from loop_machines.adapters.workspaces.files import remove

LONGEST_TEXT = 1 << 17


def text_within(folder: Path, path: Path) -> str:
    """Empty unless `path` leads to a regular file inside `folder`."""
    real = Path(os.path.realpath(path))
    try:
        if not (real.is_relative_to(os.path.realpath(folder)) and real.is_file()):
            return ""
        with real.open(encoding="utf-8", errors="replace") as file:
            return file.read(LONGEST_TEXT)
    except OSError:
        return ""


def instructions_in(workspace: Path, names: Iterable[str]) -> str:
    """The first of those files that has any, for a prompt."""
    for name in names:
        if text := text_within(workspace, workspace / name):
            return f"The checkout's {name}:\n\n<INSTRUCTIONS>\n{text}\n</INSTRUCTIONS>\n\n"
    return ""


def replace_file(path: Path, text: str) -> None:
    remove(path)
    path.write_text(text, encoding="utf-8", errors="replace")
