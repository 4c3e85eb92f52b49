"""The site's contents as GitHub's JSON, and as signed webhook deliveries."""

from __future__ import annotations

import hmac
import html
import json
import uuid

from tests.support.standin.model import (
    REACTIONS,
    Comment,
    Event,
    Item,
    Json,
    Push,
    iso,
    number_of,
)
from tests.support.standin.site import Site

_ANCHOR = {"comment": "issuecomment-", "review": "pullrequestreview-", "review_comment": "discussion_r"}
_USER_LINKS = "avatar followers following gists starred subscriptions organizations repos events received_events"
_REPO_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags
teams trees"""
_REPO_COUNTS = """forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
watchers watchers_count"""
_REPO_DETAILS = (
    dict.fromkeys(_REPO_COUNTS.split(), 0)
    | dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"])
    | dict.fromkeys(["disabled", "has_discussions", "has_downloads", "has_pages", "has_projects", "has_wiki"], False)
    | dict.fromkeys(["created_at", "pushed_at", "updated_at"], iso(0))
)


def _links(url: str, *names: str) -> Json:
    return {"_links": {name: {"href": url} for name in names}}


class Documents(Site):
    def webhook(self, subject: Item | Comment, action: str | None = None) -> tuple[dict[str, str], bytes]:
        """A signed delivery. An item's sender and label come from its latest event named `action`."""
        with self.lock:
            item, sender = subject if isinstance(subject, Item) else subject.item, subject.author
            if isinstance(subject, Item):
                name = "pull_request" if item.is_pull else "issues"
                payload: Json = {"action": action or "opened"}
                if item.is_pull:
                    payload["number"] = item.number
                if event := next((e for e in reversed(item.events) if e.name == action), None):
                    sender = event.actor
                    if event.label:
                        payload["label"] = self._label(item.repo, event.label)
            elif subject.kind == "review":
                name = "pull_request_review"
                review = self._comment(subject) | {"state": subject.state.lower()}
                payload = {"action": action or "submitted", "review": review}
            else:
                name = "issue_comment" if subject.kind == "comment" else "pull_request_review_comment"
                payload = {"action": action or "created", "comment": self._comment(subject)}
            payload |= {"issue": self._issue(item)} if name.startswith("issue") else {"pull_request": self._pull(item)}
            payload |= {"repository": self._repo(item.repo), "sender": self._user(sender or "ghost")}
        body = json.dumps(payload).encode()
        signature = hmac.new(self.secret.encode(), body, "sha256").hexdigest()
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/0000000",
            "X-GitHub-Event": name,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": f"sha256={signature}",
        }, body

    def _user(self, login: str | None) -> Json | None:
        if login and login not in self._users:
            api = f"{self.url}/users/{login}"
            self._users[login] = {
                "login": login,
                "id": number_of(login),
                "node_id": f"U_kgDO{number_of(login)}",
                "gravatar_id": "",
                "url": api,
                "html_url": f"{self.url}/{login}",
                "type": "Bot" if login.endswith("[bot]") else "User",
                "user_view_type": "public",
                "site_admin": False,
            } | {f"{link}_url": f"{api}/{link}" for link in _USER_LINKS.split()}
        return self._users[login] if login else None

    def _repo(self, repo: str) -> Json:
        items = self._items[repo.lower()]
        repo = items[0].repo if items else repo
        owner, name = repo.split("/")
        links = {f"{link}_url": f"{self.url}/repos/{repo}/{link}" for link in _REPO_LINKS.split()}
        return (
            _REPO_DETAILS
            | links
            | {
                "id": self.repository_ids.get(repo, number_of(repo)),
                "node_id": f"R_kgDO{number_of(repo)}",
                "name": name,
                "full_name": repo,
                "owner": self._user(owner),
                "private": False,
                "fork": False,
                "archived": False,
                "has_issues": True,
                "default_branch": self.default_branch,
                "url": f"{self.url}/repos/{repo}",
                "html_url": f"{self.url}/{repo}",
                "clone_url": self.clone_urls.get(repo) or self.clone_url or f"{self.url}/{repo}.git",
            }
        )

    def _label(self, repo: str, name: str) -> Json:
        return {
            "id": number_of(name),
            "node_id": f"LA_kwDO{number_of(name)}",
            "name": name,
            "color": "ededed",
            "url": f"{self.url}/repos/{repo}/labels/{name}",
            "default": False,
            "description": "",
            "archived_at": None,
            "archived_by": None,
        }

    def _html(self, node: Item | Comment) -> str:
        if isinstance(node, Comment):
            return f"{self._html(node.item)}#{_ANCHOR[node.kind]}{node.id}"
        return f"{self.url}/{node.repo}/{'pull' if node.is_pull else 'issues'}/{node.number}"

    def _authored(self, node: Item | Comment, url: str) -> Json:
        trusted = self.permissions.get((node.author or "").lower()) in ("admin", "write")
        present = self._reactions.get(node.id, ())
        rollup = {"url": f"{url}/reactions", "total_count": len(present)} | {r: int(r in present) for r in REACTIONS}
        return {
            "url": url,
            "html_url": self._html(node),
            "id": node.id,
            "node_id": node.node_id,
            "user": self._user(node.author),
            "body": node.body,
            **self._rendered(node.body),
            "created_at": iso(node.created_at),
            "updated_at": iso(node.updated_at),
            "author_association": "COLLABORATOR" if trusted else "NONE",
            "reactions": rollup,
        }

    def _rendered(self, body: str | None) -> Json:
        images = [f'<img src="{html.escape(signed)}">' for url, signed in self.signed.items() if url in (body or "")]
        return {"body_html": "".join(images)} if images else {}

    def _issue(self, item: Item) -> Json:
        api = f"{self.url}/repos/{item.repo}"
        url = f"{api}/issues/{item.number}"
        row = self._authored(item, url) | {
            "number": item.number,
            "title": item.title,
            "state": item.state,
            "locked": False,
            "labels": [self._label(item.repo, name) for name in item.labels],
            "assignee": self._user(item.assignees[0]) if item.assignees else None,
            "assignees": [self._user(login) for login in item.assignees],
            "milestone": None,
            "comments": self._count(item),
            "closed_at": iso(item.closed_at),
            "closed_by": self._user(item.closed_by),
            "active_lock_reason": None,
            "performed_via_github_app": None,
            "state_reason": "completed" if item.closed_at else "reopened" if item.closed_by else None,
            "repository_url": api,
            "labels_url": f"{url}/labels{{/name}}",
            "comments_url": f"{url}/comments",
            "events_url": f"{url}/events",
            "timeline_url": f"{url}/timeline",
        }
        if item.is_pull:
            page = row["html_url"]
            row |= {
                "draft": item.draft,
                "state_reason": None,
                "pull_request": {
                    "url": f"{api}/pulls/{item.number}",
                    "html_url": page,
                    "diff_url": f"{page}.diff",
                    "patch_url": f"{page}.patch",
                    "merged_at": iso(item.closed_at) if item.merged else None,
                },
            }
        return row

    def _pull(self, item: Item, detail: bool = True) -> Json:
        row, repo = self._issue(item), self._repo(item.repo)
        for key in ("reactions", "closed_by", "state_reason", "comments", "events_url", "timeline_url"):
            del row[key]
        row |= {"issue_url": row["url"]} | row.pop("pull_request")
        related = ("commits", "review_comment", "review_comments", "statuses")
        row |= {f"{name}_url": f"{row['url']}/{name}" for name in related} | {
            "auto_merge": None,
            "merge_commit_sha": None,
        }
        row |= _links(row["url"], "comments", "html", "issue", "self", *related)
        for side, ref in (("head", item.branch), ("base", item.base)):
            row[side] = {
                "label": f"{repo['owner']['login']}:{ref}",
                "ref": ref,
                "sha": item.sha,
                "user": repo["owner"],
                "repo": repo,
            }
        if item.fork:
            row["head"] |= {"label": f"outsider:{item.branch}", "repo": self._repo("outsider/fork")}
        if detail:  # GitHub leaves these out of listings
            row |= {"additions": 1, "deletions": 1, "changed_files": 1, "commits": item.commits + 1}
            row |= {"maintainer_can_modify": False, "mergeable": None, "mergeable_state": "unknown"}
            row |= {
                "merged": item.merged,
                "merged_by": self._user(item.closed_by) if item.merged else None,
                "comments": self._count(item),
                "review_comments": len(self._visible(item, "review_comment")),
            }
        return row

    def _event(self, event: Event) -> Json:
        row = {
            "id": event.id,
            "node_id": f"E_kwDO{event.id}",
            "url": f"{self.url}/repos/{event.item.repo}/issues/events/{event.id}",
            "actor": self._user(event.actor),
            "event": event.name,
            "commit_id": None,
            "commit_url": None,
            "created_at": iso(event.created_at),
            "performed_via_github_app": None,
        }
        if event.assignee:  # GitHub has been seen to name the assignee as the actor
            assignee = self._user(event.assignee)
            row |= {"actor": assignee, "assignee": assignee, "assigner": self._user(event.actor)}
        return row | ({"label": {"name": event.label, "color": "ededed"}} if event.label else {})

    def _push(self, pull: Item, push: Push) -> Json:
        return {
            "id": number_of(push.after),
            "node_id": f"PSH_{push.after}",
            "before": push.before,
            "after": push.after,
            "ref": f"refs/heads/{pull.branch}",
            "timestamp": iso(push.at),
            "activity_type": "push",
            "actor": self._user(push.actor),
        }

    def _comment(self, comment: Comment) -> Json:
        item = comment.item
        api = f"{self.url}/repos/{item.repo}"
        if comment.kind == "comment":
            return self._authored(comment, f"{api}/issues/comments/{comment.id}") | {
                "issue_url": f"{api}/issues/{item.number}",
                "performed_via_github_app": None,
            }
        row = self._authored(comment, f"{api}/pulls/comments/{comment.id}")
        row |= {"pull_request_url": f"{api}/pulls/{item.number}", "commit_id": item.sha}
        row |= _links(row["url"], "html", "pull_request", "self")
        if comment.review:
            row |= {"in_reply_to_id": comment.parent.id} if comment.parent else {}
            return row | {
                "pull_request_review_id": comment.review.id,
                "path": comment.path,
                "line": comment.line,
                "original_line": comment.line,
                "start_line": None,
                "side": "RIGHT",
                "subject_type": "line",
                "original_commit_id": item.sha,
                "diff_hunk": "@@ -1 +1 @@\n-old\n+new",
            }
        for key in ("url", "reactions", "created_at", "updated_at"):
            del row[key]
        return row | {"state": comment.state} | ({} if comment.pending else {"submitted_at": iso(comment.updated_at)})

    def _check_run(self, repo: str, sha: str, run: Json) -> Json:
        key = run["id"]
        url = f"{self.url}/repos/{repo}/check-runs/{key}"
        output = {
            "title": None,
            "summary": run["summary"],
            "text": None,
            "annotations_count": len(run["notes"]),
            "annotations_url": url,
        }
        return {
            "id": key,
            "node_id": f"CR_{key}",
            "head_sha": sha,
            "name": run["name"],
            "external_id": None,
            "url": url,
            "html_url": url,
            "details_url": None,
            "status": "completed" if run["conclusion"] else "in_progress",
            "conclusion": run["conclusion"],
            "started_at": None,
            "completed_at": None,
            "output": output,
            "check_suite": None,
            "app": self._app("github-actions") if run["log"] else None,
            "pull_requests": [],
        }

    def _annotation(self, message: str) -> Json:
        unset = dict.fromkeys(["start_column", "end_column", "title", "raw_details"])
        place = {"path": "a.py", "start_line": 7, "end_line": 7, "blob_href": self.url}
        return unset | place | {"annotation_level": "failure", "message": message}

    def _app(self, slug: str) -> Json:
        names = dict.fromkeys(["slug", "name", "node_id", "description"], slug)
        links = dict.fromkeys(["external_url", "html_url"], self.url)
        times = dict.fromkeys(["created_at", "updated_at"], iso(0))
        return names | links | times | {"id": 1, "owner": self._user("octo"), "permissions": {}, "events": []}

    def _installation(self, owner: str) -> Json:
        links = dict.fromkeys(["access_tokens_url", "repositories_url", "html_url"], self.url)
        times = dict.fromkeys(["created_at", "updated_at"], iso(0))
        unset = dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"])
        own = {"id": number_of(owner), "app_id": 1, "app_slug": self.app.slug, "account": None}
        target = {"target_id": number_of(owner), "target_type": "User", "repository_selection": "all"}
        return links | times | unset | own | target | {"permissions": self.app_permissions, "events": []}

    def _profile(self, login: str) -> Json:
        unset = dict.fromkeys(["bio", "blog", "company", "email", "hireable", "location", "name"])
        counts = dict.fromkeys(["followers", "following", "public_gists", "public_repos"], 0)
        return self._user(login) | unset | counts | dict.fromkeys(["created_at", "updated_at"], iso(0))
