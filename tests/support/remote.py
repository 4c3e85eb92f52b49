"""A real git remote on disk, and over HTTP with a password."""

import base64
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_GLOBAL": "/dev/null"}


def git(folder, *args):
    argv = ["git", "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid", *map(str, args)]
    return subprocess.run(argv, cwd=folder, env=_ENV, check=True, capture_output=True, text=True).stdout.strip()


class Remote:
    def __init__(self, folder):
        self.bare, self.clone = folder / "remote.git", folder / "person"
        git(folder, "init", "-q", "--bare", "-b", "main", self.bare)
        git(folder, "clone", "-q", self.bare, self.clone)
        self.password, self.authorizations = None, set()  # the latter holds what requests came with
        self.commit("main", {"README.md": "hello\n"})

    def commit(self, branch, files):
        """As a person would, on top of the branch or else of main."""
        git(self.clone, "fetch", "-q")
        base = [f"origin/{name}" for name in (branch, "main") if name in self.branches()]
        git(self.clone, "checkout", "-q", "-B", branch, *base[:1])
        for name, text in files.items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_text(text)
        git(self.clone, "add", "-A")
        git(self.clone, "commit", "-qm", "By a person")
        git(self.clone, "push", "-q", "origin", branch)
        return git(self.clone, "rev-parse", "HEAD")

    def branches(self):
        return git(self.bare, "branch", "--format=%(refname:short)").split()

    def files(self, branch):
        """A submodule stands for its commit, which this repository need not hold."""
        found = {}
        for line in git(self.bare, "ls-tree", "-r", branch).splitlines():
            entry, _, name = line.partition("\t")
            _, kind, key = entry.split()
            found[name] = key if kind == "commit" else git(self.bare, "show", f"{branch}:{name}")
        return found

    def merges_cleanly(self, branch):
        argv = ["git", "merge-tree", "--write-tree", "main", branch]
        return subprocess.run(argv, cwd=self.bare, env=_ENV, capture_output=True).returncode == 0

    def refuse_pushes(self, message, unless="false"):
        """Returns the hook. `unless` is a shell test, with the pushed commit in $new."""
        hook = self.bare / "hooks/pre-receive"
        hook.write_text(f"#!/bin/sh\nread old new ref\nif {unless}; then exit 0; fi\necho '{message}' >&2; exit 1\n")
        hook.chmod(0o755)
        return hook

    def add_submodule(self, folder, path):
        """A new remote, with a relative URL."""
        folder.mkdir()
        added = Remote(folder)
        git(
            self.clone,
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "-q",
            os.path.relpath(added.bare, self.bare),
            path,
        )
        self.commit("main", {})
        return added

    def track_with_lfs(self, coder):
        """*.bin, from the person's clone. The operator has not run `git lfs install`."""
        install = f"git remote set-url origin {self.bare.as_uri()}; git lfs install --local; git lfs track '*.bin'"
        coder.as_person(self.clone, f"{install}; git add -A; git commit -qm lfs; git push -q origin main")

    def lfs_contents(self):
        return sorted(path.read_text() for path in self.bare.glob("lfs/objects/*/*/*"))

    @contextmanager
    def served(self, token):
        """Yields a clone URL that answers only to the token."""
        self.password = token
        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.remote = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/remote.git"
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """git's own backend, and the batch API of Git LFS."""

    def do_GET(self):
        remote, body = self.server.remote, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = self.headers.get("Authorization")
        remote.authorizations.add(given)
        if given != "Basic " + base64.b64encode(f"x-access-token:{remote.password}".encode()).decode():
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
        elif "/info/lfs/" in self.path:
            answer = self._lfs(remote, body)
            head = f"HTTP/1.0 200 OK\r\nContent-Type: application/vnd.git-lfs+json\r\nContent-Length: {len(answer)}"
            self.wfile.write(f"{head}\r\n\r\n".encode() + answer)
        else:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + self._git(remote, body))

    do_POST = do_PUT = do_GET

    def _git(self, remote, body):
        path, _, query = self.path.partition("?")
        cgi = {
            "GIT_PROJECT_ROOT": str(remote.bare.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "loop",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        return subprocess.run(["git", "http-backend"], env=_ENV | cgi, input=body, capture_output=True).stdout

    def _lfs(self, remote, body):
        folder, _, oid = self.path.rpartition("/")
        if oid == "batch":
            asked, url = json.loads(body), f"http://{self.headers['Host']}{folder}"
            objects = [
                each | {"actions": {asked["operation"]: {"href": f"{url}/{each['oid']}"}}} for each in asked["objects"]
            ]
            return json.dumps({"objects": objects}).encode()
        path = remote.bare / "lfs/objects" / oid[:2] / oid[2:4] / oid
        if self.command == "GET":
            return path.read_bytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
        return b""

    def log_message(self, *args):
        pass
