"""The little GraphQL that is needed: reactions and drafts for loop, and listings for the peer in the benchmark."""

import json
import re
from collections.abc import Callable
from typing import Any

from tests.support.standin.documents import Documents
from tests.support.standin.model import Comment, Item, Json, Reply, iso

_GRAPHQL_REACTIONS = {"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.I)


class GraphQL(Documents):
    def _graphql(self, text: str, args: Json) -> Reply | None:
        """Recognise each operation by a field that it selects."""

        def connection(rows: list[Any], position: Callable[[Any], list[int]], render: Callable[[Any], Json]) -> Json:
            after = json.loads(args.get("after") or "[]")  # a keyset cursor: stable while rows move
            rest = sorted((row for row in rows if position(row) > after), key=position)
            chunk = rest[: min(args["first"], 100)]
            cursor = json.dumps(position(chunk[-1])) if chunk else None
            return {
                "pageInfo": {"hasNextPage": len(rest) > len(chunk), "endCursor": cursor},
                "nodes": [render(row) for row in chunk],
            }

        def common(node: Item | Comment) -> Json:
            return {"url": self._html(node), "author": {"login": node.author} if node.author else None}

        def item_node(item: Item) -> Json:
            row = common(item) | {
                "number": item.number,
                "title": item.title,
                "updatedAt": iso(item.updated_at),
                "labels": {"nodes": [{"name": name} for name in item.labels]},
            }
            if item.is_pull:
                closes = [{"number": int(n)} for n in _CLOSES.findall(item.body)]
                row |= {"headRefName": item.branch, "body": item.body, "closingIssuesReferences": {"nodes": closes}}
            return row

        def comment_node(node: Comment) -> Json:
            return common(node) | {"id": node.node_id, "body": node.body, "createdAt": iso(node.created_at)}

        if "addReaction" in text:
            content = _GRAPHQL_REACTIONS.get(args["content"], args["content"].lower())
            self._react(self._nodes[int(args["subjectId"].rpartition("AAAB")[2])], content)
            return 200, {"data": {"addReaction": {"clientMutationId": None}}}, {}
        if found := re.search("markPullRequestReadyForReview|convertPullRequestToDraft", text):
            pull = self._nodes[int(args["id"].rpartition("AAAB")[2])]
            pull.draft = found[0] == "convertPullRequestToDraft"
            self._bump(pull)
            return 200, {"data": {found[0]: {"clientMutationId": None}}}, {}
        items = self._items[f"{args.get('owner')}/{args.get('name')}".lower()]
        if "issueOrPullRequest" in text:
            thread = None
            if 0 < args["number"] <= len(items):
                comments = self._visible(items[args["number"] - 1], "comment")
                thread = {"comments": connection(comments, lambda c: [c.id], comment_node)}
            return 200, {"data": {"repository": {"issueOrPullRequest": thread}}}, {}
        if found := re.search(r"\b(issues|pullRequests)\(", text):
            wanted = set(args.get("labels") or ())  # any one label matches, unlike REST
            rows = [
                item
                for item in items
                if item.state == "open"
                and item.is_pull == (found[1] != "issues")
                and (not wanted or wanted.intersection(item.labels))
            ]
            listing = connection(rows, lambda item: [-item.updated_at, -item.id], item_node)
            return 200, {"data": {"repository": {"hasIssuesEnabled": True, found[1]: listing}}}, {}
        return None
