"""Gitea as a Forge."""

import re

from loop_machines.adapters.forges.client import well_formed
from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.forge import Parts, RestForge
from loop_machines.adapters.forges.images import fetch_image
from loop_machines.adapters.gitea import labels
from loop_machines.adapters.gitea.checks import GiteaChecks
from loop_machines.adapters.gitea.deliveries import arrival_from
from loop_machines.adapters.gitea.feeds import GiteaFeeds
from loop_machines.adapters.gitea.posts import GiteaPosts
from loop_machines.adapters.gitea.pulls import GiteaPulls
from loop_machines.adapters.gitea.reader import GiteaReader
from loop_machines.adapters.gitea.shapes import GITEA
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.items import Ref
from loop_machines.ports.forge import Attachment, Image

_ATTACHMENT = re.compile(r"(?<![\w.-])attachments/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")


class Gitea(RestForge):
    PARTS = Parts(GITEA, GiteaFeeds, GiteaReader, GiteaChecks, GiteaPosts, GiteaPulls, arrival_from)

    def label(self, ref: Ref, name: str, present: bool) -> None:
        with well_formed():
            (labels.add if present else labels.remove)(self.access, ref, name)

    def create_label(self, repo: str, label: Json) -> bool:
        with well_formed():
            exists = labels.exists(self.access, repo, label["name"])
        if exists is None:
            raise Failure(f"{labels.UNLISTED}; if it has not, create it at {self.config.gitea.url}/{repo}/labels")
        if not exists:
            self.client.request("POST", f"/repos/{repo}/labels", label)
        return not exists

    def attachments(self, text: str) -> list[str]:
        """Its editor writes them with several prefixes. Whatever that is, only Gitea itself is asked."""
        return [f"{self.config.gitea.url}/attachments/{name}" for name in dict.fromkeys(_ATTACHMENT.findall(text))]

    def download(self, attachment: Attachment, most_bytes: int, until: float) -> Image:
        name = attachment.url.rpartition("/")[2]
        is_stored = re.compile(rf"https://[^?#]+/{name}(\?.*)?").fullmatch  # Gitea may hand on to its object store
        return fetch_image(self.client, attachment.url, lambda url: bool(is_stored(url)), most_bytes, until)
