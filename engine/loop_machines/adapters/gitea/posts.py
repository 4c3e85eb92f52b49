"""loop's own comments on Gitea, where a reply to an inline comment is a review on the same line."""

from collections.abc import Callable, Iterator

from loop_machines.adapters.forges.dialect import WHOLE, Json
from loop_machines.adapters.forges.posts import Posts
from loop_machines.adapters.gitea.shapes import is_submitted
from loop_machines.lifecycle.comments import Comment, CommentId
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Post


class GiteaPosts(Posts):
    def path_of(self, repo: str, comment: CommentId) -> str:
        return f"{self.access.path(repo)}/issues/comments/{comment.id}"

    def is_list_behind(self, ref: Ref) -> bool:
        """Its lists come from the database that it writes to."""
        return False

    def _reply(self, post: Post, sending: Callable[[], None]) -> bool:
        """Not while the token's owner has a review pending, which the reply would publish."""
        opener = self._opener(post)
        if not (opener and opener.line) or any(row["state"] == "PENDING" for row in self._own_reviews(post.ref)):
            return False
        position = {"old_position" if opener.side == "old" else "new_position": opener.line}
        review = {"event": "COMMENT", "comments": [{"path": opener.path, "body": self._text(post), **position}]}
        self._create(f"{self.access.pull(post.ref)}/reviews", review, sending)
        return True

    def _opener(self, post: Post) -> Comment | None:
        ledger, key = self.access.ledger, f"inline:{post.under}"
        entry = ledger.items.find(post.ref)
        stored = ledger.comments.among(entry.id, [key]).get(key) if entry else None
        return stored.comment if stored else None

    def _own_inline(self, ref: Ref) -> Iterator[Json]:
        for review in reversed(self._own_reviews(ref)):
            if is_submitted(review) and review["comments_count"]:
                yield from self.access.pages(ref).rows(
                    f"{self.access.pull(ref)}/reviews/{review['id']}/comments", WHOLE
                )

    def _own_reviews(self, ref: Ref) -> list[Json]:
        """Everyone's, if the token may not ask whose it is."""
        own = self.access.identity.login()
        rows = self.access.pages(ref).rows(f"{self.access.pull(ref)}/reviews", WHOLE)
        return [row for row in rows if not own or (row["user"] or {}).get("login") == own]
