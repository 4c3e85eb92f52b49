"""Reads the files that users write."""

from pathlib import Path

from loop_machines.core.document import Document
from loop_machines.core.problems import Invalid

_ENOUGH_TO_REFUSE = 1 << 20


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_ENOUGH_TO_REFUSE)
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None


def read_yaml(path: Path) -> Document:
    from loop_machines.core.parsing import parse

    return parse(str(path), read_bytes(path))
