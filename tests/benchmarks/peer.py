"""Drives the peer's poller (PyPI `the-loopy-one`, 20.x), found at `$PEER_EXECUTABLE`.

It gets a private server of the real tmux (3.2+) and a recording fake `claude`.
Everything but ingress, dispatch and delivery is switched off.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.support.driver import REPO, Driver, Run, wait
from tests.support.standin import GitHub
from tests.support.standin.model import Item

# Appends its opening prompt between NULs, then every byte typed at it, to one file per work item.
_AGENT = r"""#!/bin/sh
log={logs}/"${{THE_LOOP_WORK_ITEM##*/}}"
for prompt; do :; done
printf '\000%s\000' "$prompt" >> "$log"
stty raw -echo
printf '\033[?2004h'
{tmux} wait-for -S "$({tmux} display-message -p -t "$TMUX_PANE" '#S')"
exec cat >> "$log"
"""

# Passes through to tmux. A new session returns once its agent is listening, so the
# fake's own start-up can never lose input.
_TMUX = r"""#!/bin/sh
case $1 in new-session|respawn-pane|paste-buffer)
    [ -e {broken} ] && {{ echo 'agent unavailable' >&2; exit 1; }}
esac
[ "$1" = new-session ] && exec {tmux} "$@" \; wait-for "$4"
exec {tmux} "$@"
"""

_INPUT = re.compile(r"\0(?P<opening>[^\0]*)\0|\x1b\[200~(?P<paste>.*?)\x1b\[201~|(?P<key>.)", re.S)


class Peer(Driver):
    def __init__(
        self,
        github: GitHub,
        workdir: str | Path,
        repos: Sequence[str] = (REPO,),
        authorized: Sequence[str] = ("maintainer",),
        require_start: bool = True,
        max_retries: int = 3,
        interval: float = 1,
    ) -> None:
        super().__init__(github, workdir)
        script, tmux = shutil.which(os.environ.get("PEER_EXECUTABLE", "the-loop")), shutil.which("tmux")
        if not script or not tmux:
            raise FileNotFoundError("the-loop (set PEER_EXECUTABLE) and tmux are both required")
        self.executable = Path(script).resolve()
        self.command = [str(self.executable.with_name("python")), "-m", "the_loop.daemon_entry", "poller"]
        self.state = self.workdir / "state"
        (self.workdir / "checkout").mkdir(exist_ok=True)

        paths = {"logs": self._logs, "broken": self._broken, "tmux": tmux}
        for name, template in (("claude", _AGENT), ("tmux", _TMUX)):
            shim = self.workdir / "bin" / name
            shim.write_text(template.format(**{key: shlex.quote(str(path)) for key, path in paths.items()}))
            shim.chmod(0o755)

        off = {"enabled": False}
        config = {
            "version": "0.12.0",
            "state": {"root": str(self.state)},
            "repositories": list(repos),
            "integrations": {"github": {"api": {"baseUrl": github.url, "tokenEnv": ["GH_TOKEN"]}}},
            "polling": {
                "enabled": True,
                "intervalSeconds": max(1, round(interval)),  # whole seconds only
                "maxRetries": max_retries,
                "ci": off,
                "sources": [{"provider": "github"}],
            },
            "routing": {
                "enabled": True,
                "spawnOnUnmatched": "labeled",
                "authorizedUsers": list(authorized),
                "spawnWorkdir": str(self.workdir / "checkout"),
                # Keep these three present: a missing section does not inherit baseUrl.
                "control": {"requireStartCommand": require_start},
                "reactions": off,
                "announce": off,
                "graph": off,
                "harnessTrust": off,
                "harnessPlugins": off,
                "tmux": {"resumeProbeSeconds": 0},
            },
            "service": {"enabled": False, "autoStart": False},
            "selfDiagnosis": off,
        }
        (self.workdir / "config.yaml").write_text(json.dumps(config))

        self._sockets = tempfile.mkdtemp(prefix="tmux")  # a workdir can be too long for a socket path
        self.env |= {
            "TMUX_TMPDIR": self._sockets,
            "THE_LOOP_CLI_CONFIG": str(self.workdir / "config.yaml"),
            "GH_TOKEN": github.token,
        }
        self._tmux = subprocess.Popen(
            [tmux, "-D", "-f", os.devnull],
            env=self.env,
            cwd=self.workdir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait(lambda: any(Path(self._sockets).glob("*/default")), "tmux to start")

    def once(self, timeout: float = 600) -> Run:
        run, size = super().once(timeout), -1
        while size != (size := sum(path.stat().st_size for path in self._logs.iterdir())):
            time.sleep(0.05)  # input already handed to tmux is still reaching the transcripts
        return run

    def close(self) -> None:
        super().close()
        self._tmux.terminate()  # hangs up on every agent
        self._tmux.wait(30)
        shutil.rmtree(self._sockets, ignore_errors=True)

    def prompts(self, item: Item) -> list[str]:
        """What the item's agent was given: opening prompts, and whatever Enter submitted."""
        prompts, typed = [], ""
        for match in _INPUT.finditer(self._transcript(item)):
            if match["opening"] is not None:
                prompts.append(match["opening"])
                typed = ""
            elif match["paste"] is not None:
                typed += match["paste"].replace("\r", "\n")
            elif match["key"] == "\r":
                prompts += [typed] if typed else []
                typed = ""
            elif match["key"] == "\x15":  # Ctrl-U
                typed = ""
            elif match["key"] >= " ":
                typed += match["key"]
        return prompts

    def spawns(self, item: Item) -> int:
        return self._transcript(item).count("\0") // 2

    def events(self) -> list[dict[str, Any]]:
        path = self.state / "logs" / "events.jsonl"
        lines = path.read_text(errors="replace").split("\n") if path.exists() else []
        return [json.loads(line) for line in lines if line.endswith("}")]

    def record(self, item: Item) -> dict[str, Any]:
        [path] = (self.state / "portable").glob(f"github-*{item.repo.replace('/', '-')}-{item.number}.json")
        return dict(json.loads(path.read_text()))
