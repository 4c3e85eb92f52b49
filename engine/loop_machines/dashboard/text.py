"""Text as HTML. All of it is escaped; only times, code and colours become markup."""

import re
from collections.abc import Iterable, Iterator

from markupsafe import Markup, escape
from rich.ansi import AnsiDecoder
from rich.color import ColorSystem
from rich.style import Style
from rich.text import Text

from loop_machines.lifecycle.times import iso

_MARKED_UP = re.compile(r"`(?P<code>[^`\n]{1,200})`|(?P<time>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)")
_LINK = re.compile(r"https?://")


def when(moment: float | str) -> Markup:
    """The page's script shows it in the reader's own zone."""
    stamp = moment if isinstance(moment, str) else iso(moment)
    return Markup('<time datetime="{0}">{0}</time>').format(stamp)


def sentence(text: str) -> Markup:
    """One of loop's own, which may name commands and times."""
    first, parts, at = text.partition(" ")[0], [], 0
    if first.isalpha() and first != "loop":
        text = text[:1].upper() + text[1:]
    for found in _MARKED_UP.finditer(text):
        marked = when(found["time"]) if found["time"] else Markup("<code>{}</code>").format(found["code"])
        parts += [escape(text[at : found.start()]), marked]
        at = found.end()
    return Markup().join([*parts, escape(text[at:])])


def is_link(url: str) -> bool:
    return bool(_LINK.match(url))


def coloured(lines: Iterable[str]) -> Iterator[Markup]:
    """A colour lasts from line to line, as in a terminal."""
    decoder = AnsiDecoder()
    for line in lines:
        is_plain = not decoder.style and "\x1b" not in line and "\r" not in line
        yield escape(line) if is_plain else _spans(decoder.decode_line(line.rstrip("\r")))


def _spans(text: Text) -> Markup:
    parts, at = [], 0
    for span in text.spans:
        assert isinstance(span.style, Style)
        styled = Markup('<span class="{}">{}</span>').format(_classes(span.style), text.plain[span.start : span.end])
        parts += [escape(text.plain[at : span.start]), styled]
        at = span.end
    return Markup().join([*parts, escape(text.plain[at:])])


def _classes(style: Style) -> str:
    """The eight colours, which the style sheet keeps legible in light and dark."""
    number = style.color.downgrade(ColorSystem.STANDARD).number if style.color else None
    classes = [name for name in ("bold", "dim", "italic", "underline") if getattr(style, name)]
    return " ".join(classes if number is None else [*classes, f"colour-{number % 8}"])
