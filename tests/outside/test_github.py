"""Against what nobody here wrote: GitHub's OpenAPI description, its webhook examples, and an emulator."""

import hmac
import json
import re
import subprocess
from collections import Counter
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from jsonschema import Draft202012Validator

from loop_machines.adapters.accounts import Accounts, Keyring
from loop_machines.adapters.forges.pages import Pages
from loop_machines.adapters.github import activities
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.jobs import PullText
from tests.support.app import install_app
from tests.support.driver import LABEL, REPO, free_port, listening, wait
from tests.support.product import Loop
from tests.support.rehearsal import Rehearsal, config_with
from tests.support.standin import InProcess

pytestmark = pytest.mark.outside
BESIDE_THE_API = re.compile("/(graphql|logs|user-attachments)")


def as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if isinstance(node, list):
        return [as_json_schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    plain = {key: as_json_schema(value) for key, value in node.items() if not (key == "nullable" and value is True)}
    return {"anyOf": [{"type": "null"}, plain]} if node.get("nullable") is True else plain


def traffic(folder):
    """One of every request that the daemon makes."""
    loop = Rehearsal({"routing.reactions.enabled": True, "routing.announce.enabled": True})
    github = loop.github
    github.keeps_documents = True
    issue, pull = github.issue(REPO, "maintainer", [LABEL]), github.pull(REPO, "maintainer", [LABEL])
    for item in (issue, pull):
        github.comment(item, "maintainer", "the-loop start")
    github.comment(issue, None, "by nobody")
    loop.cycle()
    github.review_comment(pull, "maintainer", "inline")
    github.check(pull, "tests", "failure", log="##[error]no", notes=["wrong"])
    github.reply(github.review_comment(pull, "outsider", "inline"), "outsider", "a reply")
    loop.cycle()
    forge, item = loop.harness.forge, loop.entry(issue).item
    for _ in range(2):
        opened = forge.open_pull(item, forge.origin(item, "loop/issue-1"), PullText("A title", "A body"))
    forge.describe(opened.ref, PullText("Another title", "Another body"))
    github.review_comment(pull, "maintainer", "alone")
    url = github.attach(b"")
    github.files.clear()
    github.fail("user-attachments", 404, times=9)
    github.signed[url] = github.attach(b"image")
    github.review(pull, "maintainer", url)
    github.comment(issue, "maintainer", url)
    loop.cycle()
    github.review_comment(pull, "maintainer", url)
    loop.cycle()
    forge.origin(loop.entry(pull).item, "loop/pull-2")
    posted = next(each.comment for each in loop.ledger.comments.of(loop.entry(issue).id) if each.comment.post)
    forge.retract(REPO, posted)
    forge.read(item.ref, loop.harness.intake)
    github.assign(issue, "colleague", "maintainer")
    github.push(pull)
    pages = Pages(forge.client, loop.ledger.inbox, item.ref)
    loop.ledger.inbox.save_pages(loop.entry(pull).ref, {"last head": "an earlier commit"})
    done = [*activities.events(pages, f"/repos/{REPO}", item, {"label", "assign"})]
    done += activities.pushes(
        pages, loop.ledger, f"/repos/{REPO}", loop.entry(pull).item, forge.repositories.about(REPO)["id"]
    )
    assert [each.author for each in done] == ["maintainer"] * 3
    for present in (True, False):
        forge.label(item.ref, "a label", present)
    forge.client.request("POST", f"/repos/{REPO}/labels", {"name": "new", "color": "5319e7", "description": "d"})
    as_an_app(loop, folder)
    return [request for request in github.requests if request.status != 304 and not BESIDE_THE_API.match(request.path)]


def as_an_app(loop, folder):
    install_app(loop.github, folder)
    config = config_with({"github.app.id": "42", "github.app.privateKeyFile": str(folder / "app.pem")})
    forge = Accounts(config, Keyring(config, loop.clock), loop.ledger, loop.clock, {}).of(REPO)
    for client in (forge.client, forge.client.credentials.client):
        client.session.mount(config.github.api_url, InProcess(loop.github))
    assert forge.identity.as_committer(set(), "github.com").startswith("helper[bot] <")


def test_our_requests_and_the_stand_ins_answers_fit_the_openapi_description(packages, tmp_path):
    description = json.loads((packages / "@octokit/openapi/generated/api.github.com.json").read_bytes())
    components, paths = as_json_schema(description["components"]), description["paths"]
    problems, operations = set(), set()

    def check(what, value, schema):
        for error in Draft202012Validator({"components": components, **as_json_schema(schema)}).iter_errors(value):
            for cause in [each for each in error.context if each.validator != "type"] or [error]:
                problems.add(f"{what}: {cause.json_path} {cause.message[-100:]}")

    def resolved(node):
        return components[node["$ref"].split("/")[2]][node["$ref"].split("/")[3]] if "$ref" in node else node

    for request in traffic(tmp_path):
        url, method = urlsplit(request.path), request.method.lower()
        fitting = [p for p in paths if re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", p), url.path) and method in paths[p]]
        path = min(fitting, key=lambda template: template.count("{"))
        operation, name = paths[path][method], f"{method} {path}"
        operations.add(name)
        parameters = {each["name"]: each["schema"] for each in map(resolved, operation.get("parameters", []))}
        for key, value in parse_qsl(url.query):
            check(f"{name}?{key}", int(value) if value.isdigit() else value, parameters[key])
        if request.sent:
            check(f"{name} body", request.sent, operation["requestBody"]["content"]["application/json"]["schema"])
        answer = resolved(operation["responses"][str(request.status)])
        if request.status not in (204, 302):
            check(name, request.answered, answer["content"]["application/json"]["schema"])
    assert "\n".join(sorted(problems)) == "" and len(operations) >= 30
    for part in ("annotations", "/logs", "/replies", "/reviews/", "patch", "/users/", "access_tokens"):
        assert any(part in name for name in operations), part


def test_the_receiver_takes_every_published_payload(packages, rehearsal):
    published = json.loads((packages / "@octokit/webhooks-examples/api.github.com/index.json").read_bytes())
    examples = [(kind["name"], payload) for kind in published for payload in kind["examples"]]
    names = {payload["repository"]["full_name"].lower() for _, payload in examples if "repository" in payload}
    rehearsal.configure({"repositories": sorted(names)})
    stored = Counter()
    for event, payload in examples:
        body = json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(rehearsal.github.secret.encode(), body, "sha256").hexdigest()
        status = rehearsal.deliver(
            {"Content-Type": "application/json", "X-GitHub-Event": event, "X-Hub-Signature-256": signature}, body
        )
        relevant = event in (
            "issues",
            "issue_comment",
            "pull_request",
            "pull_request_review",
            "pull_request_review_comment",
        )
        assert status == (202 if relevant else 200), (event, payload.get("action"))
        if relevant:
            subject, said = (
                payload.get("issue") or payload["pull_request"],
                payload.get("comment") or payload.get("review") or {},
            )
            arrival = rehearsal.ledger.inbox.of(
                Ref("github", payload["repository"]["full_name"].lower(), subject["number"])
            )[1][-1]
            new = said.get("body") and payload["action"] in ("created", "submitted")
            assert (arrival.item.title, arrival.item.author) == (subject["title"], subject["user"]["login"])
            assert [(c.body, c.author) for c in arrival.comments] == (
                [(said["body"], said["user"]["login"])] if new else []
            )
            stored[event] += 1
    assert len(stored) == 5 and stored.total() > 50


def test_start_and_deliver_on_an_emulator_that_has_no_comment_feeds(packages, tmp_path):
    port = free_port()
    url, seed = f"http://127.0.0.1:{port}", tmp_path / "seed.yaml"
    seed.write_text(
        json.dumps(
            {
                "tokens": {"dummy": {"login": "octo", "scopes": ["repo", "user"]}},
                "github": {"users": [{"login": "octo"}]},
            }
        )
    )
    argv = [packages / "node24/bin/node", packages / "emulate/dist/index.js", "start", "--service", "github"]
    argv += ["--host", "127.0.0.1", "--port", str(port), "--base-url", url, "--seed", seed]
    session = requests.Session()
    session.trust_env, session.headers["Authorization"] = False, "Bearer dummy"
    thread, item = f"{url}/repos/{REPO}/issues/1/comments", SimpleNamespace(repo=REPO, number=1)
    with subprocess.Popen(argv, cwd=tmp_path, env={"HOME": str(tmp_path)}, stdout=subprocess.DEVNULL) as emulator:
        try:
            wait(lambda: listening(port), "the emulator", 60)
            session.post(f"{url}/user/repos", json={"name": "repo", "auto_init": True}).raise_for_status()
            session.post(f"{url}/repos/{REPO}/issues", json={"title": "t", "labels": [LABEL]}).raise_for_status()
            assert session.get(f"{url}/repos/{REPO}/issues/comments").status_code == 404
            bot = Loop(SimpleNamespace(url=url, token="dummy", secret="unused"), tmp_path / "bot", authorized=["octo"])
            (bot.workdir / "reply").write_text("answered")
            for text in ("the-loop start", "note-1", "note-2"):
                session.post(thread, json={"body": text}).raise_for_status()
                run = bot.once()
                assert run.returncode == 0, run.output
            bot.once()
            assert (bot.spawns(item), re.findall(r"note-\d", bot.heard(item))) == (1, ["note-1", "note-2"])
            assert sum(comment["body"].endswith("answered") for comment in session.get(thread).json()) == 3
        finally:
            emulator.terminate()
