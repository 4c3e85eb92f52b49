"""A message and its files, as one zip archive."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

_MESSAGE = "message.json"
Files = Mapping[str, Path]  # by their names in the parcel


def as_json(message: object) -> str:
    """msgspec's own encoder refuses a path that is not UTF-8."""
    return json.dumps(msgspec.to_builtins(message))


def from_json(text: str | bytes, kind: Any) -> Any:
    return msgspec.convert(json.loads(text), kind)


def pack(parcel: Path, message: object, files: Files) -> None:
    with ZipFile(parcel, "w", strict_timestamps=False) as archive:
        archive.writestr(_MESSAGE, as_json(message), ZIP_DEFLATED)
        for name, path in files.items():
            archive.write(path, name)


def unpack(parcel: Path, folder: Path, kind: Any) -> Any:
    """Returns the message, and leaves its files in `folder`."""
    with ZipFile(parcel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name != _MESSAGE])
        return from_json(archive.read(_MESSAGE), kind)
