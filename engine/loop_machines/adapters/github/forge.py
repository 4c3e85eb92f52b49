"""GitHub as a Forge."""

from functools import cached_property
from urllib.parse import quote

from loop_machines.adapters.forges.client import Refused, well_formed
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.forge import Parts, RestForge
from loop_machines.adapters.github import bulk
from loop_machines.adapters.github.attachments import Attachments
from loop_machines.adapters.github.checks import GitHubChecks
from loop_machines.adapters.github.deliveries import arrival_from
from loop_machines.adapters.github.feeds import GitHubFeeds
from loop_machines.adapters.github.graphql import mutate
from loop_machines.adapters.github.posts import GitHubPosts
from loop_machines.adapters.github.pulls import GitHubPulls
from loop_machines.adapters.github.reader import GitHubReader
from loop_machines.adapters.github.shapes import GITHUB
from loop_machines.lifecycle.comments import CommentId
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Attachment, Image, Listener
from loop_machines.ports.store import Arrival

_GRAPHQL_REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}
_REACT = (
    "mutation($subjectId: ID!, $content: ReactionContent!) { addReaction(input: {subjectId: "
    "$subjectId, content: $content}) { clientMutationId } }"
)


class GitHub(RestForge):
    PARTS = Parts(GITHUB, GitHubFeeds, GitHubReader, GitHubChecks, GitHubPosts, GitHubPulls, arrival_from)

    def _read(self, ref: Ref, listener: Listener, *more: Arrival) -> int:
        if ref.number != bulk.WHOLE_REPOSITORY:
            return super()._read(ref, listener, *more)
        bulk.advance(self.client, self.ledger, ref.repo)
        return 1

    def _react(self, repo: str, comment: CommentId, reaction: str) -> None:
        if comment.kind != "review":
            super()._react(repo, comment, reaction)
            return
        variables = {"subjectId": comment.public_id, "content": _GRAPHQL_REACTIONS.get(reaction, reaction.upper())}
        with well_formed():
            mutate(self.client, _REACT, variables)  # REST has no reactions for a review

    def label(self, ref: Ref, name: str, present: bool) -> None:
        path = f"{self.access.issue(ref)}/labels"
        if present:
            self.client.request("POST", path, {"labels": [name]})
            return
        try:
            self.client.request("DELETE", f"{path}/{quote(name, safe='')}")
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def create_label(self, repo: str, label: Json) -> bool:
        try:
            self.client.request("POST", f"/repos/{repo}/labels", label)
        except Refused as refusal:
            if refusal.status != 422:
                raise
            return False
        return True

    @cached_property
    def _attached(self) -> Attachments:
        return Attachments(self.client)

    def attachments(self, text: str) -> list[str]:
        return self._attached.urls_in(text)

    def download(self, attachment: Attachment, most_bytes: int, until: float) -> Image:
        ref, comment = attachment.ref, attachment.comment
        source = self.posts.path_of(ref.repo, comment) if comment else self.access.issue(ref)
        if comment and comment.kind == "review":
            source = f"{self.access.pull(ref)}/reviews/{comment.id}"
        with well_formed():
            return self._attached.fetch(attachment, source, most_bytes, until)
