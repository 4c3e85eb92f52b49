"""The daemon's side of runner.py. It reads the same files after a restart as in normal running."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from loop_machines.adapters.agents.dialect import NOT_INSTALLED, Dialect, Ending
from loop_machines.adapters.agents.files import LONGEST_TEXT, replace_file, text_within
from loop_machines.adapters.agents.kinds import dialect_for
from loop_machines.adapters.agents.places import Places
from loop_machines.adapters.agents.runner import write_durably
from loop_machines.adapters.fingerprints import Fingerprints, record_fingerprints
from loop_machines.adapters.layout import Layout
from loop_machines.adapters.locks import is_locked
from loop_machines.adapters.secrets import REMOVED, Secrets
from loop_machines.adapters.workspaces.files import remove
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.items import Ref
from loop_machines.lifecycle.reports import parse_report
from loop_machines.lifecycle.results import PlanStep, Result
from loop_machines.ports.agent import Turn

_RUNNER = str(Path(__file__).with_name("runner.py"))
_PATIENCE_SECONDS = 1.2  # with the runner, before the agent is killed over its head
_OVERDUE_SECONDS = 60
_INQUIRY_SECONDS = 180
_THREAD_FILE = "thread.md"
_REPORT_FILE = "report.json"
_IMAGE = "image-"


def turn_folder(root: Path, turn_id: str) -> Path:
    return root / "turns" / turn_id


def thread_file(root: Path, home: str) -> Path:
    return root / "threads" / home / _THREAD_FILE


def report_file(root: Path, home: str) -> Path:
    """In a folder of its own, so that a sandbox can allow that and no git can see it."""
    return root / "reports" / home / _REPORT_FILE


def worker_file(root: Path, turn_id: str) -> Path:
    """Of a turn that ran on a worker: its name. The output beside it is readable already."""
    return turn_folder(root, turn_id) / "worker"


def fingerprints_file(root: Path, turn_id: str) -> Path:
    return turn_folder(root, turn_id) / "fingerprints"


class _Spec(TypedDict):
    """What the runner is told."""

    kind: str
    argv: list[str]
    workspace: str
    lock: str
    timeout: float


def _spec(folder: Path) -> _Spec:
    spec: _Spec = json.loads((folder / "spec").read_bytes())
    return spec


def _write_task(folder: Path, stdin: str, spec: _Spec) -> None:
    write_durably(str(folder / "stdin"), stdin)
    write_durably(str(folder / "spec.new"), json.dumps(spec))
    (folder / "spec.new").rename(folder / "spec")


def _inquiry_after(turn: Turn) -> Turn:
    """It is run as a turn is, in a folder inside the turn's."""
    return turn._replace(id=f"{turn.id}/inquiry")


