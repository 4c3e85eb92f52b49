"""A model server on loopback, for both Claude Code and Codex."""

import json
import re
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

IN_STREAM = "in the stream"  # a `status` for Codex: the answer is a 200, and its last event holds the error
_TOKENS = {"input_tokens": 1000, "output_tokens": 100}


class Model(ThreadingHTTPServer):
    """It calls what `queue` holds, then says `reply`. It fails with `status` and `error`, and waits for `released`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queue, self.reply = deque(), "model-reply"
        self.status, self.error = 200, {"type": "api_error", "message": "no"}
        self.requests, self.conversations, self.released = [], [], threading.Event()
        self.authorization, self.shell = None, "Bash"  # the latter names the tool that runs a command
        self.released.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def turn(self, *calls):
        """Queue one turn's calls. Each is a shell command, or a tool's name and its input."""
        self.queue.extend([*calls, None])

    def outputs(self):
        """What each call in the latest request's conversation gave back."""
        request = self.requests[-1]
        if "input" in request:
            return [str(item["output"]) for item in request["input"] if item.get("type", "").endswith("_call_output")]
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        return [str(block["content"]) for blocks in contents for block in blocks if block["type"] == "tool_result"]

    def notes(self):
        """The numbered notes in the latest request, which carries the whole conversation."""
        return re.findall(r"note-\d+", self.conversations[-1]) if self.conversations else []

    def handle_error(self, request, client_address):
        """Clients are killed mid-request on purpose."""

    def claude_events(self, command):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": self.reply}
        if command:
            name, given = command if isinstance(command, tuple) else (self.shell, {"command": command})
            block = {"type": "tool_use", "id": f"toolu_{len(self.conversations)}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        message = {"id": f"msg_{len(self.conversations)}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": "claude-sonnet-4-5", "usage": _TOKENS}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if command else "end_turn"},
                "usage": _TOKENS,
            },
            {"type": "message_stop"},
        ]

    def codex_events(self, command):
        key = str(len(self.conversations))
        item = {
            "type": "message",
            "role": "assistant",
            "id": key,
            "content": [{"type": "output_text", "text": self.reply}],
        }
        if command:
            name, given = command if isinstance(command, tuple) else ("exec_command", {"cmd": command})
            item = {"type": "function_call", "call_id": key, "name": name, "arguments": json.dumps(given)}
        if self.status == IN_STREAM:
            return [{"type": "response.failed", "response": {"id": key, "error": self.error}}]
        return [
            {"type": "response.created", "response": {"id": key}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": key, "usage": _TOKENS | {"total_tokens": 1100}}},
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        command = None
        if request.get("tools"):  # the rest are side requests, such as for a title
            model.authorization = self.headers["Authorization"]
            model.requests.append(request)
            model.conversations.append(json.dumps(request.get("messages") or request["input"]))
            model.released.wait(60)
            command = model.queue.popleft() if model.queue else None
        streams = model.status in (200, IN_STREAM)
        self.send_response(200 if streams else model.status)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        if model.status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        if not streams:
            self.wfile.write(json.dumps({"type": "error", "error": model.error}).encode())
            return
        for event in model.codex_events(command) if "/responses" in self.path else model.claude_events(command):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass
