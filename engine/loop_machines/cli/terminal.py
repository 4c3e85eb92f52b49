"""Everything that is printed passes through here, so that other people's text cannot drive the terminal."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TextIO

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"warning": "yellow", "error": "red"}


class Styled(NamedTuple):
    text: str
    style: str  # a colour, "bold", "dim", or empty


Part = str | Styled

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(*parts: Part, err: bool = False) -> None:
    click.echo("".join(map(_rendered, parts)), err=err)


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _rendered(part: Part) -> str:
    if isinstance(part, str):
        return _escaped(part)
    text = _escaped(part.text)
    if not part.style or os.environ.get("NO_COLOR"):
        return text
    if part.style == "bold":
        return click.style(text, bold=True)
    if part.style == "dim":
        return click.style(text, dim=True)
    return click.style(text, fg=part.style)


def one_line(text: str, width: int = 60) -> str:
    text = " ".join(text[: width * 4].split())
    return text if len(text) <= width else text[: width - 1] + "…"


def say_json(value: Any, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent))


def warn(text: str, err: bool = False) -> None:
    say(Styled(text, "yellow"), err=err)


def discard_output(stream: TextIO) -> None:
    """Once its reader has gone, so that the flush at exit does not fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def complain(text: str) -> None:
    say(Styled(text, "red"), err=True)


def explain(error: BaseException) -> str:
    if isinstance(error, sqlite3.OperationalError):
        return f"the ledger cannot be used: {error}. Nothing is lost; loop goes on from there once it can."
    if type(error) is sqlite3.DatabaseError:
        return f"the ledger is damaged ({error}); stop loop and run `loop recover`"
    if isinstance(error, OSError):
        reason = error.strerror or str(error)
        return f"{error.filename}: {reason}" if error.filename else reason
    return str(error) if type(error).__module__.startswith("loop_machines.") else f"internal error: {error!r}"


def event_parts(event: dict[str, Any]) -> list[Part]:
    fields = {name: value for name, value in event.items() if name not in ("ts", "event", "level", "work_item")}
    words = [str(value) if name == "detail" else f"{name}={json.dumps(value)}" for name, value in fields.items()]
    item = event.get("work_item", "").rpartition(":")[2]
    return [
        Styled(f"{item}  " if item else "", "bold"),
        Styled(event["event"], _COLOURS.get(event["level"], "cyan")),
        "  " + " ".join(words),
    ]


def say_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """rich measures and pads the cells. Its Table takes five times as long over 10,000 rows."""
    from rich.cells import cell_len, set_cell_size

    cells = [[_cell(value) for value in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    first, *others = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]
    say(Styled(first, "bold"), *(f"\n{line}" for line in others))


def _cell(value: object) -> str:
    return _escaped(str(value)).replace("\n", " ").replace("\t", " ")


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """A spinner on a terminal; elsewhere one line."""
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        say(f"{doing}...", err=True)
    with console.status(doing):
        yield
