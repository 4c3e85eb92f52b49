"""Drives the installed `loop` command as a user would."""

from __future__ import annotations

import json
import shlex
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.support.driver import REPO, Driver
from tests.support.standin import GitHub
from tests.support.standin.model import Item

IDENTITY = "export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@b GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@b"

# Appends "<turn>\n<prompt>\0" to one file per work item. Files in the workdir steer it.
_AGENT = r"""#!/bin/sh
home={home}
[ -e "$home/broken" ] && {{ echo 'agent unavailable' >&2; exit 1; }}
prompt=$(cat)
printf '%s\n%s\000' "$LOOP_TURN" "$prompt" >> "$home/agents/${{LOOP_WORK_ITEM##*/}}"
if [ -e "$home/watched" ]; then env > "$home/env"; cp "$LOOP_THREAD_FILE" "$home/thread"; fi
if [ -e "$home/held" ]; then echo $$ > "$home/pid"; while [ -e "$home/held" ]; do sleep 0.05; done; fi
if [ -e "$home/reply" ]; then cat "$home/reply"; fi
"""


class Loop(Driver):
    """Further keyword arguments replace top-level sections of loop.yaml."""

    def __init__(
        self,
        github: GitHub,
        workdir: str | Path,
        repos: Sequence[str] = (REPO,),
        authorized: Sequence[str] = ("maintainer",),
        require_start: bool = True,
        max_retries: int = 3,
        interval: float = 1,
        **sections: Any,
    ) -> None:
        super().__init__(github, workdir)
        self.executable = Path(sys.executable).with_name("loop")
        self.command = [str(self.executable), "run"]
        agent = self.workdir / "bin" / "agent"
        agent.write_text(_AGENT.format(home=shlex.quote(str(self.workdir))))
        agent.chmod(0o755)
        off = {"enabled": False}
        config = {
            "repositories": list(repos),
            "github": {"apiUrl": github.url, "requestsPerMinute": 1_000_000},
            "routing": {
                "authorizedUsers": list(authorized),
                "control": {"requireStartCommand": require_start},
                "reactions": off,
                "announce": off,
            },
            "polling": {"intervalSeconds": interval, "maxRetries": max_retries, "retryDelaySeconds": 0},
            "agent": {"kind": "command", "command": [str(agent)]},
            "workspace": {"kind": "directory"},
        }
        if getattr(github, "is_gitea", False):
            config["gitea"] = {"url": config.pop("github")["apiUrl"]}
        (self.workdir / "loop.yaml").write_text(json.dumps(config | sections, indent=2))
        token = "GITEA_TOKEN" if "gitea" in config else "GITHUB_TOKEN"
        self.env |= {token: github.token, "LOOP_WEBHOOK_SECRET": github.secret}

    def cli(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.executable, *args],
            env=self.env,
            cwd=self.workdir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def configure(self, **sections: Any) -> None:
        """Merges into loop.yaml's sections."""
        config = json.loads((self.workdir / "loop.yaml").read_text())
        config |= {name: (config.get(name) or {}) | v if isinstance(v, dict) else v for name, v in sections.items()}
        (self.workdir / "loop.yaml").write_text(json.dumps(config, indent=2))

    def as_person(self, folder: Path, script: str) -> None:
        subprocess.run(["sh", "-ec", f"{IDENTITY}\n{script}"], cwd=folder, env=self.env, check=True)

    def sql(self, statement: str) -> None:
        with closing(sqlite3.connect(self.workdir / ".loop/ledger.sqlite", isolation_level=None)) as ledger:
            ledger.execute(statement)

    def log(self) -> str:
        return (self.workdir / "daemon.log").read_text()

    def hold_agent(self) -> None:
        """Keep every turn running, after it has read its prompt, until `release_agent`."""
        (self.workdir / "held").touch()

    def release_agent(self) -> None:
        (self.workdir / "held").unlink(missing_ok=True)

    def close(self) -> None:
        self.release_agent()
        super().close()

    def prompts(self, item: Item) -> list[str]:
        return [prompt for _, prompt in self._turns(item)]

    def spawns(self, item: Item) -> int:
        return sum(turn == "first" for turn, _ in self._turns(item))

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._output("events", "--json").split("\n") if line]

    def record(self, item: Item) -> dict[str, Any]:
        return dict(json.loads(self._output("show", f"{item.repo}#{item.number}", "--json")))

    def _output(self, *args: str) -> str:
        result = self.cli(*args)
        if result.returncode:
            raise RuntimeError(f"loop {' '.join(args)} exited {result.returncode}: {result.stderr}")
        return result.stdout

    def _turns(self, item: Item) -> list[tuple[str, str]]:
        return [entry.partition("\n")[::2] for entry in self._transcript(item).split("\0")[:-1]]
