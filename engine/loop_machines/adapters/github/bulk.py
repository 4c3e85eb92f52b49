"""Reads many new threads through their repository's own lists of comments, where that takes fewer requests."""

from collections import defaultdict
from urllib.parse import parse_qs, urlsplit

import msgspec

from loop_machines.adapters.forges.client import Client, Refused, ServerFault, well_formed
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.shapes import thread_of
from loop_machines.adapters.github.reader import LISTED, NO_INLINE
from loop_machines.adapters.github.shapes import GITHUB, to_comment
from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.ports.store import DISCOVERY, Arrival, Store

WHOLE_REPOSITORY = 0  # in place of an item's number
_FEWEST_THREADS = 20
_MOST_PAGES = 300  # GitHub ends these lists at about 40,000 rows


class _Listing(msgspec.Struct):
    url: str  # of its next page
    is_inline: bool
    threads: list[int]  # that are wanted. Of inline comments, only those in which none was seen
    pages: int = 0  # read so far


def plan(ledger: Store, path: str, new: list[Item]) -> list[Arrival]:
    """They go ahead of those items' own arrivals."""
    commented = [item.ref.number for item in new if item.comment_count]
    pulls = [item.ref.number for item in new if item.pull]
    listings = [
        _Listing(f"{path}/issues/comments?per_page=100", False, commented),
        _Listing(f"{path}/pulls/comments?per_page=100", True, pulls),
    ]
    listings = [listing for listing in listings if len(listing.threads) >= _FEWEST_THREADS]
    if not listings:
        return []
    whole = new[0].ref.beside(WHOLE_REPOSITORY)
    ledger.inbox.save_pages(whole, {LISTED: msgspec.to_builtins(listings)})
    return [Arrival(whole, priority=DISCOVERY)]


def advance(client: Client, ledger: Store, repo: str) -> None:
    """By one page. A list that fails or is too long is dropped, and each thread is then read by itself."""
    whole, inbox = Ref(GITHUB.forge, repo, WHOLE_REPOSITORY), ledger.inbox
    listings, arrivals = msgspec.convert(inbox.page(whole, LISTED) or [], list[_Listing]), list[Arrival]()
    if listings:
        try:
            with well_formed():
                arrivals = _read_page(client, whole, listings[0])
        except (Refused, ServerFault):
            listings[0].url = ""
    listings = [listing for listing in listings if listing.url]
    with ledger.transaction():
        inbox.add([arrival for arrival in arrivals if inbox.has(arrival.ref)])
        inbox.save_pages(whole, {LISTED: msgspec.to_builtins(listings)})
        if not listings:
            inbox.remove(whole, inbox.of(whole)[0])


def _read_page(client: Client, whole: Ref, listing: _Listing) -> list[Arrival]:
    answer = client.get(listing.url)
    most_pages = min(len(listing.threads) / 2, _MOST_PAGES)
    is_too_long = listing.pages >= _MOST_PAGES or (not listing.pages and _number_of(answer.last) > most_pages)
    listing.url, listing.pages = "" if is_too_long else answer.next, listing.pages + 1
    if not listing.is_inline:
        return _comments_in(answer.data, whole, set(listing.threads))
    seen = set(map(thread_of, answer.data))
    listing.threads = [number for number in listing.threads if number not in seen]
    without = [] if answer.next else listing.threads
    return [Arrival(whole.beside(number), needs=(NO_INLINE,), priority=DISCOVERY) for number in without]


def _comments_in(rows: list[Json], whole: Ref, wanted: set[int]) -> list[Arrival]:
    threads: dict[int, list[Comment]] = defaultdict(list)
    for row in rows:
        if (number := thread_of(row)) in wanted:
            threads[number].append(to_comment(number, "comment", row))
    return [Arrival(whole.beside(number), None, tuple(own), (LISTED,), DISCOVERY) for number, own in threads.items()]


def _number_of(page: str) -> int:
    return int(parse_qs(urlsplit(page).query).get("page", ["0"])[0])
