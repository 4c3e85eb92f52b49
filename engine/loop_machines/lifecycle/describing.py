"""The words for an item's commits and pull request, from what its agent has said."""

import re

from msgspec.structs import replace

from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.prose import without_verdict
from loop_machines.lifecycle.record import Description, Record
from loop_machines.lifecycle.results import Result

_LONGEST_TEXT = 30_000
_LONGEST_UPDATE = 4_000
_MOST_UPDATES = 5
# Wider than what any forge takes, since a word too many does no harm.
_CLOSING = re.compile(
    r"(?<![a-z0-9])(?P<keyword>close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?![a-z0-9])(?P<between>[\s:*_\[(<]{0,20})"
    r"(?P<reference>(?:[#!]|GH-|(?P<repo>[a-z0-9][\w.-]{0,100}/[\w.-]{1,100})[#!]"
    r"|(?P<url>https?://\S{1,200}?/(?:issues|pulls?)/))(?P<number>\d+))",
    re.I | re.A,
)


def closing_only(ref: Ref, text: str) -> str:
    """A keyword that would close or reopen any other item is parted from its reference, which stays a link."""

    def parted(found: re.Match[str]) -> str:
        is_own = found["number"] == str(ref.number) and (found["repo"] or ref.repo).lower() == ref.repo
        if is_own and not found["url"]:
            return found[0]
        noun = "pull request" if "!" in found["reference"] else "issue"
        return f"{found['keyword']} {noun}{found['between'] or ' '}{found['reference']}"

    return _CLOSING.sub(parted, text)


def commit_message(item: Item, reported: str = "") -> str:
    title = " ".join(item.title.split())
    return closing_only(item.ref, reported or f"{title} (#{item.ref.number})")


def note_turn(record: Record, result: Result) -> None:
    """For an answered turn of the session's own conversation."""
    own, report, pull = record.own, result.report, record.own_pull
    if pull and pull.item.merged:
        own.description, own.pull = Description(), 0
    own.commit_message = report.commit[:_LONGEST_TEXT] or own.commit_message
    if own.subject:  # a person's pull request has their own words
        return
    said = replace(own.description, title=report.title or own.description.title)
    if report.body:
        own.description = replace(said, body=report.body[:_LONGEST_TEXT], updates=(), last_word="")
    else:
        own.description = replace(said, last_word=without_verdict(result.reply)[:_LONGEST_TEXT])


def note_new_pull(record: Record) -> None:
    """If the last one was merged while this work was on its way, only what was last said is about this work."""
    own, pull = record.own, record.own_pull
    if pull and pull.item.merged:
        said = own.description
        own.description, own.pull = Description(body=said.updates[-1]) if said.updates else said, 0


def note_change(record: Record) -> None:
    """The last turn changed files, so its final message describes them if no report did."""
    said = record.own.description
    if not said.last_word:
        return
    if said.body:
        updates = (*said.updates, said.last_word[:_LONGEST_UPDATE])[-_MOST_UPDATES:]
        record.own.description = replace(said, updates=updates, last_word="")
    else:
        record.own.description = replace(said, body=said.last_word, last_word="")
