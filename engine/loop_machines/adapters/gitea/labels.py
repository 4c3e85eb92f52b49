"""Gitea's labels: they go by id, names may repeat, and none is made by being added to an item."""

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.client import Refused
from loop_machines.adapters.forges.dialect import Json
from loop_machines.lifecycle.items import Ref

_COLOUR = "#ededed"
_NOT_AN_ORGANIZATIONS = 405  # the answer to a request for such a repository's teams
UNLISTED = "without the scope read:organization, the token cannot see whether the organization has it"


def labels_named(access: Access, repo: str, name: str) -> list[Json]:
    """The repository's own, beside which its organization may have more."""
    rows = access.pages(access.ref(repo, 0)).rows(f"{access.path(repo)}/labels", access.dialect.largest_page)
    return _named(list(rows), name)


def exists(access: Access, repo: str, name: str) -> bool | None:
    """None if it may be one of an organization's that the token cannot list."""
    client, path = access.client, access.path(repo)
    in_use = [label for item in client.get(f"{path}/issues?state=all").data for label in item["labels"]]
    if labels_named(access, repo, name) or _named(in_use, name):
        return True
    try:
        client.get(f"{path}/teams")
        rows = access.pages(access.ref(repo, 0)).rows(f"/orgs/{path.split('/')[2]}/labels", access.dialect.largest_page)
        return bool(_named(list(rows), name))
    except Refused as refusal:
        return False if refusal.status == _NOT_AN_ORGANIZATIONS else None


def add(access: Access, ref: Ref, name: str) -> None:
    path = f"{access.issue(ref)}/labels"
    if _named(access.client.request("POST", path, {"labels": [name]}).data, name):
        return
    existing = labels_named(access, ref.repo, name)
    wanted = {"name": name, "color": _COLOUR}
    label = existing[0] if existing else access.client.request("POST", f"{access.path(ref.repo)}/labels", wanted).data
    access.client.request("POST", path, {"labels": [label["id"]]})


def remove(access: Access, ref: Ref, name: str) -> None:
    path = f"{access.issue(ref)}/labels"
    try:
        for label in _named(access.client.get(path).data, name):
            access.client.request("DELETE", f"{path}/{label['id']}")
    except Refused as refusal:
        if refusal.status != 404:  # the item was deleted
            raise


def _named(labels: list[Json], name: str) -> list[Json]:
    return [label for label in labels if label["name"].casefold() == name.casefold()]