class DetachedAgent:
    def __init__(self, config: Config, secrets: Secrets, wake: Callable[[], None] = lambda: None) -> None:
        self.config = config
        self.secrets = secrets
        self.wake = wake
        self.root = config.root
        self.runners: dict[str, subprocess.Popen[bytes]] = {}
        self.first_seen: dict[str, float] = {}
        self.ending: dict[str, float] = {}
        self.called_off: set[str] = set()

    def lock_file(self, home: str) -> Path:
        return self.root / "locks" / home

    def thread_file(self, home: str) -> Path:
        return thread_file(self.root, home)

    def report_file(self, home: str) -> Path:
        return report_file(self.root, home)

    def places(self, home: str, checkout: str, scratch: Path) -> Places:
        """Makes those that are the item's own."""
        places = Places(
            checkout=Layout(self.root, checkout),
            thread_folder=self.thread_file(home).parent,
            report_folder=self.report_file(home).parent,
            scratch=scratch,
            homes=self._homes(home),
            own_workspace=Layout(self.root, home).workspace,
        )
        for folder in (places.thread_folder, places.report_folder, scratch, self.lock_file(home).parent):
            folder.mkdir(parents=True, exist_ok=True)
        return places

    def _homes(self, home: str) -> Path:
        return self.root / "homes" / home

    def forget(self, home: str) -> None:
        remove(self._homes(home))

    def is_occupied(self, home: str) -> bool:
        return is_locked(self.lock_file(home))

    @contextmanager
    def occupying(self, home: str) -> Iterator[None]:
        self.lock_file(home).parent.mkdir(parents=True, exist_ok=True)
        with self.lock_file(home).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def images(self, home: str) -> dict[str, Path]:
        return {path.stem.removeprefix(_IMAGE): path for path in self.thread_file(home).parent.glob(f"{_IMAGE}*")}

    def keep_images(self, home: str, names: Collection[str]) -> dict[str, Path]:
        found = self.images(home)
        for name in found.keys() - names:
            remove(found.pop(name))
        return found

    def add_image(self, home: str, name: str, content: bytes) -> Path:
        """It appears whole, and no link that an agent left is followed."""
        path = self.thread_file(home).with_name(_IMAGE + name)
        arriving = path.with_name("arriving")
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(arriving)
        arriving.write_bytes(content)
        return arriving.replace(path)

    def plan(self, turn: Turn) -> list[PlanStep]:
        dialect = self.dialect_of(turn)
        steps = dialect.plan(turn_folder(self.root, turn.id) / "stdout") if dialect else []
        return [step._replace(text=self._cleaned(step.text)) for step in steps]

    def dialect_of(self, turn: Turn) -> Dialect | None:
        """For reading its output, whose secrets are known from then on. None if it has no output."""
        folder = turn_folder(self.root, turn.id)
        if not (folder / "spec").exists():
            return None
        self._note_secrets(turn)
        return dialect_for(_spec(folder)["kind"], self.config)

    def environment(self, config: Config, ref: Ref, places: Places) -> dict[str, str]:
        dialect = dialect_for(config.agent.kind, config)
        environment = self.secrets.environment(config.agent.env, dialect.prefixes)
        added = {name: value for name, value in dialect.variables(places).items() if value not in self.secrets.own}
        return {
            **environment,
            **added,
            "LOOP_WORK_ITEM": str(ref),
            "LOOP_THREAD_FILE": str(places.thread_folder / _THREAD_FILE),
            "LOOP_REPORT_FILE": str(places.report_folder / _REPORT_FILE),
            # The state root often lies inside the operator's clone.
            "GIT_CEILING_DIRECTORIES": str(places.checkout.workspace.parent),
        }

    def has_begun(self, turn: Turn) -> bool:
        folder = turn_folder(self.root, turn.id)
        return turn.id in self.runners or is_locked(folder / "alive") or (folder / "started").exists()

    def begin(self, turn: Turn, prompt: str, thread: str) -> None:
        config = self.config.of(turn.ref.repo).with_agent(turn.agent)
        folder = turn_folder(self.root, turn.id)
        dialect = dialect_for(config.agent.kind, config)
        places = self.places(turn.home, turn.checkout, scratch=folder)
        self._note_secrets(turn)
        # `spec` is written last and once: a runner from before a crash may be about to read these.
        if not (folder / "spec").exists():
            replace_file(self.thread_file(turn.home), thread)
            remove(self.report_file(turn.home))
            dialect.prepare(places)
            (folder / "prompt").write_text(prompt, encoding="utf-8")
            spec: _Spec = {
                "kind": config.agent.kind,
                "argv": dialect.argv(turn, places),
                "workspace": str(places.checkout.workspace),
                "lock": str(self.lock_file(turn.home)),
                "timeout": config.agent.timeout_seconds,
            }
            _write_task(folder, dialect.stdin(turn, places, prompt), spec)
        self._start_runner(turn, config, places)

    def _start_runner(self, turn: Turn, config: Config, places: Places) -> None:
        environment = self.environment(config, turn.ref, places) | {
            "LOOP_TURN": "next" if turn.conversation else "first"
        }
        runner = self.runners[turn.id] = subprocess.Popen(
            [sys.executable, "-I", "-S", _RUNNER, turn_folder(self.root, turn.id)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        threading.Thread(target=self._reap, args=(turn.id, runner), daemon=True).start()

    def learn_secrets(self) -> None:
        """Those in the files that sandboxed agents get. Work from before a restart may hold them."""
        for each in (self.config, *self.config.overrides.values()):
            for config in map(each.with_agent, ("", *each.agents)):
                if config.agent.is_sandboxed:
                    self.secrets.add(*dialect_for(config.agent.kind, config).secrets())

    def _note_secrets(self, turn: Turn) -> None:
        """For `loop logs` and the dashboard. A renewed token or a restart can bring new ones during a turn."""
        config = self.config.of(turn.ref.repo).with_agent(turn.agent)
        if unknown := set(dialect_for(config.agent.kind, config).secrets()) - self.secrets.own:
            self.secrets.add(*unknown)
        path = fingerprints_file(self.root, turn.id)
        recorded = Fingerprints(path)
        new = [secret for secret in self.secrets.known if recorded.redact(secret) != REMOVED]
        if new:
            record_fingerprints(path, new)

    def _reap(self, turn_id: str, runner: subprocess.Popen[bytes]) -> None:
        runner.wait()
        del self.runners[turn_id]
        if (turn_folder(self.root, turn_id) / "started").exists():  # else a full disk would make this spin
            self.wake()

    def result(self, turn: Turn) -> Result | None:
        folder = turn_folder(self.root, turn.id)
        if not self._is_over(turn):
            return None
        has_run = (folder / "started").stat().st_size
        if has_run and not self._has_inquired(turn):
            return None
        self.called_off.discard(turn.id)
        return self._interpret(turn, folder) if has_run else Result("interrupted")

    def _is_over(self, turn: Turn) -> bool:
        folder = turn_folder(self.root, turn.id)
        # In this order: a runner that ends between two looks must not pass for one that died.
        running = turn.id in self.runners or is_locked(folder / "alive")
        if not (folder / "started").exists() or (running and not (folder / "exit").exists()):
            age = time.monotonic() - self.first_seen.setdefault(turn.id, time.monotonic())
            if (folder / "started").exists() and age > _spec(folder)["timeout"] + _OVERDUE_SECONDS:
                self._end_run(turn)  # its runner is gone, or it would have done this
            return False
        if running and self.is_occupied(turn.home) and time.time() - (folder / "exit").stat().st_mtime < 1:
            return False  # the runner is on its way out, and still holds the item's lock
        self.first_seen.pop(turn.id, None)
        self.ending.pop(turn.id, None)
        return True

    def _has_inquired(self, turn: Turn) -> bool:
        """Begins the inquiry that the turn's dialect wants, if any. Nobody waits for one after a `stop`."""
        inquiry, folder = _inquiry_after(turn), turn_folder(self.root, turn.id)
        if self.has_begun(inquiry):
            return self._is_over(inquiry)
        config, spec = self.config.of(turn.ref.repo).with_agent(turn.agent), _spec(folder)
        stdin = dialect_for(spec["kind"], config).inquiry((folder / "stdin").read_text("utf-8"), folder / "stdout")
        if not stdin or turn.id in self.called_off:
            return True
        own = turn_folder(self.root, inquiry.id)
        places = self.places(turn.home, turn.checkout, scratch=own)
        if not (own / "spec").exists():
            _write_task(own, stdin, spec | {"timeout": _INQUIRY_SECONDS})
        self._start_runner(inquiry, config, places)
        return False

    def _interpret(self, turn: Turn, folder: Path) -> Result:
        self._note_secrets(turn)
        ending = json.loads((folder / "exit").read_bytes()) if (folder / "exit").exists() else "stopped"
        if isinstance(ending, str) and ending not in ("stopped", "timeout"):
            return Result("failed", cause=NOT_INSTALLED, detail=ending)
        errors = ""
        if (folder / "stderr").exists():
            with (folder / "stderr").open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 1000))
                errors = file.read().decode(errors="replace").strip()
        dialect = dialect_for(_spec(folder)["kind"], self.config)
        code = ending if isinstance(ending, int) else None
        inquiry = turn_folder(self.root, _inquiry_after(turn).id) / "stdout"
        result = dialect.interpret(turn, Ending(code, folder / "stdout", errors, inquiry if inquiry.exists() else None))
        if result.outcome == "failed" and ending == "stopped":
            result = result._replace(outcome="interrupted")
        elif result.outcome == "failed" and ending == "timeout":
            result = result._replace(cause="it ran out of time", detail="the turn passed agent.timeoutSeconds")
        elif result.outcome == "failed":  # never the agent's own words, which may repeat a comment's
            result = result._replace(detail=f"exit {ending}; see `loop logs`")
        elif result.outcome == "answered":
            result = self._with_report(result, self.report_file(turn.home))
        return result._replace(reply=self._cleaned(result.reply))

    def _with_report(self, result: Result, path: Path) -> Result:
        text = text_within(path.parent, path)
        try:
            return result._replace(report=parse_report(text, self._cleaned)) if text.strip() else result
        except ValueError as error:
            is_cut = len(text) == LONGEST_TEXT
            return result._replace(report_fault=f"it passes {LONGEST_TEXT:,} characters" if is_cut else str(error))

    def _cleaned(self, text: str) -> str:
        return self.secrets.redact(text.encode(errors="replace").decode())

    def end(self, turn: Turn) -> None:
        """Repeat until there is a result."""
        self.called_off.add(turn.id)
        self._end_run(turn)
        if self.has_begun(_inquiry_after(turn)):
            self._end_run(_inquiry_after(turn))

    def _end_run(self, turn: Turn) -> None:
        folder = turn_folder(self.root, turn.id)
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / "started").touch(exist_ok=False)  # empty: a runner that has not begun now never will
        runner = (folder / "started").read_text()
        waiting = self.runners.get(turn.id)
        if waiting and not runner:
            waiting.kill()
        # While `alive` is locked and there is no `exit`, these ids have not been reused for long.
        if not runner or (folder / "exit").exists() or not is_locked(folder / "alive"):
            return
        with suppress(ProcessLookupError, PermissionError, FileNotFoundError):
            if turn.id not in self.ending:
                self.ending[turn.id] = time.monotonic()
                if os.getsid(int(runner)) == int(runner):
                    os.kill(int(runner), signal.SIGTERM)
            elif time.monotonic() - self.ending[turn.id] > _PATIENCE_SECONDS:
                os.killpg(int(os.readlink(folder / "agent")), signal.SIGKILL)

    def discard(self, turn_id: str) -> None:
        shutil.rmtree(turn_folder(self.root, turn_id), ignore_errors=True)
