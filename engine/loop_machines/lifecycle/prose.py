"""Which parts of a Markdown comment its author wrote as their own words."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from loop_machines.lifecycle.comments import MARKER

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_LINES = 2000
HIDDEN = "\ufffc"  # stands for code or a comment, so that what follows it does not open a line

_LINE_END = re.compile(r"\r\n|\r|\n")
_MENTION = re.compile(r"(?<![\w/-])@(\w[\w-]*(?:/\w[\w-]*)?)", re.A)
_VERDICT = re.compile(r"[\s*_`#]*verdict[\s*_`]*:[\s*_`]*([a-z](?:[\w-]*[a-z\d])?)[\s*_`.!]*", re.I)
_INLINE = re.compile(r"\\.|`+|<!--|</?(?:blockquote|pre|code)\b", re.I)


def lines_of(body: str) -> list[str]:
    return _LINE_END.split(body, maxsplit=MAX_LINES)[:MAX_LINES]


def _own_lines(lines: list[str]) -> Sequence[str]:
    from loop_machines.lifecycle.mail import own_lines  # its patterns take long to compile

    return own_lines(lines)


def unread_lines(body: str) -> list[str]:
    """Those past the limit, unless a quoted mail has begun by then."""
    lines = _LINE_END.split(body)
    is_own = len(lines) > MAX_LINES and len(_own_lines(lines[:MAX_LINES])) == MAX_LINES
    return lines[MAX_LINES:] if is_own else []


def own_prose(body: str) -> str:
    """The body without quotes, code, HTML comments or a quoted mail. Lines begin as they were typed."""
    lines = _own_lines(lines_of(body))
    kept = []
    depth = 0
    for token in _unquoted("\n".join(lines)):
        if token.map and token.type in ("paragraph_open", "heading_open", "html_block"):
            start, end = token.map
            visible, depth = _mask("\n".join(lines[start:end]), depth, raw=token.type == "html_block")
            kept.append(visible)
    return "\n".join(kept)


def mentions_in(body: str) -> list[str]:
    """In lower case. A team is `owner/name`."""
    return [found.lower() for found in _MENTION.findall(own_prose(body))] if "@" in body else []


def holds_word(body: str, word: str) -> bool:
    if word.casefold() not in body.casefold():
        return False
    return bool(re.search(rf"(?<![\w/-]){re.escape(word)}(?![\w-]|/\w)", own_prose(body), re.I))


def verdict_of(reply: str) -> str:
    """From a last line such as `VERDICT: approve`, in lower case."""
    found = _VERDICT.fullmatch(reply.strip().rpartition("\n")[2][:200])
    return found[1].lower() if found else ""


def without_verdict(reply: str) -> str:
    return reply.strip().rpartition("\n")[0].strip() if verdict_of(reply) else reply.strip()


def is_marked(body: str) -> bool:
    if MARKER not in body:
        return False
    if body.startswith(MARKER):
        return True
    lines = lines_of(body)
    if any(MARKER in token.content for token in _unquoted("\n".join(_own_lines(lines)))):
        return True
    return body.count(MARKER) > sum(line.count(MARKER) for line in lines)  # past the limit, assume the safer case


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Blocks only: the inline rules take quadratic time on hostile text.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "reference"])


def _unquoted(text: str) -> Iterator["Token"]:
    depth = 0
    for token in _parser().parse(text):
        if token.tag == "blockquote":
            depth += token.nesting
        elif not depth:
            yield token


def _mask(block: str, depth: int, raw: bool) -> tuple[str, int]:
    """Hide code spans, comments and quoting tags in one pass. `depth` counts such tags left open."""
    last_run = {len(run[0]): run.start() for run in re.finditer(r"`+", block)}
    last_comment_end = block.rfind("-->")
    parts = []
    at = 0
    while found := _INLINE.search(block, at):
        parts.append(HIDDEN if depth else block[at : found.start()])
        mark = found[0]
        at = found.end()
        if mark[0] == "`" and last_run.get(len(mark), -1) >= at:
            at = next(run.end() for run in re.compile(r"`+").finditer(block, at) if run[0] == mark)
        elif mark == "<!--" and (raw or last_comment_end >= at):
            at = block.index("-->", at) + 3 if last_comment_end >= at else len(block)
        elif mark.startswith("</"):
            depth = max(0, depth - 1)
        elif mark[0] == "<" and mark != "<!--":
            depth += 1
        parts.append(HIDDEN)
    return "".join(parts) + (HIDDEN if depth else block[at:]), depth


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]", "", output)
