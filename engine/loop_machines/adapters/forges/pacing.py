"""Which repositories a cycle looks at, when their lists do not all fit in it. Requests go where sessions are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

LIVE_LOOKS_PER_QUIET_LOOK = 7
_QUICK_SHARE = 0.85  # the rest is for thorough looks, since a comment now and then leaves its item unchanged
_CHANGES_SHARE = 0.5  # beside the looks' own requests, for following up the changes that they find


@dataclass
class _Turn:
    """Each credit grows by a share in each cycle, and buys one look once it is whole."""

    look: float
    thoroughness: float
    lists: int = 1  # that its last look read, beside those read only to be thorough. All but one follow up a change
    watches: int = 0  # requests for its pull requests


class Pacing:
    def __init__(self, lists: int) -> None:
        """A thorough look reads that many. A quick one reads the items, and the comments too if those changed."""
        self.lists = lists
        self._turns: dict[str, _Turn] = {}
        self._quick: set[str] = set()

    def is_thorough(self, repo: str) -> bool:
        return repo not in self._quick

    def note_look(self, repo: str, lists: int, watches: int) -> None:
        if turn := self._turns.get(repo):
            turn.lists, turn.watches = lists, watches

    def shortest_cycle(self, live: Collection[str], per_second: float) -> float:
        live_cost, quiet_cost = self._costs(live)
        sparing = (live_cost + quiet_cost / LIVE_LOOKS_PER_QUIET_LOOK) / _QUICK_SHARE
        sparing = max(sparing, (sparing + self._changes_cost(live)) / (1 + _CHANGES_SHARE))
        return min(sparing, self._thorough_cost()) / per_second

    def due(self, repositories: Sequence[str], live: Collection[str], requests: float) -> list[str]:
        """For a cycle that may make that many."""
        new = [repo for repo in repositories if repo not in self._turns]
        self._turns = {repo: self._turns.get(repo) or _staggered(at) for at, repo in enumerate(repositories)}
        if new or round(requests, 6) >= self._thorough_cost():
            self._quick = set()
            return list(repositories)
        live_cost, quiet_cost = self._costs(live)
        requests = min(requests, requests * (1 + _CHANGES_SHARE) - self._changes_cost(live))
        quiet_share = min(1.0, (requests * _QUICK_SHARE - live_cost) / (quiet_cost or 1))
        quiet_share = max(quiet_share, 1 / LIVE_LOOKS_PER_QUIET_LOOK)
        looks = sum(1 if repo in live else quiet_share for repo in repositories)
        spare = max(requests - live_cost - quiet_share * quiet_cost, requests * (1 - _QUICK_SHARE))
        thorough_share = min(1.0, spare / (looks * (self.lists - 1)))
        due = []
        for repo, turn in self._turns.items():
            turn.look += 1 if repo in live else quiet_share
            if turn.look >= 1:
                due.append(repo)
                self._take(repo, turn, thorough_share)
        return due

    def _take(self, repo: str, turn: _Turn, thorough_share: float) -> None:
        turn.look -= 1
        turn.thoroughness += thorough_share
        if turn.thoroughness >= 1:
            turn.thoroughness -= 1
            self._quick.discard(repo)
        else:
            self._quick.add(repo)

    def _costs(self, live: Collection[str]) -> tuple[int, int]:
        """Of a quick look at each live repository, and at each other."""
        costs = {repo: min(turn.lists, 1) + turn.watches for repo, turn in self._turns.items()}
        live_cost = sum(cost for repo, cost in costs.items() if repo in live)
        return live_cost, sum(costs.values()) - live_cost

    def _changes_cost(self, live: Collection[str]) -> float:
        """In a cycle, if each repository goes on changing as it last did."""
        further = {repo: max(turn.lists - 1, 0) for repo, turn in self._turns.items()}
        return sum(cost if repo in live else cost / LIVE_LOOKS_PER_QUIET_LOOK for repo, cost in further.items())

    def _thorough_cost(self) -> int:
        return sum((self.lists if turn.lists else 0) + turn.watches for turn in self._turns.values())


def _staggered(at: int) -> _Turn:
    """Multiples of an irrational number spread evenly, however many there are."""
    return _Turn(look=at * 0.618034 % 1, thoroughness=at * 0.414214 % 1)
