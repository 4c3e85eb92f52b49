"""Edits machines in a scratch folder, and runs `loop` on them in this process."""

import re

from click.testing import CliRunner

from loop_machines.cli import main
from loop_machines.rulebook.bundled import MACHINES


def loop(folder, *args):
    result = CliRunner().invoke(main, ["--config", str(folder / "loop.yaml"), *map(str, args)], catch_exceptions=False)
    return result.exit_code, result.output


def edit(folder, name, old, new):
    """An empty `old` makes a new file."""
    path = folder / "machines" / name
    text = (path if path.exists() else MACHINES / name).read_text() if old else ""
    assert text.count(old) == 1, f"{old!r} is in {name} {text.count(old)} times"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace(old, new))


def apply_diff(folder, diff):
    for name, body in re.findall(r"^--- machines/(\S+)\n((?:(?!--- ).*\n)+)", diff, re.M):
        for hunk in body.split("@@\n"):
            old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] in kept) for kept in (" -", " +"))
            edit(folder, name, old, new)
