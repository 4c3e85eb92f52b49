"""The webhook ingress, alone and beside polling."""

import hmac
import socket
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from tests.support.driver import free_port, listening, wait


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def receiver(make_bot, port):
    def launch(**sections):
        bot = make_bot(webhook={"enabled": True, "port": port}, **sections)
        bot.start()
        wait(lambda: listening(port), "the receiver")
        return bot

    return launch


@pytest.fixture
def post(port):
    def send(headers, body):
        connection = HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request("POST", "/gh-webhook", body, headers)
        return connection.getresponse().status

    return send


def test_webhooks_alone_start_and_deliver_in_either_encoding(github, receiver, post, issue):
    bot = receiver(polling={"enabled": False})
    assert post(*github.webhook(issue, "labeled")) < 300
    assert post(*github.webhook(github.comment(issue, "maintainer", "the-loop start"))) < 300
    wait(lambda: bot.spawns(issue), "the session")
    headers, body = github.webhook(github.comment(issue, "maintainer", "form-encoded"))
    body = urlencode({"payload": body}).encode()
    assert (
        post(
            headers
            | {
                "Content-Type": "application/x-www-form-urlencoded",
                "X-Hub-Signature-256": "sha256=" + hmac.new(github.secret.encode(), body, "sha256").hexdigest(),
            },
            body,
        )
        < 300
    )
    wait(lambda: "form-encoded" in bot.heard(issue), "the delivery")
    assert bot.spawns(issue) == 1


def test_a_comment_pushed_twice_and_polled_arrives_once(github, receiver, post, issue):
    github.comment(issue, "maintainer", "the-loop start")
    bot = receiver()
    wait(lambda: bot.spawns(issue), "the session")
    delivery = github.webhook(github.comment(issue, "maintainer", "three-ways"))
    assert post(*delivery) < 300 and post(*delivery) < 300
    github.comment(issue, "maintainer", "polled-only")
    wait(lambda: "polled-only" in bot.heard(issue), "a poll")
    assert bot.heard(issue).count("three-ways") == 1


def test_a_wrong_or_missing_signature_is_refused(github, receiver, post, issue):
    bot = receiver(polling={"enabled": False})
    headers, body = github.webhook(github.comment(issue, "maintainer", "the-loop start"))
    assert post(headers, body + b" ") == 401
    del headers["X-Hub-Signature-256"]
    assert post(headers, body) == 401
    assert not bot.named("control.command")


def test_no_secret_no_receiver(make_bot, port):
    bot = make_bot(webhook={"enabled": True, "port": port})
    del bot.env["LOOP_WEBHOOK_SECRET"]
    run = bot.measure(bot.command, timeout=10)
    assert run.returncode == 2 and "LOOP_WEBHOOK_SECRET" in run.output


def signed(github, event, body):
    signature = "sha256=" + hmac.new(github.secret.encode(), body, "sha256").hexdigest()
    return {"Content-Type": "application/json", "X-GitHub-Event": event, "X-Hub-Signature-256": signature}, body


def test_each_kind_of_delivery_gets_its_answer_while_slow_clients_hang(github, receiver, post, port, issue):
    bot = receiver(polling={"enabled": False})
    with ExitStack() as slow:
        for _ in range(50):
            client = slow.enter_context(socket.create_connection(("127.0.0.1", port)))
            client.sendall(b"POST /gh-webhook HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        assert post(*signed(github, "ping", b'{"zen": "Hello"}')) == 200
        assert post(*signed(github, "star", b"{}")) == 200
        assert post(*github.webhook(github.issue("octo/other", "maintainer"))) == 200
        for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"repository": {"full_name": "octo/repo"}, "issue": 3}'):
            assert post(*signed(github, "issues", body)) == 400
        assert post({"X-Hub-Signature-256": "sha256=\xe9"}, b"{}") == 401
        assert post({"Content-Length": str(26 << 20)}, b"") == 413
        health = HTTPConnection("127.0.0.1", port, timeout=10)
        health.request("GET", "/health")
        assert health.getresponse().status == 200
    assert github.requests == [] and "Traceback" not in bot.log()


def test_a_stored_delivery_survives_a_kill(github, receiver, post, issue):
    bot = receiver(polling={"enabled": False})
    github.fail(".", 502, times=1000)
    assert post(*github.webhook(github.comment(issue, "maintainer", "the-loop start"))) == 202
    bot.kill()
    github.clear_faults()
    bot.once()
    assert bot.spawns(issue) == 1
