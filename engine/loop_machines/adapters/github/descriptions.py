"""A pull request's title and body. A hidden line in the body tells whether each is still as loop wrote it."""

import re
import zlib

from loop_machines.adapters.github.shapes import Json
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.jobs import PullText

_LONGEST_TITLE = 256
_LONGEST_BODY = 65_000  # with room for the hidden lines
_SEAL = re.compile(rf"{re.escape(MARKER)}\s+<!-- loop wrote (?P<title>\w+) (?P<body>\w+) -->(?P<text>.*)", re.S)


def sealed(text: PullText, title_seal: str = "") -> Json:
    title, body = text.title[:_LONGEST_TITLE], text.body[:_LONGEST_BODY]
    return {
        "title": title,
        "body": f"{MARKER}\n<!-- loop wrote {title_seal or _seal(title)} {_seal(body)} -->\n\n{body}",
    }


def changes_to(pull: Json, text: PullText) -> Json:
    """Nothing if a person has edited the body, and no title if they have edited that."""
    found = _SEAL.match(pull["body"] or "")
    if not found or found["body"] != _seal(found["text"]):
        return {}
    wanted = sealed(text) if found["title"] == _seal(pull["title"]) else {"body": sealed(text, found["title"])["body"]}
    return {key: value for key, value in wanted.items() if value != pull[key]}


def _seal(text: str) -> str:
    """GitHub trims a text, and its editor changes line endings."""
    return f"{zlib.crc32(' '.join(text.split()).encode(errors='replace')):08x}"
