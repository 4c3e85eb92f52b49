"""Which repository a name means. Records follow the forge's id, so a rename replays nothing."""

from typing import Any

from loop_machines.adapters.forges.client import Client, Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.pages import Pages
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.store import Store, alias_key

_HOST = "host"  # in the ledger's meta: the one that its records are of


class Repositories:
    def __init__(self, client: Client, ledger: Store, host: str) -> None:
        self.client = client
        self.ledger = ledger
        self.host = host
        self._has_moved = ledger.get(_HOST, host) != host

    def about(self, repo: str) -> dict[str, Any]:
        known = None if self._has_moved else self.ledger.get(f"repository {repo}")
        return dict(known or self.identify(repo))

    def path(self, repo: str) -> str:
        return f"/repos/{self.about(repo)['name']}"

    def identify(self, repo: str) -> dict[str, Any]:
        ledger = self.ledger
        pages = Pages(self.client, self.ledger.inbox, Ref(self.client.dialect.forge, repo, 0))
        known = ledger.get(f"repository {repo}", {})
        try:
            about: dict[str, Any] = pages.one(f"/repos/{known.get('name', repo)}", self._summary)
        except Refused as refusal:
            raise unreadable(repo, refusal) from None
        if self._has_moved and known.get("id") != about["id"]:  # else the same server has a new address
            raise Failure(f"this state root serves {ledger.get(_HOST)}; use a new state.root for {self.host}")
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
                ledger.put(alias_key(former), repo)
            if about != known:
                ledger.put(f"name {about['id']}", repo)
                ledger.put(f"repository {repo}", about)
            if about["name"] not in (repo, known.get("name")):
                detail = f"{repo} is now {about['name']}; loop follows it, and you can put the new name in loop.yaml"
                ledger.put(alias_key(about["name"]), repo)
                ledger.history.log(self.client.clock.now(), "poll.renamed", detail=detail)
            if ledger.get(_HOST) != self.host:
                ledger.put(_HOST, self.host)
            pages.save()
        self._has_moved = False
        return about

    def _summary(self, row: Json) -> dict[str, Any]:
        dialect = self.client.dialect
        return {
            "id": dialect.repository_id(row),
            "name": row["full_name"].lower(),
            "base": row["default_branch"],
            "url": dialect.clone_url(self.client.url, row),
        }


def unreadable(repo: str, refusal: Refused) -> Failure:
    hint = "it does not exist, or the token cannot see it" if refusal.status == 404 else "check the token's permissions"
    return Failure(f"{refusal}: {hint}", f"{repo} could not be read")
