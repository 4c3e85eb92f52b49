"""One file for each command. Each imports its heavy libraries only when it runs, so that `--help` stays quick."""

from collections.abc import Iterator, Mapping
from importlib import import_module

import click

_IN_CONTROL = ("start", "pause", "resume", "stop", "cleanup")
_NAMES = (
    *_IN_CONTROL,
    "attach",
    "check",
    "completion",
    "diff",
    "dismiss",
    "docs",
    "doctor",
    "drain",
    "events",
    "export",
    "import",
    "init",
    "logs",
    "policies",
    "recover",
    "retry",
    "run",
    "show",
    "status",
    "ui",
    "why",
    "worker",
)


class Commands(Mapping[str, click.Command]):
    """Imports a command's file when it is asked for, so that none pays for the others."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _NAMES:
            raise KeyError(name)
        identifier = "import_" if name == "import" else name
        file = "control" if name in _IN_CONTROL else identifier
        command: click.Command = getattr(import_module(f"{__name__}.{file}"), identifier)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)
