"""How one forge's API differs from another's, as far as values and small functions can say."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.items import Item

Json = dict[str, Any]
WHOLE = 0  # in place of a page's size, for a list that comes in one answer


class WriteLimits(NamedTuple):
    gap: float  # seconds between two
    per_hour: int
    before_reactions_stop: int  # in an hour, so that replies keep the rest
    before_edits_stop: int


class Dialect(NamedTuple):
    forge: str  # as a ref has it
    name: str
    headers: Mapping[str, str]
    paging: str  # the query for a list's first page of `{size}` rows
    largest_page: int
    thread_page: int  # for an item's comments and reviews
    has_links: bool  # to each list's next page. Otherwise X-Total-Count says whether there is one
    lag: float  # seconds that a list may trail a write
    lists: int  # that a thorough look at a repository reads
    writes: WriteLimits | None
    longest_post: int
    longest_title: int
    commit_address: str  # that ties a commit to the account with that `{id}` and `{login}` on `{host}`
    to_item: Callable[[str, Json], Item]
    to_comment: Callable[[int, str, Json], Comment]
    to_pull: Callable[[Json], Json]  # its summary
    repository_id: Callable[[Json], int | str]  # the same after a rename, and no other repository's
    clone_url: Callable[[str, Json], str]  # from the API's URL and the repository
