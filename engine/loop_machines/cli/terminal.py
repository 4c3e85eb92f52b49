"""Everything that is printed passes through here, so that other people's text cannot drive the terminal."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"warning": "yellow", "error": "red"}
Part = str | tuple[str, str]  # text, or text with a colour, "bold" or "dim"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(*parts: Part, err: bool = False) -> None:
    click.echo("".join(_styled(*((part, "") if isinstance(part, str) else part)) for part in parts), err=err)


def _styled(text: str, style: str) -> str:
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    if not style or os.environ.get("NO_COLOR"):
        return text
    return click.style(
        text, fg=None if style in ("bold", "dim") else style, bold=style == "bold" or None, dim=style == "dim" or None
    )


def one_line(text: str, width: int = 60) -> str:
    text = " ".join(text[: width * 4].split())
    return text if len(text) <= width else text[: width - 1] + "…"


def say_json(value: Any, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent))


def complain(text: str) -> None:
    say((text, "red"), err=True)


def explain(error: BaseException) -> str:
    if isinstance(error, sqlite3.OperationalError):
        return f"the ledger cannot be used: {error}. Nothing is lost; loop goes on from there once it can."
    if type(error) is sqlite3.DatabaseError:
        return f"the ledger is damaged ({error}); stop loop and run `loop recover`"
    if isinstance(error, OSError):
        return ": ".join(filter(None, [error.filename and str(error.filename), error.strerror or str(error)]))
    return str(error) if type(error).__module__.startswith("loop_machines.") else f"internal error: {error!r}"


def event_parts(event: dict[str, Any]) -> list[Part]:
    fields = {name: value for name, value in event.items() if name not in ("ts", "event", "level", "work_item")}
    words = [str(value) if name == "detail" else f"{name}={json.dumps(value)}" for name, value in fields.items()]
    item = event.get("work_item", "").removeprefix("github:")
    return [
        (f"{item}  " if item else "", "bold"),
        (event["event"], _COLOURS.get(event["level"], "cyan")),
        "  " + " ".join(words),
    ]


def table(rows: Sequence[Sequence[object]]) -> None:
    """The first row is the heading."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for at, row in enumerate(rows):
        say(
            (
                "  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(),
                "" if at else "bold",
            )
        )


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int], None]]:
    """A spinner with a count on a terminal; elsewhere a line now and then."""
    from rich.console import Console

    console, told = Console(stderr=True), 0

    def update(count: int) -> None:
        nonlocal told
        status.update(f"{doing}: {count:,} situations")
        if not console.is_terminal and count >= 2 * told + 1000:
            told = count
            say(f"{doing}: {count:,} situations", err=True)

    with console.status(doing) as status:
        yield update
