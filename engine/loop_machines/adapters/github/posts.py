"""loop's own comments on GitHub."""

from collections.abc import Callable, Iterable

from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.posts import Posts
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Post


class GitHubPosts(Posts):
    def path_of(self, repo: str, comment: CommentId) -> str:
        area = "pulls" if comment.kind == "inline" else "issues"
        return f"{self.access.path(repo)}/{area}/comments/{comment.id}"

    def is_list_behind(self, ref: Ref) -> bool:
        counted: int = self.client.get(self.access.issue(ref)).data["comments"]  # first, as the list only grows
        return counted > len(list(self._conversation(ref)))

    def _reply(self, post: Post, sending: Callable[[], None]) -> bool:
        path = f"{self.access.pull(post.ref)}/comments/{post.under}/replies"
        try:
            self._create(path, {"body": self._text(post)}, sending)
        except Refused as refusal:  # the thread is gone, or the token's owner has a review of their own pending
            if refusal.status not in (404, 422):
                raise
            return False
        return True

    def _own_inline(self, ref: Ref) -> Iterable[Json]:
        return self.access.pages(ref).rows(f"{self.access.pull(ref)}/comments", 100)
