"""Speaks the Agent Client Protocol for one task: `python -m …acp_client AGENT…`, under runner.py.

The task is on standard input, and records go to standard output. It offers the agent no files and no terminal,
since it runs outside the agent's sandbox.
"""

import asyncio
import json
import logging
import os
import sys
from typing import Any, cast

import acp
import msgspec
from acp import schema
from acp.client.connection import ClientSideConnection

from loop_machines.adapters.agents import acp_records as told
from loop_machines.adapters.agents.acp_records import Record, Task
from loop_machines.lifecycle.results import PlanStep

_LONGEST_LINE = 1 << 26
_NOT_FOUND = -32002
_MAY_BE_NOT_FOUND = (-32602, -32603)  # some agents answer so for an unknown session, and for a passing fault
_RELOAD_PAUSES = (1, 3)  # in seconds
_NO_ANSWER = 0  # in place of an error's code


def tell(record: Record) -> None:
    print(json.dumps(msgspec.to_builtins(record)), flush=True)


def _text(value: str) -> str:
    """JSON can carry half of a surrogate pair, whose other half may have come in the next chunk."""
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Listener:
    """Until the prompt is sent, what it hears is the session's history."""

    def __init__(self) -> None:
        self.is_prompted = False
        self.earlier_prompts: list[str] = []
        self.message: list[str] = []
        self.calls: dict[str, told.Called] = {}  # by id, as last told

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if not self.is_prompted:
            if isinstance(update, schema.UserMessageChunk) and isinstance(update.content, schema.TextContentBlock):
                self.earlier_prompts.append(update.content.text)
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.message.append(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._note_call(update)
            case schema.AgentPlanUpdate(entries=entries):
                self.end_message()
                tell(told.Planned([PlanStep(_text(each.content), each.status == "completed") for each in entries]))
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=dollars)):
                tell(told.Cost(dollars))

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """The sandbox sets the limits, and nobody is there to ask."""
        self._note_call(tool_call)
        allowing = [option for kind in ("allow_once", "allow_always") for option in options if option.kind == kind]
        if not allowing:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        chosen = schema.AllowedOutcome(outcome="selected", option_id=allowing[0].option_id)
        return schema.RequestPermissionResponse(outcome=chosen)

    async def create_terminal(self, **_: Any) -> None:
        raise acp.RequestError.method_not_found("terminal/create")

    def _note_call(self, call: schema.ToolCallStart | schema.ToolCallUpdate) -> None:
        """An agent may name a call only in a later update."""
        known = self.calls.get(call.tool_call_id)
        if call.title and not (known and known.title == _text(call.title)):
            self.end_message()
            kind = call.kind or (known.kind if known else "tool")
            self.calls[call.tool_call_id] = told.Called(kind, _text(call.title))
            tell(self.calls[call.tool_call_id])

    def end_message(self) -> None:
        text, self.message = "".join(self.message).strip(), []
        if text:
            tell(told.Said(_text(text)))


class Conversation:
    def __init__(self, agent: ClientSideConnection, listener: Listener, task: Task) -> None:
        self.agent, self.listener, self.task, self.prompt = agent, listener, task, task.prompt

    async def hold(self) -> None:
        session = await self._open()
        if not session:
            tell(told.Vanished())
        elif self.task.purpose == "inquiry":
            tell(told.Recalled(self.task.receipt in "".join(self.listener.earlier_prompts)))
        elif self.task.purpose == "turn":
            await self._take_turn(session)

    async def _open(self) -> str | None:
        """None if the task's session is gone."""
        hello = await self.agent.initialize(protocol_version=1)
        if hello.protocol_version != 1:
            raise acp.RequestError(_NO_ANSWER, f"the agent speaks version {hello.protocol_version} of ACP, and not 1")
        able, session = hello.agent_capabilities or schema.AgentCapabilities(), self.task.session
        more = able.session_capabilities or schema.SessionCapabilities()
        if session and (able.load_session or more.resume):
            if not await self._reopen(session, bool(able.load_session), can_list=bool(more.list)):
                return None
        else:
            self.prompt = self.task.introduction + self.prompt if session else self.prompt
            session = await self._new_session()
        name = f"{hello.agent_info.name} {hello.agent_info.version}" if hello.agent_info else ""
        tell(told.Opened(_text(name), session, bool(able.load_session)))
        return session

    async def _reopen(self, session: str, can_load: bool, can_list: bool) -> bool:
        """False if it is gone."""
        reopen = self.agent.load_session if can_load else self.agent.resume_session
        for pause in (0, *_RELOAD_PAUSES):
            await asyncio.sleep(pause)
            try:
                await reopen(cwd=self.task.folder, session_id=session, mcp_servers=[])
                return True
            except acp.RequestError as error:
                if error.code == _NOT_FOUND:
                    return False
                if error.code not in _MAY_BE_NOT_FOUND or (can_list and await self._is_listed(session)):
                    raise
        await self._new_session()  # it fails too if the fault is not the session's
        return False

    async def _is_listed(self, session: str) -> bool:
        listed = await self.agent.list_sessions(cwd=self.task.folder)
        return any(each.session_id == session for each in listed.sessions)

    async def _new_session(self) -> str:
        return (await self.agent.new_session(cwd=self.task.folder, mcp_servers=[])).session_id

    async def _take_turn(self, session: str) -> None:
        """With the receipt first, nothing that a person wrote can begin the prompt as a slash command does."""
        text = schema.TextContentBlock(type="text", text=f"{self.task.receipt}\n\n{self.prompt}")
        self.listener.is_prompted = True
        tell(told.Prompted())
        try:
            answer = await self.agent.prompt(session_id=session, prompt=[text])
        finally:
            self.listener.end_message()
        tell(told.Ended(answer.stop_reason))


async def perform(task: Task, argv: list[str]) -> int:
    """Returns the exit code."""
    listener = Listener()
    options = {"limit": _LONGEST_LINE}
    spawning = acp.spawn_agent_process(cast(acp.Client, listener), *argv, env=os.environ, transport_kwargs=options)
    try:
        async with spawning as (agent, process):
            try:
                await Conversation(agent, listener, task).hold()
                return 0
            except acp.RequestError as error:
                details = json.dumps(error.data, ensure_ascii=False) if error.data else ""
                tell(told.Failed(error.code, _text(f"{error} {details}".strip())))
                return 1
    except ConnectionError:
        tell(told.Failed(_NO_ANSWER, f"the agent ended without an answer, with exit code {process.returncode}"))
        return process.returncode or 1


class _WithoutTraceback(logging.Formatter):
    """The SDK logs one for each message that it does not know, and goes on."""

    def format(self, record: logging.LogRecord) -> str:
        return record.getMessage()


if __name__ == "__main__":
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutTraceback())
    logging.basicConfig(handlers=[handler])
    sys.exit(asyncio.run(perform(msgspec.json.decode(sys.stdin.buffer.read(), type=Task), sys.argv[1:])))
