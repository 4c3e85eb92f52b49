"""GitHub as a Forge."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote

from loop_machines.adapters.clock import Clock
from loop_machines.adapters.github.activities import note_own_push
from loop_machines.adapters.github.budget import WRITES_BEFORE_REACTIONS_STOP, Budget
from loop_machines.adapters.github.checks import follow_checks
from loop_machines.adapters.github.client import Client, Refused, ServerFault
from loop_machines.adapters.github.feeds import Feeds
from loop_machines.adapters.github.identity import Identity
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.pulls import Pulls
from loop_machines.adapters.github.reader import CHECKS, ITEM, THREAD, Reader, read_together
from loop_machines.adapters.github.repositories import Repositories
from loop_machines.adapters.github.shapes import FORGE
from loop_machines.lifecycle import receipts
from loop_machines.lifecycle.branches import round_of
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Item, Ref
from loop_machines.ports.credentials import Credentials
from loop_machines.ports.forge import Listener, Origin, Post
from loop_machines.ports.store import DISCOVERY, LIVE, SWEEP, Arrival, Store

MAX_COMMENT = 65_536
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
_CUT = "\n\n… (cut to GitHub's limit; `loop logs` has the rest)"
_GRAPHQL_REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}
_REACT = (
    "mutation($subjectId: ID!, $content: ReactionContent!) { addReaction(input: {subjectId: "
    "$subjectId, content: $content}) { clientMutationId } }"
)


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ServerFault(f"GitHub's answer was not in the expected shape ({error!r})") from error


class GitHub:
    def __init__(
        self,
        config: Config,
        credentials: Credentials,
        ledger: Store,
        clock: Clock,
        digests: Mapping[str, str] | None = None,
    ) -> None:
        self.ledger, self.clock = ledger, clock
        self.budget = Budget(config.github.requests_per_minute, ledger, clock)
        self.client = Client(config.github.api_url, credentials, self.budget, clock)
        self.repositories = Repositories(self.client, ledger)
        self.identity = Identity(self.client, ledger)
        self.pulls = Pulls(self.client, ledger, self.repositories)
        self.failed: dict[str, set[int]] = defaultdict(set)  # items left until the next cycle
        self.stalled: set[str] = set()  # repositories, likewise
        self.requests: dict[str, int] = {}  # that each one's last cycle needed
        self.configure(config, digests or {})

    def configure(self, config: Config, digests: Mapping[str, str]) -> None:
        """`digests` tell each repository's rules apart."""
        self.config, self.digests, self.budget.per_minute = config, digests, config.github.requests_per_minute

    def _deciding(self, repo: str) -> str:
        """It changes whenever other items might be watched."""
        values = self.config.of(repo).values
        return repr([self.digests.get(repo), *(values[f"routing.{name}"] for name in _DECIDING)])

    # Reading

    def poll(self, repo: str, listener: Listener) -> None:
        failing = self.failed.pop(repo, set())
        self.stalled.discard(repo)
        config, requests = self.config.of(repo), 0
        try:
            if config.polling.enabled:
                feeds = Feeds(self.client, self.ledger, self.repositories, repo, listener, failing)
                label = config.routing.auto_execute_label if listener.wants_only_labelled(repo) else None
                with _well_formed():
                    listener.introduce(repo, self.identity.login)
                    feeds.poll(label, self._deciding(repo))
                requests = 3
            if watches := [watch for watch in self.ledger.inbox.watches(repo) if watch[0] not in failing]:
                self.ledger.inbox.add(Arrival(Ref(FORGE, repo, number), needs=(kind,)) for number, kind in watches)
            self.requests[repo] = requests + 2 * len(watches)
        finally:
            self.budget.save()

    def drain(self, repo: str, listener: Listener) -> None:
        began, fault = self.clock.steady(), None
        try:
            while (found := self._next(repo)) and self.clock.steady() - began < DRAIN_SECONDS[found[1]]:
                number, priority = found
                try:
                    requests = self._read(Ref(FORGE, repo, number), listener)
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
        return {repo for repo in self.config.repositories if self._next(repo, urgent)}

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
        with _well_formed():
            listener.introduce(ref.repo, self.identity.login)
            readers = [
                Reader(self.client, self.ledger, self.repositories, self.identity, each, listener)
                for each in dict.fromkeys([ref, *due])
            ]
            read_together(readers, *more)
            for reader in readers:
                follow_checks(self.client, self.ledger, reader.path, reader.ref, listener)
        return sum(reader.pages.requests for reader in readers)

    def recognize(self, repo: str) -> None:
        with _well_formed():
            self.repositories.about(repo)

    def pace(self) -> float:
        return self.budget.pace(sum(self.requests.copy().values()))

    # Writing

    def _issue(self, ref: Ref) -> str:
        return f"{self.repositories.path(ref.repo)}/issues/{ref.number}"

    def post(self, post: Post, sending: Callable[[], None]) -> None:
        opening, body = receipts.opening(post.key, post.receipt), post.body
        if len(opening + body) > MAX_COMMENT:
            body = body[: MAX_COMMENT - len(opening + _CUT)] + _CUT
        path = f"{self._issue(post.ref)}/comments"
        match self.client.request("POST", path, {"body": opening + body}, sending=sending).data:
            case {"user": {"id": int(account)}}:
                self.identity.learn(account)

    def shows(self, post: Post) -> bool:
        pages = Pages(self.client, self.ledger.inbox, post.ref.beside(-1))  # no ETags: the bodies are needed
        with _well_formed():
            walk = pages.walk(f"{self._issue(post.ref)}/comments", 100, lambda row: receipts.key_of(row["body"] or ""))
            return any(post.key in page.summary for page in walk)

    def is_list_behind(self, ref: Ref) -> bool:
        pages = Pages(self.client, self.ledger.inbox, ref.beside(-1))
        with _well_formed():
            counted: int = pages.one(self._issue(ref), lambda row: row["comments"])  # first, as the list only grows
            walk = pages.walk(f"{self._issue(ref)}/comments", 100, lambda row: row["id"])
            return counted > sum(len(page.summary) for page in walk)

    def retract(self, repo: str, comment: CommentId) -> None:
        self.client.request("DELETE", f"{self.repositories.path(repo)}/issues/comments/{comment.id}")

    def react(self, repo: str, comment: CommentId, reaction: str) -> None:
        if len(self.budget.writes()) >= WRITES_BEFORE_REACTIONS_STOP:
            return
        if comment.kind == "review":  # REST has no reactions for these
            variables = {"subjectId": comment.public_id, "content": _GRAPHQL_REACTIONS.get(reaction, reaction.upper())}
            url = self.client.url.removesuffix("/v3") + "/graphql"
            self.client.request("POST", url, {"query": _REACT, "variables": variables})
        else:
            area = "pulls" if comment.kind == "inline" else "issues"
            path = f"{self.repositories.path(repo)}/{area}/comments/{comment.id}/reactions"
            self.client.request("POST", path, {"content": reaction})

    def label(self, ref: Ref, name: str, present: bool) -> None:
        if present:
            self.client.request("POST", f"{self._issue(ref)}/labels", {"labels": [name]})
            return
        try:
            self.client.request("DELETE", f"{self._issue(ref)}/labels/{quote(name, safe='')}")
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def origin(self, item: Item, branch: str) -> Origin:
        with _well_formed():
            return self.pulls.origin(item, branch)

    def note_push(self, repo: str, commit: str) -> None:
        note_own_push(self.ledger, repo, commit)

    def open_pull(self, item: Item, origin: Origin) -> Item:
        with _well_formed():
            return self.pulls.open(item, origin)

    def find_pulls(self, issue: Item) -> list[Item]:
        with _well_formed():
            return self.pulls.from_branches(issue.ref.repo, lambda branch: round_of(branch, issue) > 0)

    def follow(self, pull: Item) -> None:
        self.ledger.inbox.add([Arrival(pull.ref, pull, needs=(THREAD, CHECKS))])
