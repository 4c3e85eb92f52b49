"""GitHub as a Forge."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode

from engine.adapters.clock import Clock
from engine.adapters.github.budget import WRITES_BEFORE_REACTIONS_STOP, Budget
from engine.adapters.github.checks import follow_checks
from engine.adapters.github.client import Client, Refused, ServerFault
from engine.adapters.github.feeds import Feeds
from engine.adapters.github.pages import Pages
from engine.adapters.github.reader import CHECKS, ITEM, THREAD, Reader, read_together
from engine.adapters.github.repositories import Repositories
from engine.adapters.github.shapes import to_item
from engine.adapters.ledger import Ledger
from engine.adapters.ledger.inbox import DISCOVERY, LIVE, SWEEP, Arrival
from engine.lifecycle.config import Config
from engine.lifecycle.ports import Listener, Origin
from engine.lifecycle.things import MARKER, Comment, Failure, Item, Ref

MAX_COMMENT = 65_536
DRAIN_SECONDS = {LIVE: 10, DISCOVERY: 1, SWEEP: 1}  # before the next poll gets its turn
MAX_FAULTS_PER_CYCLE = 3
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
    def __init__(self, config: Config, token: str, ledger: Ledger, clock: Clock, machines: str = "") -> None:
        self.ledger, self.clock = ledger, clock
        self.budget = Budget(config["github.requestsPerMinute"], ledger, clock)
        self.client = Client(config["github.apiUrl"], token, self.budget, clock)
        self.repositories = Repositories(self.client, ledger)
        self.failed: dict[str, set[int]] = defaultdict(set)  # items left until the next cycle
        self.stalled: set[str] = set()  # repositories, likewise
        self.requests: dict[str, int] = {}  # that each one's last cycle needed
        self.configure(config, machines)

    def configure(self, config: Config, machines: str) -> None:
        self.config, self.budget.per_minute = config, config["github.requestsPerMinute"]
        deciding = (
            "autoExecuteLabel",
            "spawnOnUnmatched",
            "authorizedUsers",
            "control.enabled",
            "control.requireStartCommand",
        )
        self.policy = repr([machines, *(config[f"routing.{name}"] for name in deciding)])

    # Reading

    def poll(self, repo: str, listener: Listener) -> None:
        failing = self.failed.pop(repo, set())
        self.stalled.discard(repo)
        config, requests = self.config, 0
        try:
            if config["polling.enabled"]:
                feeds = Feeds(self.client, self.ledger, self.repositories, repo, listener, failing)
                everything = config["routing.spawnOnUnmatched"] == "always"
                with _well_formed():
                    feeds.poll(None if everything else config["routing.autoExecuteLabel"], self.policy)
                requests = 3
            if watches := [watch for watch in self.ledger.inbox.watches(repo) if watch[0] not in failing]:
                self.ledger.inbox.add(Arrival(Ref(repo, number), needs=(kind,)) for number, kind in watches)
            self.requests[repo] = requests + 2 * len(watches)
        finally:
            self.budget.save()

    def drain(self, repo: str, listener: Listener) -> None:
        began, fault = self.clock.steady(), None
        try:
            while (found := self._next(repo)) and self.clock.steady() - began < DRAIN_SECONDS[found[1]]:
                number, priority = found
                try:
                    requests = self._read(Ref(repo, number), listener)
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
        return {repo for repo in self.config["repositories"] if self._next(repo, urgent)}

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
            readers = [
                Reader(self.client, self.ledger, self.repositories, each, listener)
                for each in dict.fromkeys([ref, *due])
            ]
            read_together(readers, *more)
            for reader in readers:
                follow_checks(self.client, self.ledger, reader.path, reader.ref, listener)
        return sum(reader.pages.requests for reader in readers)

    def pace(self) -> float:
        return self.budget.pace(sum(self.requests.values()))

    # Writing

    def _issue(self, ref: Ref) -> str:
        return f"{self.repositories.path(ref.repo)}/issues/{ref.number}"

    def post(self, ref: Ref, body: str, key: str, again: bool) -> None:
        # The marker comes first, where no unclosed fence or quote in the body can swallow it.
        opening = f"{MARKER}\n<!-- loop:{key} -->\n\n"
        if again:
            pages = Pages(self.client, self.ledger.inbox, Ref(ref.repo, -1))  # no ETags: the bodies are needed
            with _well_formed():
                walk = pages.walk(
                    f"{self._issue(ref)}/comments", 100, lambda row: f"loop:{key}" in (row.get("body") or "")
                )
                if any(any(page.summary) for page in walk):
                    return
        if len(opening + body) > MAX_COMMENT:
            body = body[: MAX_COMMENT - len(opening + _CUT)] + _CUT
        self.client.request("POST", f"{self._issue(ref)}/comments", {"body": opening + body})

    def react(self, repo: str, comment: Comment, reaction: str) -> None:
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

    def origin(self, item: Item) -> Origin:
        about, number = self.repositories.about(item.ref.repo), item.ref.number
        if not item.pull:
            return Origin(about["url"], about["base"], f"loop/issue-{number}", f"refs/heads/loop/issue-{number}")
        with _well_formed():
            head = self.client.get(f"{self.repositories.path(item.ref.repo)}/pulls/{number}").data["head"]
            if (head["repo"] or {}).get("id") != about["id"]:
                return Origin(
                    about["url"], about["base"], f"loop/pull-{number}", f"refs/pull/{number}/head", False, True
                )
            return Origin(
                about["url"], about["base"], head["ref"], f"refs/heads/{head['ref']}", head["ref"] != about["base"]
            )

    def open_pull(self, item: Item, origin: Origin) -> Item:
        repo = item.ref.repo
        path, owner = f"{self.repositories.path(repo)}/pulls", self.repositories.about(repo)["name"].partition("/")[0]
        with _well_formed():
            rows = self.client.get(f"{path}?{urlencode({'state': 'open', 'head': f'{owner}:{origin.branch}'})}").data
            own = [row for row in rows if row["head"]["label"].lower() == f"{owner}:{origin.branch}".lower()]
            if not own:
                body = f"{MARKER}\n\nCloses #{item.ref.number}\n\nComments and reviews here reach that issue's agent."
                wanted = {"title": item.title, "head": origin.branch, "base": origin.base, "body": body, "draft": True}
                try:
                    own = [self.client.request("POST", path, wanted).data]
                except Refused as refusal:
                    cause = f"the branch `{origin.branch}` was pushed, but GitHub refused a draft pull request for it"
                    raise Failure(str(refusal), cause) from None
            pull = to_item(repo, own[0])
        self.ledger.inbox.add([Arrival(pull.ref, pull, needs=(THREAD, CHECKS))])
        return pull
