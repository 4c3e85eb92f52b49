"""An agent on a worker. Its turn has a folder here too, with its output as that comes, and at last its result."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import msgspec

from loop_machines.adapters.agents import detached
from loop_machines.adapters.agents.detached import DetachedAgent, turn_folder
from loop_machines.adapters.remote.line import Line
from loop_machines.adapters.remote.messages import IMAGES, Done, End, Follow, Task, TurnAnswer
from loop_machines.adapters.remote.parcels import as_json, from_json
from loop_machines.adapters.workspaces.files import replace_durably
from loop_machines.lifecycle.inputs import TURN_OUTCOMES
from loop_machines.lifecycle.results import PlanStep, Result
from loop_machines.ports.agent import Turn
from loop_machines.ports.workers import OutOfReach

_TASK, _PROGRESS = "task", "progress"
_REST_SECONDS = 0.5
_NOTING = threading.Lock()  # a stop and a late answer may come together


class _Progress(msgspec.Struct, frozen=True):
    has_begun: bool = False
    offset: int = 0  # in the worker's standard output
    size: int = 0  # of the copy here; what lies past that was written just before a crash
    plan: list[PlanStep] = []
    result: Result | None = None


class RemoteAgent:
    def __init__(self, local: DetachedAgent, line: Line, follow: Callable[[Turn, Callable[[], bool]], None]) -> None:
        """`local` keeps the images. `follow` runs a task for a turn in the background, one at a time."""
        self.local, self.line, self.follow = local, line, follow

    def _folder(self, turn: Turn) -> Path:
        return turn_folder(self.local.root, turn.id)

    def _progress(self, turn: Turn) -> _Progress:
        path = self._folder(turn) / _PROGRESS
        progress: _Progress = from_json(path.read_bytes(), _Progress) if path.exists() else _Progress()
        return progress

    def thread_file(self, home: str) -> Path:
        return detached.thread_file(Path(self.line.present().root), home)

    def report_file(self, home: str) -> Path:
        return detached.report_file(Path(self.line.present().root), home)

    def keep_images(self, home: str, names: Collection[str]) -> dict[str, Path]:
        kept = self.local.keep_images(home, names)
        return {name: self.thread_file(home).with_name(path.name) for name, path in kept.items()}

    def add_image(self, home: str, name: str, content: bytes) -> Path:
        return self.thread_file(home).with_name(self.local.add_image(home, name, content).name)

    def has_begun(self, turn: Turn) -> bool:
        return (self._folder(turn) / _TASK).exists()

    def begin(self, turn: Turn, prompt: str, thread: str) -> None:
        """The errand goes with the first look for a result, as it does after a restart."""
        redact, folder = self.local.secrets.redact, self._folder(turn)
        replace_durably(detached.worker_file(self.local.root, turn.id), self.line.name)
        task = Task(redact(prompt), redact(thread), list(self.local.images(turn.home)))
        replace_durably(folder / _TASK, as_json(task))

    def result(self, turn: Turn) -> Result | None:
        result = self._progress(turn).result
        if not result and self.line.presence():
            self.follow(turn, lambda: self._follow(turn))
        return result

    def plan(self, turn: Turn) -> list[PlanStep]:
        return self._progress(turn).plan

    def end(self, turn: Turn) -> None:
        """A worker that does not answer is told when it does, since its turn is then one that no job wants."""
        if self._progress(turn).result:
            return
        if self.has_begun(turn) and self.line.presence():
            with suppress(OutOfReach):
                end_turn(self.line, turn)
        else:
            self._note(turn, TurnAnswer(result=Result("interrupted")))

    def is_occupied(self, home: str) -> bool:
        return False

    def occupying(self, home: str) -> AbstractContextManager[None]:
        return nullcontext()

    def forget(self, home: str) -> None:
        """The worker does so as it releases the workspace."""

    def discard(self, turn_id: str) -> None:
        self.local.discard(turn_id)

    def _follow(self, turn: Turn) -> bool:
        """False if it must be asked again."""

        def has_result() -> bool:
            return (self._folder(turn) / "exit").exists()

        with suppress(OutOfReach):
            while not (progress := self._progress(turn)).result:
                task = None if progress.has_begun else from_json((self._folder(turn) / _TASK).read_bytes(), Task)
                images = self.local.images(turn.home) if task else {}
                named = {name: path for name, path in images.items() if task and path.name in task.prompt}
                files = {f"{IMAGES}/{name}{path.suffix}": path for name, path in named.items()}
                with self.line.desk() as desk:
                    errand = Follow(turn, task, progress.offset)
                    answer = self.line.ask(f"{turn.home}/turn", errand, TurnAnswer, desk, files, has_result)
                self._note(turn, answer)
            return True
        time.sleep(_REST_SECONDS)
        return False

    def _note(self, turn: Turn, answer: TurnAnswer) -> None:
        folder, result = self._folder(turn), answer.result
        if result and result.outcome not in TURN_OUTCOMES:
            result = Result("failed", cause="its worker gave an answer that loop does not know")
        if result and result.detail:
            result = result._replace(detail=f"on the worker {self.line.name}: {result.detail}")
        with _NOTING:
            before = self._progress(turn)
            if before.result:
                return
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / "stdout").open("ab") as output:
                output.truncate(before.size)
                size = before.size + output.write(_text(answer.output))
            if answer.errors:
                (folder / "stderr").write_bytes(_text(answer.errors))
            replace_durably(folder / _PROGRESS, as_json(_Progress(True, answer.offset, size, answer.plan, result)))
            if result:
                (folder / "exit").touch()


class LeftBehind(RemoteAgent):
    """For an item that has left its worker. Nothing more is heard of its turn there."""

    def has_begun(self, turn: Turn) -> bool:
        return True

    def result(self, turn: Turn) -> Result | None:
        self._note(turn, TurnAnswer(result=Result("vanished")))
        return Result("vanished")


def end_turn(line: Line, turn: Turn) -> None:
    with line.desk() as desk:
        line.ask(f"{turn.home}/end/{turn.id}", End(turn), Done, desk)


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
