"""What loop asks of its ACP client, and the lines in which the client tells what happened."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

import msgspec

from loop_machines.lifecycle.results import PlanStep


class Task(msgspec.Struct):
    purpose: Literal["turn", "inquiry", "checkup"]
    folder: str  # the workspace, as the agent sees it
    session: str | None = None
    receipt: str = ""  # the prompt's first line, which an inquiry looks for in the session's history
    prompt: str = ""
    introduction: str = ""  # goes before the prompt if the agent cannot resume any session


class _Record(msgspec.Struct, tag=str.lower):
    pass


class Opened(_Record):
    agent: str
    session: str
    can_replay: bool


class Vanished(_Record):
    pass


class Prompted(_Record):
    pass


class Said(_Record):
    """A whole message, so that no secret lies across two lines."""

    text: str


class Called(_Record):
    kind: str
    title: str


class Planned(_Record):
    steps: list[PlanStep]


class Cost(_Record):
    dollars: float  # of the session so far


class Ended(_Record):
    reason: str


class Failed(_Record):
    code: int
    message: str


class Recalled(_Record):
    has_receipt: bool


Record = Opened | Vanished | Prompted | Said | Called | Planned | Cost | Ended | Failed | Recalled
_decode = msgspec.json.Decoder(Record).decode


def records(lines: Iterable[str]) -> Iterator[Record]:
    """A killed client leaves half a line."""
    for line in lines:
        with suppress(msgspec.DecodeError):
            yield _decode(line)
