"""The Codex CLI, headless and sandboxed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from engine.adapters.agents.dialect import FAILED, NOT_LOGGED_IN, Ending, home_of, json_lines, records_in
from engine.lifecycle.config import Config
from engine.lifecycle.ports import Result, Turn


def _receipt(turn: Turn) -> str:
    return f"(loop turn {turn.id})"


class Codex:
    prefixes: tuple[str, ...] = ("OPENAI_", "CODEX_")

    def __init__(self, config: Config) -> None:
        self.config = config
        self.program = list(config["agent.command"] or ["codex"])
        self.options = [
            *("-s", "workspace-write"),  # needed on every turn, and before `resume`
            *("-c", 'shell_environment_policy.exclude=["OPENAI_*", "CODEX_API_KEY"]'),  # its commands get no model key
            *("-c", f"sandbox_workspace_write.network_access={'true' if config['agent.allowedHosts'] else 'false'}"),
            *(["-m", config["agent.model"]] if config["agent.model"] else []),
        ]
        # Its sandbox lets commands write to the temporary folders, which must then not hold loop's own files.
        for setting, folder in (("slash_tmp", "/tmp"), ("tmpdir_env_var", os.environ.get("TMPDIR", "/tmp"))):
            if any(own.is_relative_to(Path(folder).resolve()) for own in (config.root, config.folder.resolve())):
                self.options += ["-c", f"sandbox_workspace_write.exclude_{setting}=true"]

    def argv(self, turn: Turn, thread_folder: Path) -> list[str]:
        return [
            *self.program,
            *("exec", "--json", "--skip-git-repo-check", "-c", 'approval_policy="never"', *self.options),
            *self.config["agent.args"],
            *(["resume", turn.conversation] if turn.conversation else []),
            "-",
        ]

    def interactive(self, conversation: str, thread_folder: Path) -> list[str]:
        return [*self.program, "resume", "--no-daemon", *self.options, conversation]

    def stdin(self, turn: Turn, prompt: str) -> str:
        return f"{_receipt(turn)}\n\n{prompt}\n"

    def interpret(self, turn: Turn, ending: Ending) -> Result:
        conversation, reply, completed, error = turn.conversation, "", False, ""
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
        histories = list(home_of("CODEX_HOME", ".codex").glob(f"sessions/*/*/*/rollout-*-{conversation}.jsonl"))
        if turn.conversation and (not histories or "no rollout found" in ending.errors):
            return result._replace(outcome="vanished")
        received = any(
            record.get("payload", {}).get("role") == "user"
            for path in histories
            for record in records_in(path, _receipt(turn))
        )
        if re.search(r"\b429\b|usage limit", error, re.I):
            return result._replace(outcome="limited", received=received)
        refused = re.search(r"\b40[13]\b|Missing environment variable", error)
        return result._replace(received=received, cause=NOT_LOGGED_IN if refused else FAILED)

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
