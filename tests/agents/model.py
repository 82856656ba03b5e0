"""The mock model's server. It finds its place in a script from each request's conversation."""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dialects
from places import MODEL_PORT
from script import TITLE, Json, Reply, Script, named_in

DIALECTS = {
    "/messages": dialects.messages,
    "/responses": dialects.responses,
    "/chat/completions": dialects.completions,
    "enerateContent": dialects.generate_content,
}
ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "api_error"}
MODEL_ITEMS = ("reasoning", "function_call", "custom_tool_call")
NOTICE = "<(task-|system_)notification>|Internal task completion event|A background task completed"
# Set by the first request that a script answers.
ASKED = threading.Event()


def text_of(item: Json) -> str:
    """The words of a message, without its tool results."""
    parts = item.get("content") or item.get("parts") or []
    if isinstance(parts, str):
        return parts
    return " ".join(part.get("text") or part.get("encrypted_content") or "" for part in parts)


def scripted(conversation: list[Json]) -> Reply:
    """The next reply of the script that was named last. A retry so gets the same one."""
    script: Script | None = None
    replies, replying = 0, False
    for item in conversation:
        ours = item.get("role") in ("assistant", "model") or item.get("type") in MODEL_ITEMS
        replies += ours and not replying
        replying = ours
        if item.get("role") == "user" or item.get("type") == "agent_message":
            text = text_of(item)
            # The notice of a task's end may quote that task's prompt.
            if (named := named_in(text)) and not re.search(NOTICE, text):
                script, replies = named, 0
    return script.reply(replies) if script else Reply("Nothing to do.")


def choose(path: str, request: Json) -> Reply:
    conversation = request.get("messages") or request.get("input") or request.get("contents") or []
    last = json.dumps([item for item in conversation if item.get("role") != "system"][-1:])
    # Harnesses also ask the model for titles, summaries and suggestions.
    if '"title"' in json.dumps([request.get("output_config"), request.get("text")]):
        named = named_in(json.dumps(conversation))
        return Reply(json.dumps({"title": named.title if named else TITLE}))
    if re.search("CONTEXT CHECKPOINT|detailed summary of", last):
        return Reply("<summary>A ticket was seen to.</summary>", stream=7)
    if "SUGGESTION MODE" in last:
        return Reply("carry on")
    if not request.get("tools") and not path.endswith("/responses"):
        return Reply("{}")
    ASKED.set()
    return scripted(conversation)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_json(200, {"object": "list", "data": [{"id": "mock", "object": "model"}]})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        # A harness hangs up when its user presses Esc.
        with contextlib.suppress(ConnectionError):
            self.answer(self.path.partition("?")[0], request)

    def answer(self, path: str, request: Json) -> None:
        if re.search("count_?tokens$", path, re.I):
            return self.send_json(200, {"input_tokens": 50, "totalTokens": 50})
        dialect = next((it for end, it in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None:
            return self.send_json(404, {"error": {"message": "no such route"}})
        reply, model = choose(path, request), request.get("model", "mock")
        time.sleep(reply.delay)
        if status := reply.error:
            kind = ERROR_TYPES.get(status, "invalid_request_error")
            error = {"type": kind, "code": status, "message": f"Mock error {status}"}
            if dialect is not dialects.generate_content:
                del error["code"]
            return self.send_json(status, {"type": "error", "error": error | reply.details})
        if path.endswith(":generateContent"):
            return self.send_json(200, list(dialect(reply, model))[-1])
        if dialect is dialects.completions and not request.get("stream"):
            return self.send_json(200, dialects.unstreamed_completion(reply, model))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(reply, model):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if dialect is dialects.completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def send_json(self, status: int, document: Json) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", MODEL_PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
