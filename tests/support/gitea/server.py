"""A real Gitea on loopback, in a folder that goes with it."""

import itertools
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.support.driver import free_port, wait

PROGRAM = Path(__file__).parents[3] / ".tools/gitea/bin/gitea"
ADMIN, PASSWORD = "site-admin", "demo-pass-1"
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[mirror]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
logger.router.MODE =
logger.access.MODE = console
"""


class Server:
    def __init__(self, url, log):
        self.url, self.log = url, log
        self.tokens, self.serials = {}, itertools.count()

    def requests_of_loop(self):
        """Each so far, as its method and path. The log trails the answers, so this waits for a request of its own."""
        mark = f"/api/v1/version?mark={next(self.serials)}."
        _get(self.url + mark)
        wait(lambda: mark in self.log.read_text(), "the access log")
        return re.findall(r'"(\w+ \S+) HTTP.*"loop/', self.log.read_text())


@contextmanager
def running_gitea(port=0):
    """Gitea refuses root, so root runs a copy of it as `nobody`."""
    port = port or free_port()
    with tempfile.TemporaryDirectory(prefix="gitea-") as scratch:
        home, account = Path(scratch), {}
        program = shutil.copy(PROGRAM, home)
        (home / "app.ini").write_text(_SETTINGS.format(port=port))
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (home, home / "app.ini"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        user = pwd.getpwuid(account.get("user", os.getuid())).pw_name
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": scratch, "USER": user}
        gitea = [program, "--work-path", scratch, "--config", home / "app.ini"]
        admin = ["--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.invalid", "--admin"]
        with (home / "log").open("w") as log:
            options = {"env": environment, "cwd": home, "stdout": log, "stderr": log, **account}
            subprocess.run([*gitea, "migrate"], check=True, **options)
            subprocess.run([*gitea, "admin", "user", "create", *admin], check=True, **options)
            with subprocess.Popen([*gitea, "web"], **options) as server:
                try:
                    url = f"http://127.0.0.1:{port}"
                    wait(lambda: _answers(url), "Gitea to start", 120)
                    yield Server(url, home / "log")
                finally:
                    server.kill()


def _get(url):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url)


def _answers(url):
    with suppress(requests.ConnectionError):
        return _get(f"{url}/api/v1/version").ok
    return False
