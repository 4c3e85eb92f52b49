"""The REST routes, with ETags, paging, rate limits and faults."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support.standin.apps import Apps
from tests.support.standin.model import (
    Comment,
    Json,
    Reply,
    Request,
    error,
    number_of,
)


def _select(rows: Iterable[Any], query: Mapping[str, str], direction: str) -> list[Any]:
    """Apply `since` (inclusive, on updated_at), `sort` and `direction`."""
    if "since" in query:
        since = datetime.fromisoformat(query["since"].replace(" ", "+")).timestamp()
        rows = [row for row in rows if row.updated_at >= since]
    stamp = "updated_at" if query.get("sort") == "updated" else "created_at"
    return sorted(rows, key=lambda row: (getattr(row, stamp), row.id), reverse=direction == "desc")


class Api(Apps):
    def answer(self, method: str, target: str, headers: Mapping[str, str], raw: bytes) -> tuple[int, Json, bytes]:
        """Answer one request, given lower-case header names."""
        for pattern, release in list(self.hangs.items()):
            if re.search(pattern, target):
                release.wait(120)
        if self.latency:
            time.sleep(self.latency)
        with self.lock:
            for comment in [c for c, until in self._hidden.items() if until <= self.clock.steady()]:
                del self._hidden[comment]
                self._set_hidden(comment, False)
            if self.clock.now() >= self._reset_at:
                self.rate_limit(self._limit)
            free = urlsplit(target).path.removeprefix("/api/v3") == "/rate_limit"
            status, document, extra = self._admit(method, target, headers, raw, free)
            if isinstance(document, str):
                document = document.encode()
            body = document if isinstance(document, bytes) else json.dumps(document, separators=(",", ":")).encode()
            out = {"date": formatdate(self.clock.now(), usegmt=True), "content-type": "application/json; charset=utf-8"}
            if method == "GET" and status == 200:
                tag = f'"{hashlib.sha256(body).hexdigest()}"'
                out |= {"etag": f"W/{tag}", "cache-control": "private, max-age=60, s-maxage=60"}
                if tag in headers.get("if-none-match", ""):
                    status, body, extra = 304, b"", {}
            if not free and status not in (304, 401, 403, 429):
                self.charged += 1
                self.remaining -= 1
            out |= {f"x-ratelimit-{key}": str(value) for key, value in self._budget().items()}
            out["x-ratelimit-resource"] = "graphql" if target.endswith("/graphql") else "core"
            out |= {key.lower(): value for key, value in extra.items()}
            if status != 304:
                out["content-length"] = str(len(body))
            self.requests.append(
                Request(
                    method,
                    target,
                    status,
                    len(body),
                    self.clock.now(),
                    raw and json.loads(raw),
                    document if self.keeps_documents else None,
                )
            )
        return status, out, body

    def _budget(self) -> Json:
        return {
            "limit": self._limit,
            "remaining": self.remaining,
            "used": self._limit - self.remaining,
            "reset": self._reset_at,
        }

    def _admit(self, method: str, target: str, headers: Mapping[str, str], raw: bytes, free: bool) -> Reply:
        if not target.startswith("/"):  # a proxy request: the client tried to reach another host
            self.unknown.append(f"{method} {target}")
            return error(403)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        path = urlsplit(target).path.removeprefix("/api/v3")
        if path in self.files:
            self.downloads.append((path, token))
            return self.files[path]
        if self.app:
            if reply := self._as_app(method, path, token) or self._refuse_installation(path, token):
                return reply
        elif scheme.lower() not in ("bearer", "token") or token != self.token:
            return error(401, "Bad credentials")
        if self.remaining <= 0 and not free:
            return error(403, f"API rate limit exceeded for user ID {number_of(self.login)}.")
        fault = next((f for f in self._faults if f.times > 0 and f.match.search(f"{method} {target}")), None)
        if fault and fault.skip:
            fault.skip -= 1
            fault = None
        if fault:
            fault.times -= 1
            if not fault.after_effect:
                return fault.reply
        try:
            reply = self._route(method, target, json.loads(raw) if raw else {})
        except (ValueError, KeyError, TypeError):
            reply = error(422, "Validation Failed")
        if reply is None:
            self.unknown.append(f"{method} {target}")
        return fault.reply if fault else reply or error(404)

    def _route(self, method: str, target: str, data: Any) -> Reply | None:
        url = urlsplit(target)
        query = dict(parse_qsl(url.query))

        def page(rows: list[Any], render: Callable[[Any], Json]) -> Reply:
            size, at = min(max(int(query.get("per_page", 30)), 1), 100), max(int(query.get("page", 1)), 1)
            last = -(-len(rows) // size)
            links = {"prev": at - 1, "first": 1} if at > 1 else {}
            links |= {"next": at + 1, "last": last} if at < last else {}
            link = ", ".join(
                f'<{self.url}{url.path}?{urlencode(query | {"page": n})}>; rel="{rel}"' for rel, n in links.items()
            )
            return 200, [render(row) for row in rows[(at - 1) * size : at * size]], {"link": link} if link else {}

        match [method, *map(unquote, url.path.removeprefix("/api/v3").strip("/").split("/"))]:
            case ["GET", "user"]:
                return 200, self._profile(self.login), {}
            case ["GET", "users", login]:
                return 200, self._profile(login), {}
            case ["GET", "rate_limit"]:
                budget = self._budget()  # REST and GraphQL share one here; GitHub keeps two
                return 200, {"resources": {"core": budget, "graphql": budget}, "rate": budget}, {}
            case ["POST", "graphql"] | ["POST", "api", "graphql"]:
                return self._graphql(data["query"], data.get("variables") or {})
            case [_, "repos", owner, name, *rest]:
                repo = f"{owner}/{name}".lower()
            case _:
                return None
        if repo in self.renamed:
            moved = self.url + target.replace(f"{owner}/{name}", self.renamed[repo], 1)
            return 301 if method == "GET" else 307, {"message": "Moved Permanently"}, {"location": moved}
        if repo in self.vanished:
            return error(404)
        items = self._items[repo]
        match [method, *rest]:
            case ["GET", "labels", label]:
                return (200, self._label(repo, label), {}) if label in self.labels else error(404)
            case ["POST", "labels"]:
                if data["name"] in self.labels:
                    return error(422, "Validation Failed")
                self.labels.add(data["name"])
                return 201, self._label(repo, data["name"]), {}
            case ["POST", "pulls"]:
                pull = self.pull(repo, self.login, (), data["body"], data["head"], data["title"])
                pull.draft, pull.base = data["draft"], data["base"]
                return 201, self._pull(pull), {}
            case ["GET", "commits", sha, "check-runs"]:
                _, runs, links = page(self.checks[sha], lambda run: self._check_run(repo, sha, run))
                return 200, {"total_count": len(self.checks[sha]), "check_runs": runs}, links
            case ["GET", "check-runs", key, "annotations"]:
                return page(list(self._run(key)["notes"]), self._annotation)
            case ["GET", "actions", "jobs", key, "logs"]:
                self.files[f"/logs/{key}"] = 200, self._run(key)["log"], {"content-type": "text/plain"}
                return 302, b"", {"location": f"{self.url}/logs/{key}"}
            case ["GET", "commits", sha, "status"]:
                about = {"sha": sha, "repository": self._repo(repo), "commit_url": self.url, "url": self.url}
                return 200, {"state": "pending", "statuses": [], "total_count": 0} | about, {}
            case ["GET"]:
                return 200, self._repo(repo), {}
            case ["GET", "collaborators", login, "permission"]:
                level = self.permissions.get(login.lower(), "read")
                return 200, {"permission": level, "role_name": level, "user": self._user(login)}, {}
            case ["GET", "activity"]:
                pulls = [item for item in items if f"refs/heads/{item.branch}" == query.get("ref") and not item.fork]
                return page([self._push(pull, push) for pull in pulls for push in reversed(pull.pushes)], dict)
            case ["GET", "issues"]:
                return page(self._listing(repo, "issues", query), self._issue)
            case ["GET", "pulls"]:
                return page(self._listing(repo, "pulls", query), lambda item: self._pull(item, detail=False))
            case ["GET", "issues" | "pulls" as area, "comments"]:
                kind = "comment" if area == "issues" else "review_comment"
                return page(self._listing(repo, kind, query), self._comment)
            case [_, "issues" | "pulls" as area, "comments", ident, *tail] if ident.isdigit():
                node, kind = self._nodes.get(int(ident)), "comment" if area == "issues" else "review_comment"
                if not isinstance(node, Comment) or node.kind != kind or node.item.repo.lower() != repo:
                    return error(404)
                if [method, *tail] == ["POST", "reactions"]:
                    return self._react(node, data["content"])
                if [method, *tail] == ["PATCH"]:
                    self.edit(node, data["body"])
                    return 200, self._comment(node), {}
                if [method, *tail] == ["DELETE"]:
                    self.delete(node)
                    return 204, b"", {}
                return (200, self._comment(node), {}) if [method, *tail] == ["GET"] else None
            case [_, "issues" | "pulls" as area, number, *tail] if number.isdigit():
                if not 0 < int(number) <= len(items) or (area == "pulls" and not items[int(number) - 1].is_pull):
                    return error(404)
                item = items[int(number) - 1]
                if item.gone == "deleted":
                    return error(410)
                if item.gone:
                    moved = "/".join([self.url, "repos", item.gone, area, "1", *tail])
                    return 301, {"message": "Moved Permanently"}, {"location": moved}
            case _:
                return None
        match [method, area, *tail]:
            case ["GET", _]:
                return 200, self._issue(item) if area == "issues" else self._pull(item), {}
            case ["GET", "issues", "comments"]:  # always ascending; only `since` applies
                since = {key: query[key] for key in query.keys() & {"since"}}
                return page(_select(self._visible(item, "comment"), since, "asc"), self._comment)
            case ["GET", "pulls", "comments"]:
                direction = query.get("direction", "asc") if "sort" in query else "asc"
                return page(_select(self._visible(item, "review_comment"), query, direction), self._comment)
            case ["GET", "issues", "events"]:
                return page(item.events, self._event)
            case ["GET", "pulls", "reviews"]:
                return page(self._visible(item, "review"), self._comment)
            case ["POST", "issues", "comments"]:
                if not 0 < len(data["body"]) <= 65536:
                    return error(422, "Validation Failed")
                return 201, self._comment(self._write(item, "comment", self.login, data["body"], via_api=True)), {}
            case ["POST", "pulls", "comments", key, "replies"]:
                parent = self._nodes.get(int(key))
                if not parent or parent.parent:  # only a thread's first comment takes replies
                    return error(404)
                return 201, self._comment(self.reply(parent, self.login, data["body"], via_api=True)), {}
            case ["PATCH", "pulls"]:
                item.title = data.get("title", item.title)
                self.describe(item, data.get("body", item.body))
                return 200, self._pull(item), {}
            case ["POST", "issues", "reactions"]:
                return self._react(item, data["content"])
            case ["POST", "issues", "labels"]:
                for label in data["labels"] if isinstance(data, dict) else data:
                    self.label(item, label, self.login)
            case ["DELETE", "issues", "labels", label]:
                if label not in item.labels:
                    return error(404, "Label does not exist")
                self.unlabel(item, label, self.login)
            case ["GET", "issues", "labels"]:
                pass
            case _:
                return None
        return 200, [self._label(item.repo, label) for label in item.labels], {}

    def _run(self, key: str) -> Json:
        return next(run for runs in self.checks.values() for run in runs if run["id"] == int(key))

    def _listing(self, repo: str, what: str, query: dict[str, str]) -> list[Any]:
        key = (repo, what, frozenset((k, v) for k, v in query.items() if k not in ("page", "per_page")))
        if key in self._listings:
            return self._listings[key]
        items = [item for item in self._items[repo] if not item.gone]
        stated = [item for item in items if query.get("state", "open") in ("all", item.state)]
        if what == "issues":  # every named label is required
            wanted = {name.strip().lower() for name in query.get("labels", "").split(",") if name}
            rows = _select(
                [i for i in stated if wanted <= {name.lower() for name in i.labels}],
                query,
                query.get("direction", "desc"),
            )
        elif what == "pulls":  # has no `since`, and ascends by default unless sorted by creation
            sort = query.get("sort", "created")
            rows = _select(
                [i for i in stated if i.is_pull],
                {"sort": sort},
                query.get("direction", "desc" if sort == "created" else "asc"),
            )
        else:  # `direction` counts only beside `sort`
            rows = _select(
                [c for item in items for c in self._visible(item, what)],
                query,
                query.get("direction", "asc") if "sort" in query else "asc",
            )
        self._listings[key] = rows
        return rows
