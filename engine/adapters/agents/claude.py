"""Claude Code, headless and sandboxed."""

import json
from collections.abc import Iterator
from pathlib import Path

from engine.adapters.agents.dialect import FAILED, NOT_LOGGED_IN, Ending, home_of, json_lines, records_in
from engine.lifecycle.config import Config
from engine.lifecycle.ports import Result, Turn

_CREDENTIALS = ("~/.config/gh", "~/.git-credentials", "~/.netrc", "~/.ssh")


class Claude:
    prefixes: tuple[str, ...] = ("ANTHROPIC_", "CLAUDE_", "DISABLE_")

    def __init__(self, config: Config) -> None:
        self.config = config

    def _program(self, thread_folder: Path) -> list[str]:
        config = self.config
        sandbox = {
            "enabled": True,
            "failIfUnavailable": True,
            "autoAllowBashIfSandboxed": True,
            "allowUnsandboxedCommands": False,
            "network": {"allowedDomains": config["agent.allowedHosts"]},
            "filesystem": {"denyRead": _CREDENTIALS},
        }
        return [
            *(config["agent.command"] or ["claude"]),
            *("--permission-mode", "acceptEdits", "--settings", json.dumps({"sandbox": sandbox})),
            *("--setting-sources", "user", "--strict-mcp-config"),  # the checkout's own hooks and servers never run
            f"--add-dir={thread_folder}",
            *([f"--model={config['agent.model']}"] if config["agent.model"] else []),
        ]

    def argv(self, turn: Turn, thread_folder: Path) -> list[str]:
        return [
            *self._program(thread_folder),
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--permission-prompts", "none", "--disallowedTools=AskUserQuestion"),
            "--allowedTools=Bash",  # always inside the sandbox, which alone would still ask about some commands
            *(["--resume", turn.conversation] if turn.conversation else ["--session-id", turn.id]),
            *self.config["agent.args"],
        ]

    def interactive(self, conversation: str, thread_folder: Path) -> list[str]:
        return [*self._program(thread_folder), "--resume", conversation]

    def stdin(self, turn: Turn, prompt: str) -> str:
        # client_composed keeps "/command" and "@file" in a comment from being interpreted.
        message = {"role": "user", "content": prompt}
        return json.dumps({"type": "user", "uuid": turn.id, "client_composed": True, "message": message}) + "\n"

    def interpret(self, turn: Turn, ending: Ending) -> Result:
        conversation = turn.conversation or turn.id
        results = [record for record in records_in(ending.stdout, '"result"') if record.get("type") == "result"]
        final = results[-1] if results else {}
        text = str(final.get("result") or "")
        result = Result("failed", conversation=conversation, total_cost=final.get("total_cost_usd") or None)
        if final and not final.get("is_error") and final.get("session_id") == conversation:
            denied = sorted({str(denial.get("tool_name")) for denial in final.get("permission_denials") or ()})
            note = f"\n\n_The agent was denied these tools, so its work may be incomplete: {', '.join(denied)}._"
            return result._replace(outcome="answered", reply=text + note * bool(denied))

        detail = " ".join([text, *map(str, final.get("errors") or ()), ending.errors]).strip()
        histories = list(home_of("CLAUDE_CONFIG_DIR", ".claude").glob(f"projects/*/{conversation}.jsonl"))
        if turn.conversation and (not histories or "No conversation found" in detail):
            return result._replace(outcome="vanished")
        received = any(record.get("uuid") == turn.id for path in histories for record in records_in(path, turn.id))
        status = final.get("api_error_status")
        if status == 429 or "usage limit" in text.lower():
            return result._replace(outcome="limited", received=received)
        cause = FAILED
        if status in (401, 403) or "Not logged in" in detail:
            cause = NOT_LOGGED_IN
        elif "sandbox" in detail.lower():
            cause = "its sandbox is not available on the operator's machine"
        return result._replace(received=received, cause=cause)

    def readable(self, line: str) -> Iterator[str]:
        for record in json_lines([line]):
            if record.get("type") == "assistant":
                for block in record["message"]["content"]:
                    if block["type"] == "text":
                        yield block["text"]
                    elif block["type"] == "tool_use":
                        given = block["input"]
                        yield (
                            f"[{block['name']}] "
                            f"{given.get('command') or given.get('file_path') or json.dumps(given)[:200]}"
                        )
            elif record.get("type") == "result":
                yield from (f"[error] {error}" for error in record.get("errors") or ())
            elif record.get("subtype") == "api_retry":
                yield f"[retrying after {record.get('error_status') or 'an error'}]"
