"""The webhook ingress, alone and beside polling."""

import hmac
import socket
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from tests.support.driver import wait


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
