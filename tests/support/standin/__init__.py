"""A stateful stand-in for GitHub. Tests act on it as people; loop uses HTTP, over loopback or in process."""

from __future__ import annotations

import io
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import requests
import urllib3

from tests.support.standin.api import Api


class GitHub(Api):
    url = "http://127.0.0.1:9"  # until it listens

    def __enter__(self):
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class InProcess(requests.adapters.HTTPAdapter):
    """Carries requests to the stand-in without a socket."""

    def __init__(self, github, around=lambda request: None):
        super().__init__()
        self.github, self.around = github, around

    def send(self, request, **options):
        self.around(request)
        headers = {key.lower(): value for key, value in request.headers.items()}
        status, out, body = self.github.answer(request.method, request.path_url, headers, request.body or b"")
        self.around(request)
        return self.build_response(request, urllib3.HTTPResponse(io.BytesIO(body), out, status, preload_content=False))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        headers = {key.lower(): value for key, value in self.headers.items()}
        raw = self.rfile.read(int(headers.get("content-length", 0)))
        status, out, body = self.server.github.answer(self.command, self.path, headers, raw)
        head = "".join(f"{key}: {value}\r\n" for key, value in out.items())
        self.wfile.write(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{head}\r\n".encode() + body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, github: GitHub) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github = github

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # clients get killed mid-request on purpose
            super().handle_error(request, client_address)
