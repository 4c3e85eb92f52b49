"""One request to a forge: credentials, redirects, limits and errors."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from loop_machines import __version__
from loop_machines.adapters.clock import Clock
from loop_machines.adapters.forges.budget import Budget
from loop_machines.adapters.forges.dialect import Dialect
from loop_machines.adapters.forges.token import BadToken
from loop_machines.core.document import listed
from loop_machines.lifecycle.failures import Failure, Throttled, Unavailable, Unsure
from loop_machines.ports.credentials import Credentials

CONNECT_SECONDS, ANSWER_SECONDS = 10, 30
_GITEAS_COOKIE = "i_like_gitea"  # on each of its pages, though not on its API's answers


class Refused(Failure):
    """The forge said no, and would say so again."""

    def __init__(self, status: int, message: str, forge: str = "the forge") -> None:
        super().__init__(message, f"{forge} refused the request ({status})")
        self.status = status


class ServerFault(Unavailable):
    """The forge answered, but badly."""


class GarbledAnswer(ServerFault, Unsure):
    """Unlike a 503, it does not say that the request was turned away."""


@contextmanager
def well_formed() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ServerFault(f"the forge's answer was not in the expected shape ({error!r})") from error


class Answer(NamedTuple):
    data: Any  # None for a 304
    etag: str
    next: str
    moved: bool
    headers: Any
    last: str = ""  # the URL of the last page, if it says


class Client:
    def __init__(self, dialect: Dialect, url: str, credentials: Credentials, budget: Budget, clock: Clock) -> None:
        self.dialect, self.unreachable = dialect, f"{dialect.name} could not be reached"
        self.url, self.credentials, self.budget, self.clock = url, credentials, budget, clock
        self.session = session = requests.Session()
        # Read the environment once: it is slow, and a .netrc entry would replace the token.
        found = session.merge_environment_settings(url, {}, None, None, None)
        session.proxies, session.verify, session.trust_env = dict(found["proxies"]), found["verify"], False
        session.mount(url, requests.adapters.HTTPAdapter(pool_maxsize=32))
        session.headers.update({**dialect.headers, "User-Agent": f"loop/{__version__}"})

    def server_now(self) -> float:
        return self.clock.now() + self.budget.skew

    def get(self, path: str, etag: str = "") -> Answer:
        return self.request("GET", path, etag=etag)

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        etag: str = "",
        sending: Callable[[], None] = lambda: None,
        accept: str = "",
    ) -> Answer:
        url = self.url + path if path.startswith("/") else path
        what = f"{method} {urlsplit(url).path}"
        headers = ({"Accept": accept} if accept else {}) | ({"If-None-Match": etag} if etag else {})
        for hop in range(4):
            if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
                raise Refused(0, f"{what} leads to another host, where the token may not go")
            token = self.credentials.token()
            self.budget.admit(write=method != "GET")
            if method != "GET":
                self.budget.save()
            sending()
            response, content = self._send(method, url, body, headers | {"Authorization": f"Bearer {token}"})
            self.credentials.note_answer(token, is_refused=response.status_code == 401)
            if response.status_code not in (301, 302, 307, 308):
                return self._answer(what, response, content, etag, moved=hop > 0)
            self.budget.note(response.status_code, response.headers, self.server_now(), False)
            url = urljoin(url, response.headers.get("location", ""))
        raise Refused(0, f"{what} redirects without end")

    def _send(self, method: str, url: str, body: Any, headers: dict[str, str]) -> tuple[requests.Response, bytes]:
        deadline, chunks = self.clock.steady() + CONNECT_SECONDS + ANSWER_SECONDS, []
        try:
            with self.session.request(
                method,
                url,
                json=body,
                headers=headers,
                timeout=(CONNECT_SECONDS, ANSWER_SECONDS),
                allow_redirects=False,
                stream=True,
            ) as response:
                # In pieces, because the timeout above does not catch an answer that drips.
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    chunks.append(chunk)
                    if self.clock.steady() > deadline:
                        raise requests.Timeout
                response.raw.release_conn()
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            how = "timed out" if "Timeout" in type(error).__name__ else f"failed ({type(error).__name__})"
            kind = Unavailable if _never_connected(error) else Unsure
            raise kind(f"the connection to {urlsplit(url).netloc} {how}", self.unreachable) from None
        if date := response.headers.get("date"):
            self.budget.note_skew(parsedate_to_datetime(date).timestamp() - self.clock.now())
        return response, b"".join(chunks)

    def _answer(self, what: str, response: requests.Response, content: bytes, etag: str, moved: bool) -> Answer:
        status, headers, name = response.status_code, response.headers, self.dialect.name
        if status >= 400 and self.dialect.forge != "gitea" and _GITEAS_COOKIE in response.cookies:
            raise Failure(f"{self.url} is a Gitea; in place of github.apiUrl, put its address in gitea.url")
        try:
            data = json.loads(content) if content else None
        except ValueError:
            data, status = None, 502 if status < 300 else status
        message = message_of(data) if isinstance(data, dict) and status >= 400 else ""
        signs = (
            "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0" or "rate limit" in message.lower()
        )
        if limited := self.budget.note(status, headers, self.server_now(), status == 429 or (status == 403 and signs)):
            self.budget.save()
            raise limited
        if status == 401:
            raise BadToken(name)
        if status >= 500 or (status == 200 and data is None):
            kind = ServerFault if status == 503 else GarbledAnswer
            raise kind(f"{what} answered {status}", self.unreachable)
        if status in (403, 422) and "too quickly" in message:
            raise Throttled(f"{what} answered {status} {message}", f"{name} wants writes to come more slowly")
        if status >= 400:
            raise Refused(status, f"{what} answered {status} {message}".rstrip(), name)
        links = response.links
        following = links.get("next", {}).get("url", "")
        following, last = following and urljoin(response.url, following), links.get("last", {}).get("url", "")
        return Answer(data, headers.get("etag", etag), following, moved, headers, last)


def message_of(error: dict[str, Any]) -> str:
    """A 422 says only "Validation Failed", and gives its reasons in a list."""
    details = error.get("errors")
    reasons = [each.get("message") if isinstance(each, dict) else each for each in listed(details)]
    return ": ".join(str(part) for part in (error.get("message"), *reasons) if part)[:300]


def _never_connected(error: Exception) -> bool:
    """requests wraps a failure in MaxRetryError only when it came before the request was sent."""
    return any(isinstance(reason, urllib3.exceptions.MaxRetryError) for reason in error.args)
