"""Reads what is not JSON, and may lie on another host: a job's log, or an attachment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from loop_machines.adapters.forges.client import CONNECT_SECONDS, Client, Refused
from loop_machines.lifecycle.config import web_host
from loop_machines.lifecycle.failures import Unavailable

_MOST_HOPS = 4


class Download(NamedTuple):
    content_type: str
    chunks: Iterator[bytes]


@contextmanager
def download(client: Client, url: str, may_follow: Callable[[str], bool], until: float) -> Iterator[Download]:
    """The token goes only to the forge's API and its site. `until` is on the steady clock."""

    def chunks(response: requests.Response) -> Iterator[bytes]:
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            yield chunk
            if client.clock.steady() > until:
                raise requests.Timeout

    try:
        for _ in range(_MOST_HOPS):
            if client.clock.steady() > until:
                raise requests.Timeout
            with _get(client, url) as response:
                if response.status_code == 200:
                    yield Download(response.headers.get("content-type", "").partition(";")[0], chunks(response))
                    return
                url = urljoin(url, response.headers.get("location", ""))
                if not (response.is_redirect and may_follow(url)):
                    raise Refused(response.status_code, f"a download was answered {response.status_code}")
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise Unavailable(f"a download failed ({type(error).__name__})") from None
    raise Refused(0, "a download redirects without end")


def _get(client: Client, url: str) -> requests.Response:
    api, address = urlsplit(client.url), urlsplit(url)
    is_own = address.scheme == api.scheme and address.netloc.lower() in (api.netloc.lower(), web_host(client.url))
    headers = {"Authorization": f"Bearer {client.credentials.token()}"} if is_own else {}
    is_api = url.startswith(f"{client.url}/repos/")
    if is_api:
        client.budget.admit(write=False)
    else:
        headers["Accept"] = "*/*"
    response = client.session.get(url, headers=headers, timeout=CONNECT_SECONDS, allow_redirects=False, stream=True)
    if is_api:
        client.budget.note(response.status_code, response.headers, client.server_now(), limited=False)
    return response
