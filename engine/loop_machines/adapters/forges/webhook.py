"""The webhook receiver. It verifies, stores and answers; the daemon then reads the item as it would after a poll."""

import hmac
import json
import logging
import sqlite3
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from flask import Flask, Response, request
from waitress.server import create_server

from loop_machines.adapters.forges.dialect import Json
from loop_machines.adapters.forges.forge import Parts
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.store import Store

MAX_BODY = 25 * 1024 * 1024  # GitHub sends nothing larger
HEALTH = "/health"


def make_app(parts: Parts, config: Callable[[], Config], secret: str, ledger: Store, wake: Callable[[], None]) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY

    def say(status: int, text: str) -> Response:
        return Response(text + "\n", status, mimetype="text/plain")

    def ours(repository: Json) -> str | None:
        names = config().repositories
        name = repository["full_name"].lower()
        if name not in names:  # it may have been renamed
            name = ledger.get(f"name {parts.dialect.repository_id(repository)}")
        return name if name in names else None

    @app.get(HEALTH)
    def health() -> Response:
        return say(200, "ok")

    @app.post(config().webhook.path)
    def receive() -> Response:
        body = request.get_data()
        event = request.headers.get("X-GitHub-Event", "")
        expected = b"sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest().encode()
        if not hmac.compare_digest(expected, request.headers.get("X-Hub-Signature-256", "").encode()):
            return say(401, "the signature is missing or wrong")
        try:
            form = request.mimetype == "application/x-www-form-urlencoded"
            payload: Any = json.loads(parse_qs(body.decode())["payload"][0] if form else body)
            if not isinstance(payload, dict) or not event:
                return say(400, "a delivery is a JSON object with an X-GitHub-Event header")
            repo = ours(payload["repository"]) if event != "ping" and payload.get("repository") else None
            arrival = parts.arrival_from(event, payload, repo) if repo else None
            if not arrival:
                return say(200, "pong" if event == "ping" else "ignored")
            ledger.inbox.add([arrival])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            return say(400, "the payload is malformed")
        except sqlite3.Error:
            return say(503, "the delivery could not be stored")
        wake()
        return say(202, "stored")

    return app


def serve(app: Flask, host: str, port: int) -> Any:
    """Waitress reads each request whole before a worker sees it, so a slow client holds none."""
    logging.getLogger("waitress").setLevel(logging.ERROR)
    try:
        server = create_server(
            app,
            host=host,
            port=port,
            max_request_body_size=MAX_BODY + 1,
            channel_timeout=10,
            cleanup_interval=2,
            threads=1,  # deliveries are stored one at a time, so more would only contend
            connection_limit=800,
            asyncore_use_poll=True,
            ident="loop",
        )
    except (OSError, ValueError) as error:
        raise Failure(f"cannot listen on {host}:{port}: {error}") from None
    threading.Thread(target=server.run, daemon=True).start()
    return server
