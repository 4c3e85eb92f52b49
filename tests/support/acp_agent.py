"""An ACP agent without a model. It runs each line of a prompt that begins with `$ `, and says what that wrote.

Its sessions are files in its home. Arguments name the ways in which it departs from a good agent.
"""

import json
import subprocess
import sys
import uuid
from pathlib import Path

SESSIONS = Path.home() / ".fake-agent"
QUIRKS = sys.argv[1:]


class Refusal(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def say(session, text, kind="agent_message_chunk"):
    for at in range(0, len(text), 5):
        update(session, kind, content={"type": "text", "text": text[at : at + 5]})


def run(session, command):
    call = {"toolCallId": uuid.uuid4().hex, "title": command, "kind": "execute"}
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("reject_once", "allow_once")]
    say(session, "I will run it.")
    send(
        id="ask",
        method="session/request_permission",
        params={"sessionId": session, "toolCall": call, "options": options},
    )
    assert json.loads(input())["result"]["outcome"]["optionId"] == "allow_once"
    output = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
    if output.startswith("ERROR "):
        raise Refusal(int(output.split()[1]), output)
    return output


def prompt(session, text):
    history = SESSIONS / session
    before = history.read_text()
    history.write_text(before + text + "\0")
    try:
        outputs = [run(session, line[2:]) for line in text.splitlines() if line.startswith("$ ")]
    except Refusal:
        if "drops-failed-prompts" in QUIRKS:
            history.write_text(before)
        raise
    update(session, "usage_update", used=1, size=9, cost={"amount": before.count("\0") + 1, "currency": "USD"})
    say(session, "".join(outputs) or "Done.")
    return {"stopReason": "refusal" if outputs == ["REFUSE\n"] else "end_turn"}


def answer(method, params):
    session = params.get("sessionId") or uuid.uuid4().hex
    if method == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"loadSession": "cannot-load" not in QUIRKS}}
    if method == "session/new":
        SESSIONS.mkdir(exist_ok=True)
        (SESSIONS / session).touch()
        return {"sessionId": session}
    if not (SESSIONS / session).exists():
        raise Refusal(-32603, "Internal error")
    if method == "session/prompt":
        return prompt(session, params["prompt"][0]["text"])
    if (Path.home() / "locked").exists():
        (Path.home() / "locked").unlink()
        raise Refusal(-32603, "database is locked")
    for earlier in (SESSIONS / session).read_text().split("\0")[:-1]:
        say(session, earlier[:100], "user_message_chunk")
        say(session, "An earlier reply.")
    return {}


for line in sys.stdin:
    request = json.loads(line)
    try:
        send(id=request["id"], result=answer(request["method"], request["params"]))
    except Refusal as refusal:
        send(id=request["id"], error={"code": refusal.args[0], "message": refusal.args[1]})
