"""Images that people attach to a text, from GitHub's own hosts alone."""

import html
import re
from urllib.parse import urlsplit

from loop_machines.adapters.forges.client import Client, Refused
from loop_machines.adapters.forges.images import fetch_image
from loop_machines.lifecycle.config import web_host
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.forge import Attachment, Image

_NAME = r"[\w-]{1,100}(?:\.[A-Za-z]{3,4})?"
_PUBLIC_HOSTS = (
    "user-images.githubusercontent.com",
    "private-user-images.githubusercontent.com",
    "github-production-user-asset-6210df.s3.amazonaws.com",
)
_RENDERED = "application/vnd.github.html+json"


class Attachments:
    def __init__(self, client: Client) -> None:
        self.client = client
        scheme, site = urlsplit(client.url).scheme, web_host(client.url)
        stores = [f"https://{host}" for host in _PUBLIC_HOSTS] if site == "github.com" else [f"{scheme}://media.{site}"]
        on_site = r"user-attachments/assets|[\w-]+/[\w-][\w.-]*/assets/\d+|storage/user/\d+/files"
        places = [f"{re.escape(f'{scheme}://{site}')}/(?:{on_site})"]
        places += [rf"{re.escape(store)}/(?:\d+|user/\d+/files)" for store in stores]
        self.pattern = rf"(?:{'|'.join(places)})/{_NAME}(?![\w/-])"

    def urls_in(self, text: str) -> list[str]:
        return list(dict.fromkeys(re.findall(self.pattern, text, re.A)))

    def fetch(self, attachment: Attachment, source: str, most_bytes: int, until: float) -> Image:
        """`source` is the API's path for the text that holds it."""
        try:
            return fetch_image(self.client, attachment.url, self._is_own, most_bytes, until)
        except Refused:  # in a private repository, only a classic token opens it directly
            return fetch_image(self.client, self._signed(attachment.url, source), self._is_own, most_bytes, until)

    def _signed(self, url: str, source: str) -> str:
        name = url.rpartition("/")[2]
        rendered = self.client.request("GET", source, accept=_RENDERED).data.get("body_html") or ""
        for each in map(html.unescape, re.findall(r'<img [^>]*?src="([^"]+)"', rendered)):
            if name in urlsplit(each).path and each != url and self._is_own(each):
                return each
        raise Failure("GitHub gives no link to the attachment")

    def _is_own(self, url: str) -> bool:
        return bool(re.fullmatch(rf"{self.pattern}(\?.*)?", url, re.A))
