"""loop's own comments: in an item's conversation, or in a review's thread."""

from collections.abc import Callable

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.identity import Identity
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.repositories import Repositories
from loop_machines.adapters.github.shapes import Json, cut
from loop_machines.lifecycle import receipts
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Post
from loop_machines.ports.store import Store


class Posts:
    def __init__(self, client: Client, ledger: Store, repositories: Repositories, identity: Identity) -> None:
        self.client, self.ledger, self.repositories, self.identity = client, ledger, repositories, identity

    def _on(self, ref: Ref, area: str) -> str:
        return f"{self.repositories.path(ref.repo)}/{area}/{ref.number}"

    def path_of(self, repo: str, comment: CommentId) -> str:
        area = "pulls" if comment.kind == "inline" else "issues"
        return f"{self.repositories.path(repo)}/{area}/comments/{comment.id}"

    def send(self, post: Post, sending: Callable[[], None]) -> None:
        if post.under:
            try:
                self._create(f"{self._on(post.ref, 'pulls')}/comments/{post.under}/replies", post, sending)
                return
            except Refused as refusal:  # the thread is gone, or the token's owner has a review of their own pending
                if refusal.status not in (404, 422):
                    raise
        self._create(f"{self._on(post.ref, 'issues')}/comments", post, sending)

    def _create(self, path: str, post: Post, sending: Callable[[], None]) -> None:
        match self.client.request("POST", path, _body(post), sending=sending).data:
            case {"user": {"id": int(account)}}:
                self.identity.learn(account)

    def edit(self, post: Post, posted: CommentId | None) -> None:
        """One that a person has deleted stays so."""
        if not posted:
            row = self._find(post, "issues")
            if not row or row["user"]["id"] not in self.identity.accounts:
                return
            posted = CommentId("comment", row["id"], "")
        try:
            self.client.request("PATCH", self.path_of(post.ref.repo, posted), _body(post))
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def shows(self, post: Post) -> bool:
        return any(self._find(post, area) for area in (("pulls", "issues") if post.under else ("issues",)))

    def _find(self, post: Post, area: str) -> Json | None:
        pages = Pages(self.client, self.ledger.inbox, post.ref.beside(-1))  # no ETags: the bodies are needed
        walk = pages.walk(f"{self._on(post.ref, area)}/comments", 100, lambda row: row["id"])
        return next((row for page in walk for row in page.rows if receipts.key_of(row["body"] or "") == post.key), None)

    def is_list_behind(self, ref: Ref) -> bool:
        pages, path = Pages(self.client, self.ledger.inbox, ref.beside(-1)), self._on(ref, "issues")
        counted: int = pages.one(path, lambda row: row["comments"])  # first, as the list only grows
        return counted > sum(len(page.summary) for page in pages.walk(f"{path}/comments", 100, lambda row: row["id"]))


def _body(post: Post) -> Json:
    return {"body": cut(receipts.opening(post.key, post.receipt) + post.body)}
