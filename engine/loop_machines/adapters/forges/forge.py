"""A Forge over a REST API. Each forge gives the parts in which it differs."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.budget import Budget
from loop_machines.adapters.forges.checks import Look, await_verdict, follow_checks
from loop_machines.adapters.forges.client import Client, Refused, ServerFault, well_formed
from loop_machines.adapters.forges.dialect import Dialect, Json
from loop_machines.adapters.forges.feeds import Feeds
from loop_machines.adapters.forges.pacing import Pacing
from loop_machines.adapters.forges.posts import Posts
from loop_machines.adapters.forges.pulls import Pulls
from loop_machines.adapters.forges.pushes import note_own_push
from loop_machines.adapters.forges.reader import CHECKS, HOT, ITEM, THREAD, Reader, read_together
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.lifecycle.jobs import PullText
from loop_machines.ports.credentials import Credentials
from loop_machines.ports.forge import Attachment, Image, Listener, Origin, Post
from loop_machines.ports.store import DISCOVERY, LIVE, SWEEP, Arrival, Store

DRAIN_SECONDS = {LIVE: 10, DISCOVERY: 1, SWEEP: 1}  # before the next poll gets its turn
MAX_FAULTS_PER_CYCLE = 3
_DECIDING = (
    "autoExecuteLabel",
    "mention",
    "spawnOnUnmatched",
    "authorizedUsers",
    "control.enabled",
    "control.requireStartCommand",
)


class Parts(NamedTuple):
    dialect: Dialect
    feeds: type[Feeds]
    reader: type[Reader]
    checks: type[Look]
    posts: type[Posts]
    pulls: type[Pulls]
    arrival_from: Callable[[str, Json, str], Arrival | None]  # a webhook's event and payload, and its repository


class RestForge(ABC):
    PARTS: Parts

    def __init__(
        self,
        config: Config,
        credentials: Credentials,
        ledger: Store,
        clock: Clock,
        digests: Mapping[str, str] | None = None,
        owner: str = "",
    ) -> None:
        """With `owner`, the credentials serve only that account's repositories."""
        self.ledger, self.clock, self.owner = ledger, clock, owner
        dialect, site = self.PARTS.dialect, config.site
        self.budget = Budget(dialect, site.requests_per_minute, ledger, clock, owner)
        self.client = Client(dialect, site.api_url, credentials, self.budget, clock)
        self.access = Access(self.client, ledger, config.host)
        self.repositories, self.identity = self.access.repositories, self.access.identity
        self.pulls, self.posts = self.PARTS.pulls(self.access), self.PARTS.posts(self.access)
        self.failed: dict[str, set[int]] = defaultdict(set)  # items left until the next cycle
        self.stalled: set[str] = set()  # repositories, likewise
        self.pacing = Pacing(dialect.lists)
        self.configure(config, digests or {})

    @abstractmethod
    def label(self, ref: Ref, name: str, present: bool) -> None: ...

    @abstractmethod
    def create_label(self, repo: str, label: Json) -> bool:
        """False if the repository has one of that name."""

    @abstractmethod
    def attachments(self, text: str) -> list[str]: ...

    @abstractmethod
    def download(self, attachment: Attachment, most_bytes: int, until: float) -> Image: ...

    def configure(self, config: Config, digests: Mapping[str, str]) -> None:
        """`digests` tell each repository's rules apart."""
        self.config, self.digests, self.budget.per_minute = config, digests, config.site.requests_per_minute

    def _deciding(self, repo: str) -> str:
        """It changes whenever other items might be watched."""
        values = self.config.of(repo).values
        return repr([self.digests.get(repo), *(values[f"routing.{name}"] for name in _DECIDING)])

    # Reading

    def poll(self, repo: str, listener: Listener) -> None:
        failing = self.failed.pop(repo, set())
        self.stalled.discard(repo)
        config, lists = self.config.of(repo), 0
        try:
            if config.polling.enabled:
                feeds = self.PARTS.feeds(self.access, repo, listener, failing)
                label = config.routing.auto_execute_label if listener.wants_only_labelled(repo) else None
                with well_formed():
                    listener.introduce(repo, self.identity.login)
                    went_further = feeds.poll(label, self._deciding(repo), self.pacing.is_thorough(repo))
                lists = 1 + self.pacing.lists if went_further else 1
            now = self.client.server_now()
            watches = [each for each in self.ledger.inbox.watches(repo) if each.number not in failing]
            due = [each for each in watches if each.kind == HOT or (each.kind == CHECKS and each.since <= now + 1)]
            if due:
                self.ledger.inbox.add(Arrival(self.access.ref(repo, each.number), needs=(each.kind,)) for each in due)
            self.pacing.note_look(repo, lists, watches=3 * len(due))
        finally:
            self.budget.save()

    def drain(self, repo: str, listener: Listener) -> None:
        began, fault = self.clock.steady(), None
        try:
            while (found := self._next(repo)) and self.clock.steady() - began < DRAIN_SECONDS[found[1]]:
                number, priority = found
                try:
                    requests = self._read(self.access.ref(repo, number), listener)
                except (Refused, ServerFault) as error:
                    fault = error
                    self.failed[repo].add(number)
                    if len(self.failed[repo]) >= MAX_FAULTS_PER_CYCLE and isinstance(error, ServerFault):
                        raise
                else:
                    if priority == SWEEP:
                        self.budget.note_sweep(requests)
        except BaseException:
            self.stalled.add(repo)
            raise
        finally:
            self.budget.save()
        if fault:
            raise fault

    def backlog(self, urgent: bool = False) -> set[str]:
        waiting = self.ledger.inbox.repositories()
        return {repo for repo in self._own() if repo in waiting and self._next(repo, urgent)} if waiting else set()

    def _own(self) -> list[str]:
        return [repo for repo in self.config.repositories if self.owner in ("", repo.partition("/")[0])]

    def _next(self, repo: str, urgent: bool = False) -> tuple[int, int] | None:
        found = None if repo in self.stalled else self.ledger.inbox.first(repo, self.failed[repo])
        if not found or found[1] == LIVE:
            return found
        possible = (urgent and found[1] == DISCOVERY) or self.budget.has_room(sweep=found[1] == SWEEP)
        return found if possible and self.budget.allows_background() else None

    def read(self, ref: Ref, listener: Listener) -> None:
        self._read(ref, listener, Arrival(ref, needs=(ITEM, THREAD)))

    def _read(self, ref: Ref, listener: Listener, *more: Arrival) -> int:
        """Along with whatever is due on the items that share its session."""
        items, entry = self.ledger.items, self.ledger.items.find(ref)
        family = [each.ref for each in items.family(items.owner(entry))] if entry else []
        due = [other for other in family if other.number not in self.failed[ref.repo] and self.ledger.inbox.has(other)]
        with well_formed():
            listener.introduce(ref.repo, self.identity.login)
            readers = [self.PARTS.reader(self.access, each, listener) for each in dict.fromkeys([ref, *due])]
            read_together(readers, *more)
            for reader in filter(lambda reader: not reader.is_issue, readers):
                follow_checks(self.PARTS.checks, self.access, reader.ref, listener)
        return sum(reader.pages.requests for reader in readers)

    def look_up(self, ref: Ref) -> Item | None:
        """For a command that has no ledger to read it into."""
        try:
            row = self.client.get(f"/repos/{ref.repo}/issues/{ref.number}").data
        except Refused as refusal:
            if refusal.status in (404, 410):
                return None
            raise
        with well_formed():
            return self.client.dialect.to_item(ref.repo, row)

    def recognize(self, repo: str) -> None:
        with well_formed():
            self.repositories.about(repo)

    def pace(self, live: Collection[str]) -> float:
        return max(self.pacing.shortest_cycle(live, self.budget.lists_per_second), self.budget.pace())

    def due(self, live: Collection[str], seconds: float) -> list[str]:
        return self.pacing.due(self._own(), live, seconds * self.budget.lists_per_second)

    # Writing

    def post(self, post: Post, sending: Callable[[], None]) -> None:
        with well_formed():
            self.posts.send(post, sending)

    def edit(self, post: Post, posted: CommentId | None) -> None:
        self.budget.admit_edit()
        with well_formed():
            self.posts.edit(post, posted)

    def shows(self, post: Post) -> bool:
        with well_formed():
            return self.posts.shows(post)

    def is_list_behind(self, ref: Ref) -> bool:
        with well_formed():
            return self.posts.is_list_behind(ref)

    def retract(self, repo: str, comment: CommentId) -> None:
        self.client.request("DELETE", self.posts.path_of(repo, comment))

    def react(self, repo: str, comment: CommentId, reaction: str) -> None:
        if self.budget.allows_reaction():
            self._react(repo, comment, reaction)

    def _react(self, repo: str, comment: CommentId, reaction: str) -> None:
        self.client.request("POST", f"{self.posts.path_of(repo, comment)}/reactions", {"content": reaction})

    def origin(self, item: Item, branch: str) -> Origin:
        with well_formed():
            origin = self.pulls.origin(item, branch)
            return origin._replace(bot=self.identity.as_committer(self.config.everyone, self.config.host))

    def clone_url(self, repo: str) -> str:
        return str(self.repositories.about(repo)["url"])

    def note_push(self, repo: str, commit: str) -> None:
        note_own_push(self.ledger, repo, commit)

    def open_pull(self, item: Item, origin: Origin, text: PullText) -> Item:
        with well_formed():
            return self.pulls.open(item, origin, text)

    def describe(self, pull: Ref, text: PullText) -> None:
        with well_formed():
            self.pulls.describe(pull, text)

    def set_draft(self, pull: Ref, is_draft: bool) -> None:
        with well_formed():
            self.pulls.set_draft(pull, is_draft)

    def find_pulls(self, repo: str, is_wanted: Callable[[str], bool]) -> list[Item]:
        with well_formed():
            return self.pulls.from_branches(repo, is_wanted)

    def follow(self, pull: Item) -> None:
        self.ledger.inbox.add([Arrival(pull.ref, pull, needs=(THREAD, CHECKS))])

    def await_checks(self, pull: Ref) -> None:
        await_verdict(self.ledger, pull, self.client.server_now())
