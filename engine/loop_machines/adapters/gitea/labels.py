"""Gitea's labels: they go by id, names may repeat, and none is made by being added to an item."""

from loop_machines.adapters.forges.access import Access
from loop_machines.adapters.forges.dialect import Json
from loop_machines.lifecycle.items import Ref

_COLOUR = "#ededed"


def labels_named(access: Access, repo: str, name: str) -> list[Json]:
    """The repository's own, beside which its organization may have more."""
    rows = access.pages(access.ref(repo, 0)).rows(f"{access.path(repo)}/labels", access.dialect.largest_page)
    return _named(list(rows), name)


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
    for label in _named(access.client.get(path).data, name):
        access.client.request("DELETE", f"{path}/{label['id']}")


def _named(labels: list[Json], name: str) -> list[Json]:
    return [label for label in labels if label["name"].casefold() == name.casefold()]
