"""A pull request's title and body. A hidden line in the body tells whether each is still as loop wrote it."""

import re
import zlib

from loop_machines.adapters.forges.dialect import Json
from loop_machines.lifecycle.comments import MARKER
from loop_machines.lifecycle.jobs import PullText

_LONGEST_BODY, _LONGEST_WARNING = 64_000, 1000  # with room for the hidden lines
_SEALED = re.compile(
    rf"{re.escape(MARKER)}\s+<!-- loop wrote (?P<title>\w+) (?P<body>\w+) -->"
    r"(?:\s*<!-- warning -->(?P<warning>.*?)<!-- /warning -->)?\s*(?P<text>.*)",
    re.S,
)


def sealed(text: PullText) -> Json:
    title, body = text.title, text.body[:_LONGEST_BODY]
    return {"title": title, "body": _whole(_seal(title), _seal(body), text.warning, body)}


def changes_to(pull: Json, text: PullText) -> Json:
    """Only the warning if a person has edited the body, and no title if they have edited that."""
    found = _SEALED.match(pull["body"] or "")
    if not found:
        return {}
    if found["body"] != _seal(found["text"]):
        is_true = _seal(found["warning"] or "") == _seal(text.warning[:_LONGEST_WARNING])
        return {} if is_true else {"body": _whole(found["title"], found["body"], text.warning, found["text"])}
    wanted = sealed(text)
    if found["title"] != _seal(pull["title"]):
        body = text.body[:_LONGEST_BODY]
        wanted = {"body": _whole(found["title"], _seal(body), text.warning, body)}
    return {key: value for key, value in wanted.items() if value != pull[key]}


def _whole(title_seal: str, body_seal: str, warning: str, body: str) -> str:
    above = f"<!-- warning -->\n\n{warning[:_LONGEST_WARNING]}\n\n<!-- /warning -->\n" if warning else ""
    return f"{MARKER}\n<!-- loop wrote {title_seal} {body_seal} -->\n{above}\n{body}"


def _seal(text: str) -> str:
    """A forge trims a text, and its editor changes line endings."""
    return f"{zlib.crc32(' '.join(text.split()).encode(errors='replace')):08x}"
