"""Which repository a name means. Records follow GitHub's id, so a rename replays nothing."""

from typing import Any

from loop_machines.adapters.github.client import Client, Refused
from loop_machines.adapters.github.pages import Pages
from loop_machines.adapters.github.shapes import FORGE, Json
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Store


class Repositories:
    def __init__(self, client: Client, ledger: Store) -> None:
        self.client = client
        self.ledger = ledger

    def about(self, repo: str) -> dict[str, Any]:
        return dict(self.ledger.get(f"repository {repo}") or self.identify(repo))

    def path(self, repo: str) -> str:
        return f"/repos/{self.about(repo)['name']}"

    def identify(self, repo: str) -> dict[str, Any]:
        ledger = self.ledger
        pages = Pages(self.client, self.ledger.inbox, Ref(FORGE, repo, 0))
        known = ledger.get(f"repository {repo}", {})
        try:
            about: dict[str, Any] = pages.one(f"/repos/{known.get('name', repo)}", _summary)
        except Refused as refusal:
            raise unreadable(repo, refusal) from None
        if known and known["id"] != about["id"]:
            raise Failure(
                f"{repo} is now a different repository from the one in the ledger; use a new state.root for it"
            )
        with ledger.transaction():
            former = ledger.get(f"name {about['id']}", repo)
            if former != repo:
                if former in ledger.get("repositories", []):
                    raise Failure(f"{repo} and {former} are the same repository; list it once")
                ledger.rename_repository(former, repo)
            if about != known:
                ledger.put(f"name {about['id']}", repo)
                ledger.put(f"repository {repo}", about)
            if about["name"] not in (repo, known.get("name")):
                detail = f"{repo} is now {about['name']}; loop follows it, and you can put the new name in loop.yaml"
                ledger.history.log(self.client.clock.now(), "poll.renamed", detail=detail)
            pages.save()
        return about


def unreadable(repo: str, refusal: Refused) -> Failure:
    hint = "it does not exist, or the token cannot see it" if refusal.status == 404 else "check the token's permissions"
    return Failure(f"{refusal}: {hint}", f"{repo} could not be read")


def _summary(row: Json) -> dict[str, Any]:
    return {"id": row["id"], "name": row["full_name"].lower(), "base": row["default_branch"], "url": row["clone_url"]}
