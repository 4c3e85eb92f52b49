"""Where a worker joins the slices of a request, and keeps an answer until its last slice is fetched."""

import os
import uuid
from collections.abc import Callable
from pathlib import Path

from loop_machines.adapters.temporal.workflows import SHORT_BYTES, SLICE_BYTES, Slice, decode_slice, encode

Answerer = Callable[[Path, Path, float], None]  # the request, where to write the answer, and when it was asked


class Spool:
    def __init__(self, folder: Path, answer: Answerer) -> None:
        self.folder, self.answer = folder, answer

    def take(self, sent: bytes, asked: float) -> bytes:
        part = decode_slice(sent)
        path = self.folder / uuid.UUID(part.file).hex
        if not part.content:
            return self._slice_of(path, part.offset)
        with open(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600), "wb") as file:
            file.seek(part.offset)
            file.write(part.content)
        if part.end < part.size:
            return b""
        request, answer = path.rename(self._new_file()), self._new_file()  # a second attempt may begin meanwhile
        try:
            self.answer(request, answer, asked)
        finally:
            request.unlink(missing_ok=True)
        return self._slice_of(answer, 0)

    def _new_file(self) -> Path:
        return self.folder / uuid.uuid4().hex

    def _slice_of(self, path: Path, offset: int) -> bytes:
        with path.open("rb") as file:
            file.seek(offset)
            part = Slice(path.name, offset, path.stat().st_size, file.read(SLICE_BYTES if offset else SHORT_BYTES))
        if part.end == part.size:
            path.unlink()
        return encode(part)
