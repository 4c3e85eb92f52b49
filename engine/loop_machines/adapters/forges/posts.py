"""loop's own comments: in an item's conversation, or in a review's thread."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.lifecycle import receipts
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Post


class Posts(ABC):
    def __init__(self, access: Access) -> None:
        self.access, self.client = access, access.client

    @abstractmethod
    def path_of(self, repo: str, comment: CommentId) -> str: ...

    @abstractmethod
    def is_list_behind(self, ref: Ref) -> bool: ...

    @abstractmethod
    def _reply(self, post: Post, sending: Callable[[], None]) -> bool:
        """In the review thread that it is under. False if that cannot be done."""

    @abstractmethod
    def _own_inline(self, ref: Ref) -> Iterable[Json]:
        """Among others, perhaps."""

    def send(self, post: Post, sending: Callable[[], None]) -> None:
        if not (post.under and self._reply(post, sending)):
            self._create(f"{self.access.issue(post.ref)}/comments", {"body": self._text(post)}, sending)

    def edit(self, post: Post, posted: CommentId | None) -> None:
        """One that a person has deleted stays so."""
        if not posted:
            row = _among(self._conversation(post.ref), post)
            if not row or row["user"]["id"] not in self.access.identity.accounts:
                return
            posted = CommentId("comment", row["id"], "")
        try:
            self.client.request("PATCH", self.path_of(post.ref.repo, posted), {"body": self._text(post)})
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def shows(self, post: Post) -> bool:
        if post.under and _among(self._own_inline(post.ref), post):
            return True
        return bool(_among(self._conversation(post.ref), post))

    def _create(self, path: str, body: Json, sending: Callable[[], None]) -> None:
        match self.client.request("POST", path, body, sending=sending).data:
            case {"user": {"id": int(account)}}:
                self.access.identity.learn(account)

    def _conversation(self, ref: Ref) -> Iterable[Json]:
        return self.access.pages(ref).rows(f"{self.access.issue(ref)}/comments", self.access.dialect.thread_page)

    def _text(self, post: Post) -> str:
        dialect, text = self.access.dialect, receipts.opening(post.key, post.receipt) + post.body
        if len(text) <= dialect.longest_post:
            return text
        mark = f"\n\n… (cut to {dialect.name}'s limit; `loop logs` has the rest)"
        return text[: dialect.longest_post - len(mark)] + mark


def _among(rows: Iterable[Json], post: Post) -> Json | None:
    return next((row for row in rows if receipts.key_of(row["body"] or "") == post.key), None)
