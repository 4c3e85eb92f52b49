"""GitHub's lists: three fixed URLs, whose answer is a free 304 when nothing changed."""

from loop_machines.adapters.forges.client import Refused, ServerFault
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.feeds import Feeds, Summary, summary_of
from loop_machines.adapters.forges.repositories import unreadable
from loop_machines.adapters.github import bulk
from loop_machines.lifecycle.items import Item
from loop_machines.ports.store import Arrival

PAGE = 50
SMALLEST_PAGE = 6
_ABSENT = -1  # in place of a count of faults, for a feed that does not exist
_NEWEST_FIRST = "sort=updated&direction=desc"
_FEEDS = {
    "comment": f"/issues/comments?{_NEWEST_FIRST}",
    "inline": f"/pulls/comments?{_NEWEST_FIRST}",
    "item": f"/issues?state=all&{_NEWEST_FIRST}",
}


class GitHubFeeds(Feeds):
    NAMES = tuple(_FEEDS)

    def _ahead_of(self, unseen: list[Item]) -> list[Arrival]:
        return bulk.plan(self.ledger, self.access.path(self.repo), unseen)

    def _walk(self, name: str) -> list[Json] | None:
        faults = self.faults.get(name, 0)
        mark = self.marks.get(name)
        if faults == _ABSENT:
            return None
        changed = []
        newest = mark or 0
        learnt = dict(self.pages.learnt)
        halved = PAGE // 2 ** (faults // 2)  # a smaller page may not time out
        size = max(min(self.marks.get(f"{name} page", PAGE), halved), SMALLEST_PAGE)
        try:
            for page in self.pages.walk(self.access.path(self.repo) + _FEEDS[name], int(size), summary_of):
                changed += [row for row, now in zip(page.rows, page.summary, strict=False) if now not in page.before]
                stamps = [Summary(*stored).updated for stored in page.summary]
                newest = max([newest, *stamps])
                if mark is None or not stamps or stamps[-1] < mark - self.dialect.lag:
                    break
        except (Refused, ServerFault) as error:
            if name == "item":
                raise unreadable(self.repo, error) if isinstance(error, Refused) else error from None
            self.pages.learnt = learnt
            self.faults[name] = _ABSENT if isinstance(error, Refused) else faults + 1
            return None
        self.marks |= {name: newest, f"{name} page": size}
        self.faults.pop(name, None)
        return changed
