"""The Codex CLI, headless and sandboxed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loop_machines.adapters.agents.codex_settings import codex_home, launcher, obstacle, options
from loop_machines.adapters.agents.dialect import (
    FAILED,
    NO_CREDIT,
    NOT_LOGGED_IN,
    Dialect,
    Ending,
    json_lines,
    receipt_of,
    records_in,
)
from loop_machines.adapters.agents.files import instructions_in
from loop_machines.adapters.agents.places import Places
from loop_machines.adapters.caches import make_cache
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.results import PlanStep, Result
from loop_machines.ports.agent import Turn

_SPENT = re.compile(r"status 402\b|quota exceeded|out of credits|spend cap|upgrade to Plus: ", re.I)
_LIMITED = re.compile(r"\b[45]29\b|usage limit|rate limit exceeded|at capacity", re.I)
_GUIDES = ("AGENTS.override.md", "AGENTS.md")  # Codex does not read these itself in a checkout that it distrusts


class Codex(Dialect):
    prefixes: tuple[str, ...] = ("OPENAI_", "CODEX_")

    def __init__(self, config: Config) -> None:
        self.config = config
        self.program = list(config.agent.command or ["codex"])

    def prepare(self, places: Places) -> None:
        if found := obstacle(self.config):
            raise Failure(str(found))
        make_cache(places.checkout.cache)

    def variables(self, places: Places) -> dict[str, str]:
        """Its sandbox may lack the links that these pass through."""
        path = os.pathsep.join(os.path.realpath(each) for each in os.get_exec_path() if os.path.isabs(each))
        return {"HOME": os.path.realpath(os.path.expanduser("~")), "PATH": path}

    def _options(self, places: Places) -> list[str]:
        model = self.config.agent.model
        where = ["--cd", str(places.checkout.workspace)]  # else it resumes in the folder of its last turn
        return [*where, *options(self.config, places), *(["-m", model] if model else [])]

    def argv(self, turn: Turn, places: Places) -> list[str]:
        return [
            *launcher(self.config, places),
            *self.program,
            *("exec", "--json", "--skip-git-repo-check", "-c", 'approval_policy="never"'),
            *self._options(places),
            *self.config.agent.args,
            *(["resume", turn.conversation] if turn.conversation else []),
            "-",
        ]

    def interactive(self, conversation: str, places: Places) -> list[str]:
        program = [*launcher(self.config, places), *self.program]
        return [*program, "resume", "--no-daemon", *self._options(places), conversation]

    def stdin(self, turn: Turn, places: Places, prompt: str) -> str:
        instructions = "" if turn.conversation else instructions_in(places.checkout.workspace, _GUIDES)
        return f"{receipt_of(turn)}\n\n{instructions}{prompt}\n"

    def interpret(self, turn: Turn, ending: Ending) -> Result:
        conversation = turn.conversation
        reply = error = ""
        completed = False
        for record in records_in(ending.stdout):
            match record:
                case {"type": "thread.started", "thread_id": str(thread)}:
                    conversation = thread
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                    reply = text
                case {"type": "turn.completed"}:
                    completed = True
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    error = message
        result = Result("failed", conversation=conversation)
        if turn.conversation and conversation != turn.conversation:  # it begins a new thread, silently, for a bad id
            return result._replace(outcome="vanished")
        if completed:
            return Result("answered", reply=reply, conversation=conversation)
        if "already has an active writer" in ending.errors:
            return result._replace(outcome="occupied")
        histories = list(codex_home().glob(f"sessions/*/*/*/rollout-*-{conversation}.jsonl"))
        if turn.conversation and (not histories or "no rollout found" in ending.errors):
            return result._replace(outcome="vanished")
        received = any(
            record.get("payload", {}).get("role") == "user"
            for path in histories
            for record in records_in(path, receipt_of(turn))
        )
        if _SPENT.search(error):
            return result._replace(outcome="spent", received=received, cause=NO_CREDIT)
        if _LIMITED.search(error):
            return result._replace(outcome="limited", received=received)
        refused = re.search(r"\b40[13]\b|Missing environment variable", error)
        return result._replace(received=received, cause=NOT_LOGGED_IN if refused else FAILED)

    def plan(self, stdout: Path) -> list[PlanStep]:
        steps = []
        for record in records_in(stdout, '"todo_list"'):
            match record:
                case {"item": {"type": "todo_list", "items": list(items)}}:
                    steps = [PlanStep(str(item["text"]), bool(item["completed"])) for item in items]
        return steps

    def readable(self, line: str) -> Iterator[str]:
        for record in json_lines([line]):
            match record:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                    yield text
                case {"type": "item.started", "item": {"type": "command_execution", "command": command}}:
                    yield f"[command] {command}"
                case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                    yield "[edit] " + ", ".join(change["path"] for change in changes)
                case {"type": "error", "message": message}:
                    yield f"[error] {message}"
