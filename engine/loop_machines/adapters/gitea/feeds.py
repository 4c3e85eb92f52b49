"""Gitea's lists. It has no ETags, so each asks only for what changed since a mark."""

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.feeds import Feeds, Summary, summary_of
from loop_machines.adapters.forges.repositories import unreadable
from loop_machines.adapters.gitea.labels import labels_named
from loop_machines.lifecycle.times import iso

_FEEDS = {"comment": "/issues/comments?since={}", "item": "/issues?state=all&since={}"}


class GiteaFeeds(Feeds):
    NAMES = tuple(_FEEDS)

    def _can_filter_by(self, label: str) -> bool:
        """With two of that name, Gitea would list only the items that have both."""
        return [each["name"] for each in labels_named(self.access, self.repo, label)] == [label]

    def _walk(self, name: str) -> list[Json]:
        settled = self.client.server_now() - self.dialect.lag  # nothing can still be written with an earlier time
        since = self.marks[name] = min(self.marks.get(name, settled), settled)
        path = self.access.path(self.repo) + _FEEDS[name].format(iso(since))
        try:
            rows = list(self.pages.rows(path, self.dialect.largest_page))
        except Refused as refusal:
            raise unreadable(self.repo, refusal) from None
        if not rows:
            return []
        summaries = list(map(summary_of, rows))
        # The rows' own times bound the mark too, in case a proxy's clock is ahead of Gitea's.
        self.marks[name] = int(min(settled, max(Summary(*each).updated for each in summaries) + 1))
        seen = self.pages.learnt.get(name) or self.ledger.inbox.page(self.pages.ref, name) or []
        self.pages.learnt[name], known = summaries, set(map(tuple, seen))
        return [row for row, summary in zip(rows, summaries, strict=True) if tuple(summary) not in known]
