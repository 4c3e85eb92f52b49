"""Gitea's webhooks are only hints to read an item: a review's has no id, and an inline reply's looks like a comment."""

from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.reader import ITEM, THREAD
from loop_machines.adapters.gitea.reader import AFRESH
from loop_machines.adapters.gitea.shapes import GITEA
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Arrival


def arrival_from(event: str, payload: Json, repo: str) -> Arrival | None:
    item = payload.get("issue") or payload.get("pull_request")
    if not item:
        return None
    is_revision = event == "issue_comment" and payload["action"] != "created"
    needs = (ITEM, THREAD, AFRESH) if is_revision else (ITEM, THREAD)
    return Arrival(Ref(GITEA.forge, repo, int(item["number"])), needs=needs)
