"""`make demo-gitea`: a Gitea with one issue, and loop beside it with a scripted agent. Nothing outlasts it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.driver import LABEL, REPO, free_port, listening
from tests.support.gitea.server import PASSWORD, running_gitea
from tests.support.gitea.site import Gitea

_USUAL_PORT = 3000
_AGENT = """#!/bin/sh
cat > /dev/null
sleep 2
echo "- Written in turn $(( $(grep -c '^- ' README.md) + 1 ))." >> README.md
echo '{"title": "Add notes to the README", "verdict": "done"}' > "$LOOP_REPORT_FILE"
echo "I added a line to README.md. I am a script, so I do that whatever you write."
"""
_WELCOME = """Open {url}/user/login?redirect_to=/{repo}/issues/1
Sign in as maintainer, with the password {password}
Comment `the-loop start`, and reload the page to watch. Then review the pull request, or comment `the-loop stop`.
Ctrl-C ends the demo, and removes all that it made.
"""


def main(port):
    with running_gitea(port) as server, tempfile.TemporaryDirectory(prefix="loop-demo-") as scratch:
        folder = Path(scratch)
        gitea = Gitea(server, folder)
        gitea.issue(REPO, "maintainer", [LABEL], "The README needs notes", "Comment `the-loop start` to begin.")
        (folder / "agent.sh").write_text(_AGENT)
        config = {
            "repositories": [REPO],
            "gitea": {"url": gitea.url},
            "routing": {"authorizedUsers": ["maintainer"]},
            "polling": {"intervalSeconds": 1},
            "agent": {"kind": "command", "command": ["sh", "agent.sh"]},
        }
        (folder / "loop.yaml").write_text(json.dumps(config))
        print(_WELCOME.format(url=gitea.url, repo=REPO, password=PASSWORD), flush=True)
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "GITEA_TOKEN": gitea.token}
        with subprocess.Popen([Path(sys.executable).with_name("loop"), "run"], cwd=folder, env=environment) as daemon:
            try:
                daemon.wait()
            finally:
                daemon.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    usual = free_port() if listening(_USUAL_PORT) else _USUAL_PORT
    with suppress(KeyboardInterrupt):
        main(int(sys.argv[1]) if sys.argv[1:] else usual)
