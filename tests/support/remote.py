"""A real git remote on disk, and over HTTP with a password."""

import base64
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
        names = git(self.bare, "ls-tree", "-r", "--name-only", branch).splitlines()
        return {name: git(self.bare, "show", f"{branch}:{name}") for name in names}

    @contextmanager
    def served(self, token):
        """Yields a clone URL that answers only to the token."""
        root, expected = self.bare.parent, "Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.headers.get("Authorization") != expected:
                    self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                    return
                path, _, query = self.path.partition("?")
                cgi = {
                    "GIT_PROJECT_ROOT": str(root),
                    "GIT_HTTP_EXPORT_ALL": "1",
                    "REMOTE_USER": "loop",
                    "PATH_INFO": path,
                }
                cgi |= {
                    "QUERY_STRING": query,
                    "REQUEST_METHOD": self.command,
                    "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                }
                done = subprocess.run(["git", "http-backend"], env=_ENV | cgi, input=body, capture_output=True)
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

            do_POST = do_GET

            def log_message(self, *args):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/remote.git"
            server.shutdown()
