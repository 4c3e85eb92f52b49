"""Lets a process that was never given a secret still find it in a text, by its length and a salted hash."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loop_machines.adapters.secrets import REMOVED, SHORTEST


class _Shape(NamedTuple):
    """What one pass over a text looks for."""

    salt: str
    length: int
    spaced: bool  # most secrets hold no white space, so only long words need hashing


def _digest(salt: str, text: str) -> str:
    return hashlib.blake2s((salt + text).encode(errors="replace"), digest_size=16).hexdigest()


def _forms(secret: str) -> set[str]:
    """Output is read line by line, and some of it is shown as JSON."""
    forms = {secret, json.dumps(secret, ensure_ascii=False)[1:-1], *secret.splitlines()}
    return {form for form in forms if len(form) >= SHORTEST}


def record_fingerprints(path: Path, secrets: Iterable[str]) -> None:
    salt, lines = os.urandom(16).hex(), [""]  # a killed writer may have left half a line
    for form in {form for secret in secrets for form in _forms(secret)}:
        shape = _Shape(salt, len(form), spaced=bool(re.search(r"\s", form)))
        lines.append(json.dumps(shape._asdict() | {"digest": _digest(salt, form)}))
    with open(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "w") as file:
        file.write("\n".join(lines))


class Fingerprints:
    def __init__(self, path: Path) -> None:
        self.digests: dict[_Shape, set[str]] = defaultdict(set)
        for line in path.read_text().splitlines() if path.exists() else ():
            with suppress(ValueError):
                record = json.loads(line)
                digest = record.pop("digest")
                self.digests[_Shape(**record)].add(digest)

    def redact(self, text: str) -> str:
        parts, shown = [], 0
        for found in sorted(self._find(text), key=lambda found: found.start):
            if found.start >= shown:
                parts += [text[shown : found.start], REMOVED]
            shown = max(shown, found.stop)
        return "".join(parts) + text[shown:]

    def _find(self, text: str) -> Iterator[range]:
        for shape, digests in self.digests.items():
            character = "." if shape.spaced else r"\S"
            for run in re.finditer(f"{character}{{{shape.length},}}", text, re.S):
                for start in range(run.start(), run.end() - shape.length + 1):
                    if _digest(shape.salt, text[start : start + shape.length]) in digests:
                        yield range(start, start + shape.length)
