"""Fetches the images that authorized people attached, since an agent has no token and may have no network."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loop_machines.daemon.runners.briefing import ImageFile, written_on
from loop_machines.daemon.runners.tools import Tools
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Item
from loop_machines.lifecycle.jobs import RunTurn
from loop_machines.lifecycle.policy import Policy
from loop_machines.lifecycle.prose import is_marked
from loop_machines.lifecycle.record import Entry
from loop_machines.ports.forge import Attachment

MOST_IMAGES = 10  # of an item: the newest
MOST_BYTES = 10 * 1024 * 1024  # of each
_SECONDS = 30  # for all of a turn's


class _Found(NamedTuple):
    attachment: Attachment
    written: float
    is_in_turn: bool

    @property
    def name(self) -> str:
        return hashlib.sha256(self.attachment.url.encode()).hexdigest()[:12]


def fetch_images(tools: Tools, policy: Policy, entry: Entry, turn: RunTurn) -> list[ImageFile]:
    """Those that the turn's comments hold, and those that are new to the agent."""
    by_url = {each.attachment.url: each for each in sorted(_found(tools, policy, entry, turn), key=_importance)}
    found = sorted(by_url.values(), key=_importance)
    wanted = found[-MOST_IMAGES:]
    kept = tools.agent_of(entry).keep_images(entry.home, [each.name for each in wanted])
    until, files = tools.writer.clock.steady() + _SECONDS, []
    for each in found:
        path = kept.get(each.name)
        if each in wanted and not path:
            with suppress(Failure):
                image = tools.forge(entry.ref.repo).download(each.attachment, MOST_BYTES, until)
                path = tools.agent_of(entry).add_image(entry.home, each.name + image.suffix, image.content)
        if each.is_in_turn or (path and each.name not in kept):
            files.append(ImageFile(each.attachment.url, str(path or "")))
    return files[-2 * MOST_IMAGES :]


def _importance(found: _Found) -> tuple[bool, float]:
    return found.is_in_turn, found.written


def _found(tools: Tools, policy: Policy, entry: Entry, turn: RunTurn) -> Iterator[_Found]:
    forge = tools.forge(entry.ref.repo)

    def urls_in(authored: Item | Comment) -> list[str]:
        """A quote may hold anybody's."""
        if not policy.is_authorized(authored) or is_marked(authored.body):
            return []
        lines = [line for line in authored.body.splitlines() if not line.lstrip().startswith(">")]
        return forge.attachments("\n".join([*lines, *authored.attached]))

    for each in tools.ledger.items.family(entry):
        yield from (_Found(Attachment(url, each.ref), 0, not turn.conversation) for url in urls_in(each.as_pinned))
        for comment in written_on(tools.ledger, each):
            is_in_turn = comment.key in turn.comments or not turn.conversation
            for url in urls_in(comment):
                yield _Found(Attachment(url, each.ref, comment.identity), comment.written, is_in_turn)
