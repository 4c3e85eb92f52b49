"""A model server on loopback, for both Claude Code and Codex."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_TOKENS = {"input_tokens": 1000, "output_tokens": 100}


class Model(ThreadingHTTPServer):
    """It runs `command` once if there is one, then says `reply`. It fails with `status`, and waits for `released`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.command, self.tool, self.reply, self.status = None, None, "model-reply", 200
        self.conversations, self.released = [], threading.Event()
        self.released.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def notes(self):
        """The numbered notes in the latest request, which carries the whole conversation."""
        return re.findall(r"note-\d+", self.conversations[-1]) if self.conversations else []

    def handle_error(self, request, client_address):
        """Clients are killed mid-request on purpose."""

    def claude_events(self, command):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": self.reply}
        if command:
            name, given = command if isinstance(command, tuple) else ("Bash", {"command": command})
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
            item = {
                "type": "function_call",
                "call_id": key,
                "name": "exec_command",
                "arguments": json.dumps({"cmd": command}),
            }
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
            model.conversations.append(json.dumps(request.get("messages") or request["input"]))
            model.released.wait(60)
            command, model.command = model.command, None
        self.send_response(model.status)
        self.send_header("Content-Type", "text/event-stream" if model.status == 200 else "application/json")
        self.end_headers()
        if model.status != 200:
            self.wfile.write(json.dumps({"type": "error", "error": {"type": "api_error", "message": "no"}}).encode())
            return
        for event in model.codex_events(command) if "/responses" in self.path else model.claude_events(command):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass
