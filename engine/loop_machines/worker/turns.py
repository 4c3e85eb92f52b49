"""A worker's turns. Their receipts are the runner's, so an errand that comes twice begins nothing twice."""

import hashlib
import threading
import time
from pathlib import Path

from loop_machines.adapters.agents.detached import DetachedAgent, fingerprints_file, turn_folder
from loop_machines.adapters.fingerprints import Fingerprints
from loop_machines.adapters.remote.messages import IMAGES, Follow, Task, TurnAnswer
from loop_machines.adapters.remote.parcels import as_json, from_json
from loop_machines.adapters.secrets import Secrets
from loop_machines.adapters.workspaces.files import remove, replace_durably
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure, file_errors_as_failures, is_full_disk
from loop_machines.lifecycle.results import Result
from loop_machines.ports.agent import Turn
from loop_machines.worker import output
from loop_machines.worker.worktrees import require_repository

_LOOK_SECONDS = 0.1  # for a turn that was adopted, whose runner is not this process's to wait for
_OUTPUT_SECONDS = 2  # for which new output is gathered
_QUIET_SECONDS = 60


class Turns:
    def __init__(self, config: Config, secrets: Secrets) -> None:
        self.root, self.secrets = config.root, secrets
        self.agent = DetachedAgent(config, secrets, self._wake)
        self.agent.learn_secrets()
        self._changed = threading.Condition()  # held for each use of the agent, which is made for one thread a turn
        self._folder = self.root / "running"
        kept = [from_json(path.read_bytes(), Turn) for path in self._folder.glob("*.json")]
        self.unanswered: dict[str, Turn] = {turn.id: turn for turn in kept}

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def begin(self, turn: Turn, task: Task, desk: Path) -> Result | None:
        """A result if it cannot."""
        if self.agent.has_begun(turn):
            return None
        if turn.conversation and not self._conversation_mark(turn.home, turn.conversation).exists():
            return Result("vanished")
        self.end_others(turn.home, but=turn.id)
        try:
            with file_errors_as_failures(), self._changed:
                require_repository(self.agent.config, turn.ref.repo)
                replace_durably(self._folder / f"{turn.id}.json", as_json(turn))
                self.unanswered[turn.id] = turn
                self.agent.keep_images(turn.home, task.images)
                for image in (desk / IMAGES).glob("*"):
                    self.agent.add_image(turn.home, image.name, image.read_bytes())
                self.agent.begin(turn, task.prompt, task.thread)
        except Exception as error:  # as on the daemon, since the turn would otherwise hold its slot for ever
            if is_full_disk(error):
                raise
            failure = error if isinstance(error, Failure) else Failure(f"the turn could not begin: {error!r}")
            self._close(turn)
            return Result("failed", cause=self.secrets.redact(failure.cause), detail=self.secrets.redact(str(failure)))
        return None

    def follow(self, errand: Follow) -> TurnAnswer:
        turn, began = errand.turn, time.monotonic()
        stdout = turn_folder(self.root, turn.id) / "stdout"
        with self._changed:
            while not (result := self._result(turn)):
                has_news = stdout.exists() and stdout.stat().st_size > errand.offset
                if time.monotonic() - began > (_OUTPUT_SECONDS if has_news else _QUIET_SECONDS):
                    break
                self._changed.wait(_LOOK_SECONDS)
        return self._answer(turn, errand.offset, result)

    def end(self, turn: Turn) -> None:
        with self._changed:
            self.agent.end(turn)
            while not self._result(turn):
                self._changed.wait(_LOOK_SECONDS)
                self.agent.end(turn)

    def end_others(self, home: str, but: str = "") -> None:
        """The daemon gives an item one errand at a time, so any turn that is still here is one that it has given up."""
        for turn in list(self.unanswered.values()):
            if home in (turn.home, turn.checkout) and turn.id != but:
                self.end(turn)

    def forget(self, home: str) -> None:
        self.agent.forget(home)
        remove(self._conversation_mark(home, "").parent)

    def _result(self, turn: Turn) -> Result | None:
        """One that has not begun has lost its runner, or its folder."""
        if not self.agent.has_begun(turn):
            self.agent.end(turn)
        result = self.agent.result(turn)
        if result:
            if result.conversation:
                mark = self._conversation_mark(turn.home, result.conversation)
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()
            self._close(turn)
        return result

    def _close(self, turn: Turn) -> None:
        self.unanswered.pop(turn.id, None)
        (self._folder / f"{turn.id}.json").unlink(missing_ok=True)

    def _conversation_mark(self, home: str, conversation: str) -> Path:
        """Not every agent can tell that a conversation was had on another machine."""
        return self.root / "conversations" / home / hashlib.sha256(conversation.encode()).hexdigest()

    def _answer(self, turn: Turn, offset: int, result: Result | None) -> TurnAnswer:
        folder, dialect = turn_folder(self.root, turn.id), self.agent.dialect_of(turn)
        if not dialect:
            return TurnAnswer(offset, result=result)
        fingerprints = Fingerprints(fingerprints_file(self.root, turn.id))

        def redact(line: str) -> str:
            return self.secrets.redact(fingerprints.redact(line))

        read = output.read_lines(folder / "stdout", offset, is_whole=bool(result))
        lines = output.readable(read.lines, dialect, redact)
        if not result:
            return TurnAnswer(read.offset, lines, plan=self.agent.plan(turn))
        errors = output.read_lines(folder / "stderr", 0, is_whole=True).lines
        return TurnAnswer(read.offset, lines, list(map(redact, errors)), result=result)
