"""What people do on a real Gitea, by the names that the stand-in for GitHub has for it."""

import re
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.driver import LABEL, REPO, wait
from tests.support.gitea.server import ADMIN, PASSWORD
from tests.support.remote import git

OWNER, BOT = REPO.partition("/")[0], "bot"
SCOPES = ("write:issue", "write:repository", "read:user")
_EVENTS = {"COMMENTED": "COMMENT", "APPROVED": "APPROVED", "CHANGES_REQUESTED": "REQUEST_CHANGES", "PENDING": "PENDING"}
_HOOKED = ["issues", "issue_comment", "pull_request", "pull_request_comment", "pull_request_review"]


@dataclass
class Item:
    repo: str
    number: int


@dataclass
class Comment:
    item: Item
    id: int
    body: str
    path: str = ""
    line: int = 0
    review: int = 0  # that it is, or is in


class Gitea:
    """The accounts are made once for a server, and REPO anew for each of these."""

    secret, is_gitea = "test-secret", True

    def __init__(self, server, folder: Path):
        self.server, self.url, self.path = server, server.url, f"/repos/{REPO}"
        self.session = requests.Session()
        self.session.trust_env = False
        if not server.tokens:
            self._make_accounts()
        self.token = server.tokens[BOT]
        self.ask(OWNER, "DELETE", self.path, may_fail=True)
        self.ask(OWNER, "POST", "/user/repos", {"name": REPO.partition("/")[2], "private": True})
        for login, permission in ((BOT, "write"), ("maintainer", "admin"), ("outsider", "read")):
            self.ask(OWNER, "PUT", f"{self.path}/collaborators/{login}", {"permission": permission})
        self.clone = folder / "person-on-gitea"
        address = self.url.replace("://", f"://maintainer:{server.tokens['maintainer']}@")
        git(folder, "clone", "-q", f"{address}/{REPO}.git", self.clone)
        self.commit("main", {"README.md": "hello\n"})
        wait(lambda: not self.read("")["empty"], "the first push to be noticed")
        self.labels = {}
        self.label_id(LABEL)

    def _make_accounts(self):
        self.server.tokens[ADMIN] = self.new_token(ADMIN, ["all"])
        for login in (OWNER, BOT, "maintainer", "outsider"):
            account = {"username": login, "email": f"{login}@example.invalid", "password": PASSWORD}
            self.ask(ADMIN, "POST", "/admin/users", account | {"must_change_password": False})
            self.server.tokens[login] = self.new_token(login, SCOPES if login == BOT else ["all"])

    def new_token(self, login, scopes):
        wanted = {"name": f"token {next(self.server.serials)}", "scopes": list(scopes)}
        made = self.session.post(f"{self.url}/api/v1/users/{login}/tokens", json=wanted, auth=(login, PASSWORD))
        return made.json()["sha1"]

    def ask(self, login, method, path, body=None, may_fail=False, **options):
        headers = {"Authorization": f"token {self.server.tokens[login]}"}
        answer = self.session.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers, **options)
        assert answer.ok or may_fail, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content and answer.ok else answer.ok

    def read(self, path):
        return self.ask("maintainer", "GET", self.path + path)

    def write(self, login, method, path, body=None, **options):
        return self.ask(login, method, self.path + path, body, **options)

    # Git

    def commit(self, branch, files):
        git(self.clone, "fetch", "-q", "--prune")
        known = git(self.clone, "branch", "--remotes").split()
        base = [f"origin/{name}" for name in (branch, "main") if f"origin/{name}" in known]
        git(self.clone, "checkout", "-q", "-B", branch, *base[:1])
        for name, text in files.items():
            (self.clone / name).write_text(text)
        git(self.clone, "add", "-A")
        git(self.clone, "commit", "-qm", "By a person")
        git(self.clone, "push", "-q", "origin", branch)
        head = git(self.clone, "rev-parse", "HEAD")
        wait(lambda: self.write("maintainer", "GET", f"/branches/{branch}", may_fail=True), "the branch")
        return head

    def tree(self, branch):
        git(self.clone, "fetch", "-q")
        names = git(self.clone, "ls-tree", "-r", "--name-only", f"origin/{branch}").splitlines()
        return {name: git(self.clone, "show", f"origin/{branch}:{name}") for name in names}

    # People

    def label_id(self, name):
        if name not in self.labels:
            self.labels[name] = self.write("maintainer", "POST", "/labels", {"name": name, "color": "#5319e7"})["id"]
        return self.labels[name]

    def issue(self, repo, author, labels=(), title="Something is broken", body="Steps to reproduce."):
        return self._open("issues", author, labels, {"title": title, "body": body})

    def pull(self, repo, author, labels=(), body="A change.", branch="topic", title="Change something"):
        return self._open("pulls", author, labels, {"title": title, "body": body, "head": branch, "base": "main"})

    def _open(self, kind, author, labels, fields):
        fields["labels"] = list(map(self.label_id, labels))
        return Item(REPO, self.write(author, "POST", f"/{kind}", fields)["number"])

    def comment(self, item, author, body):
        return Comment(item, self.write(author, "POST", f"/issues/{item.number}/comments", {"body": body})["id"], body)

    def review(self, pull, author, body, state="COMMENTED", inline=()):
        wanted = {"event": _EVENTS[state], "body": body, "comments": list(inline)}
        made = self.write(author, "POST", f"/pulls/{pull.number}/reviews", wanted)
        return Comment(pull, int(made["html_url"].rpartition("-")[2]), body, review=made["id"])

    def review_comment(self, pull, author, body, path="README.md", line=1, review=None):
        """Gitea adds it to the author's pending review, if there is one."""
        inline = [{"path": path, "new_position": line, "body": body}]
        made = self.review(pull, author, review.body if review else "", "PENDING" if review else "COMMENTED", inline)
        rows = self.write(author, "GET", f"/pulls/{pull.number}/reviews/{made.review}/comments")
        return Comment(pull, max(row["id"] for row in rows), body, path, line, made.review)

    def submit(self, review, state="COMMENTED"):
        path = f"/pulls/{review.item.number}/reviews/{review.review}"
        self.write("maintainer", "POST", path, {"event": _EVENTS[state], "body": review.body})

    def reply(self, comment, author, body):
        """From the web page, since the API has no replies."""
        with requests.Session() as browser:
            browser.trust_env = False
            page = f"{self.url}/{REPO}/pulls/{comment.item.number}"

            def submit(url, **form):
                browser.post(url, data=form | {"_csrf": browser.cookies["_csrf"]}).raise_for_status()

            browser.get(f"{self.url}/user/login")
            submit(f"{self.url}/user/login", user_name=author, password=PASSWORD)
            browser.get(page)
            place = {"origin": "timeline", "side": "proposed", "path": comment.path, "line": comment.line}
            submit(f"{page}/files/reviews/comments", content=body, reply=comment.review, single_review="true", **place)
        [made] = [each for each in self._inline(comment.item) if each[1].body == body]
        return made[1]

    def edit(self, comment, body):
        self.write("maintainer", "PATCH", f"/issues/comments/{comment.id}", {"body": body})

    def delete(self, comment):
        self.write("maintainer", "DELETE", f"/issues/comments/{comment.id}")

    def label(self, item, name, actor):
        self.write(actor, "POST", f"/issues/{item.number}/labels", {"labels": [self.label_id(name)]})

    def unlabel(self, item, name, actor):
        self.write(actor, "DELETE", f"/issues/{item.number}/labels/{self.label_id(name)}")

    def assign(self, item, login, actor):
        self.write(actor, "PATCH", f"/issues/{item.number}", {"assignees": [login]})

    def close(self, item, actor, merged=False):
        if merged:  # Gitea finds out in the background whether it can
            merge = f"/pulls/{item.number}/merge"
            wait(lambda: self.write(actor, "POST", merge, {"Do": "squash"}, may_fail=True), "the merge", 60)
        else:
            self.write(actor, "PATCH", f"/issues/{item.number}", {"state": "closed"})

    def check(self, pull, name, conclusion, summary=""):
        head = self.read(f"/pulls/{pull.number}")["head"]["sha"]
        status = {"context": name, "state": conclusion or "pending", "description": summary}
        self.write("maintainer", "POST", f"/statuses/{head}", status)

    def attach(self, content, comment=None):
        """To that comment, or else to the first item. Returns its URL."""
        path = f"/issues/comments/{comment.id}/assets" if comment else "/issues/1/assets"
        return self.write("maintainer", "POST", path, files={"attachment": ("a.png", content)})["browser_download_url"]

    def add_hook(self, url):
        config = {"url": url, "content_type": "json", "secret": self.secret}
        self.write(OWNER, "POST", "/hooks", {"type": "gitea", "active": True, "config": config, "events": _HOOKED})

    # Observation

    def _inline(self, item):
        reviews = self.write("maintainer", "GET", f"/pulls/{item.number}/reviews", may_fail=True) or []
        for review in reviews:
            for row in self.read(f"/pulls/{item.number}/reviews/{review['id']}/comments"):
                comment = Comment(item, row["id"], row["body"], row["path"], row["position"], review["id"])
                yield row["user"]["login"], comment

    def posted(self, item):
        rows = self.read(f"/issues/{item.number}/comments")
        written = [
            *((row["user"]["login"], Comment(item, row["id"], row["body"])) for row in rows),
            *self._inline(item),
        ]
        return sorted((comment for _, comment in written if "<!-- loop:" in comment.body), key=lambda each: each.id)

    def reactions(self, comment):
        return [row["content"] for row in self.read(f"/issues/comments/{comment.id}/reactions") or ()]

    def pulls(self):
        return [Item(REPO, row["number"]) for row in reversed(self.read("/pulls?state=all"))]

    def shown(self, item):
        row = self.read(f"/issues/{item.number}")
        return Shown(
            title=re.sub("^WIP: ", "", row["title"]),
            body=row["body"],
            labels=[label["name"] for label in row["labels"]],
            is_draft=bool((row["pull_request"] or {}).get("draft")),
            is_closed=row["state"] == "closed",
        )


@dataclass
class Shown:
    title: str
    body: str
    labels: list[str]
    is_draft: bool
    is_closed: bool
