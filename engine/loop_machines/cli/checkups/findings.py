"""One line of `loop doctor`'s report, and the checks of a program that several lines share."""

import re
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from loop_machines.adapters.secrets import Secrets

_OLDEST = {"claude": (2, 1, 259), "git": (2, 38, 0)}  # for --permission-prompts, and for merge-tree --write-tree


class Finding(NamedTuple):
    subject: str
    verdict: str  # ok, warning or failed
    detail: str
    fix: str = ""


def judge(subject: str, good: object, if_good: str, if_bad: str, fix: str, verdict: str = "failed") -> Finding:
    return Finding(subject, "ok", if_good) if good else Finding(subject, verdict, if_bad, fix)


def output_of(argv: list[str], environment: Mapping[str, str] | None = None) -> str | None:
    """None when it fails."""
    environment = environment or Secrets().environment()
    try:
        done = subprocess.run(
            argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def judge_program(name: str, argv: list[str], fix: str) -> Finding:
    subject = "git" if name == "git" else "agent"
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", output_of([*argv, "--version"]) or "")
    if not found:
        return Finding(subject, "failed", f"{argv[0]} cannot be run", fix)
    oldest = _OLDEST.get(name, ())
    trouble = f"{name} {found[0]} is older than {'.'.join(map(str, oldest))}"
    version = tuple(map(int, found.groups()))
    return judge(subject, version >= oldest, f"{name} {found[0]}", trouble, fix)
