"""Claude Code, headless and sandboxed."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from loop_machines.adapters.agents.claude_guidance import plugin_folders, write_guidance
from loop_machines.adapters.agents.claude_plans import plan_in
from loop_machines.adapters.agents.claude_settings import claude_home, login_variables, reading, settings
from loop_machines.adapters.agents.dialect import (
    FAILED,
    NO_CREDIT,
    NOT_LOGGED_IN,
    Dialect,
    Ending,
    json_lines,
    records_in,
)
from loop_machines.adapters.agents.places import Places
from loop_machines.adapters.caches import cache_variables, make_cache
from loop_machines.lifecycle.config import Config
from loop_machines.lifecycle.failures import Failure
from loop_machines.lifecycle.results import PlanStep, Result
from loop_machines.ports.agent import Turn

# Left out: tools that move the work elsewhere, outlast the turn, or reach the network past the sandbox.
_TOOLS = "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,TaskCreate,TaskGet,TaskList,TaskUpdate,TodoWrite,Write"
_SPENT = re.compile(r"credit balance is too low|API usage limits|spend limit|out of (usage credits|extra usage)", re.I)
_OVER_BUDGET = "it reached the spending limit that `--max-budget-usd` sets"


class Claude(Dialect):
    prefixes: tuple[str, ...] = ("ANTHROPIC_", "CLAUDE_", "DISABLE_")

    def __init__(self, config: Config) -> None:
        self.config = config
        self.program = list(config.agent.command or ["claude"])

    def prepare(self, places: Places) -> None:
        around = reading(self.config)
        if obstacle := around.obstacle():
            raise Failure(str(obstacle))
        make_cache(places.checkout.cache)
        write_guidance(places)
        # For its commands alone: the program, or an `npx` before it, must not run what they put in the cache.
        variables = cache_variables(places.checkout.cache, self.config.agent.env)
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
        lines.insert(0, around.making_links())
        if os.environ.get("CLAUDE_ENV_FILE"):
            lines.append(f". {shlex.quote(os.environ['CLAUDE_ENV_FILE'])}\n")
        (places.scratch / "variables.sh").write_text("".join(lines), encoding="utf-8")

    def variables(self, places: Places) -> dict[str, str]:
        return login_variables() | {
            "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # one would hold the turn, and its result replace the reply
            "CLAUDE_CODE_TMPDIR": str(places.checkout.cache),  # it keeps commands' output there
            "CLAUDE_ENV_FILE": str(places.scratch / "variables.sh"),
        }

    def _options(self, places: Places) -> list[str]:
        model = self.config.agent.model
        return [
            "--restricted",  # reads no settings file, and keeps the file tools inside the added folders
            "--strict-mcp-config",
            "--permission-mode=acceptEdits",
            f"--add-dir={places.checkout.workspace}",  # for its CLAUDE.md and rules
            f"--add-dir={places.thread_folder}",
            f"--add-dir={places.report_folder}",
            *(f"--plugin-dir={folder}" for folder in plugin_folders(places)),
            *([f"--model={model}"] if model else []),
        ]

    def _settings(self, places: Places) -> str:
        return f"--settings={json.dumps(settings(self.config, places))}"

    def argv(self, turn: Turn, places: Places) -> list[str]:
        return [
            *self.program,
            *self._options(places),
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--permission-prompts", "none", f"--tools={_TOOLS}"),
            *self.config.agent.args,
            self._settings(places),  # the last one counts, so none in agent.args removes the sandbox
            *(["--resume", turn.conversation] if turn.conversation else ["--session-id", turn.id]),
        ]

    def interactive(self, conversation: str, places: Places) -> list[str]:
        tools = f"--tools={_TOOLS},AskUserQuestion"
        return [*self.program, *self._options(places), tools, self._settings(places), "--resume", conversation]

    def stdin(self, turn: Turn, places: Places, prompt: str) -> str:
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
            return result._replace(outcome="answered", reply=text + note if denied else text)

        detail = " ".join([text, *map(str, final.get("errors") or ()), ending.errors]).strip()
        histories = list(claude_home().glob(f"projects/*/{conversation}.jsonl"))
        if turn.conversation and (not histories or "No conversation found" in detail):
            return result._replace(outcome="vanished")
        received = any(record.get("uuid") == turn.id for path in histories for record in records_in(path, turn.id))
        status = final.get("api_error_status")
        if final.get("subtype") == "error_max_budget_usd":
            return result._replace(outcome="spent", received=received, cause=_OVER_BUDGET)
        if status == 402 or (_SPENT.search(text) and "resets" not in text):  # a plan's allowance comes back
            return result._replace(outcome="spent", received=received, cause=NO_CREDIT)
        if status in (429, 529) or "overloaded" in text.lower() or "usage limit" in text.lower():
            return result._replace(outcome="limited", received=received)
        cause = FAILED
        if status in (401, 403) or "Not logged in" in detail:
            cause = NOT_LOGGED_IN
        elif "sandbox" in detail.lower():
            cause = "its sandbox is not available on the operator's machine"
        return result._replace(received=received, cause=cause)

    def plan(self, stdout: Path) -> list[PlanStep]:
        return plan_in(records_in(stdout, '"tool_use'))

    def readable(self, line: str) -> Iterator[str]:
        for record in json_lines([line]):
            if record.get("type") == "assistant":
                for block in record["message"]["content"]:
                    if block["type"] == "text":
                        yield block["text"]
                    elif block["type"] == "tool_use":
                        given = block["input"]
                        # Never cut here: half a secret would no longer be recognised.
                        shown = given.get("command") or given.get("file_path") or json.dumps(given, ensure_ascii=False)
                        yield f"[{block['name']}] {shown}"
            elif record.get("type") == "result":
                yield from (f"[error] {error}" for error in record.get("errors") or ())
            elif record.get("subtype") == "api_retry":
                yield f"[retrying after {record.get('error_status') or 'an error'}]"
