"""Models that follow a script: one in this process, and one behind a loopback OpenAI-compatible server.

A script has one step for each reply. A step is text, a call, or a list of these and of HANG or DROP. It may also be
an exception (Scripted), an HTTP status (the server), or a function of the request that returns a step.
"""

import asyncio
import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from deftool.assistant.models.base import Message, ModelError
from deftool.core import Call

HANG = object()  # Say no more until stopped.
DROP = object()  # Lose the connection.


def call(name, /, **arguments):
    return Call(name=name, arguments=arguments)


def words(text):
    return re.findall(r"\s*\S+\s*", text)


def next_step(steps, request):
    step = steps.pop(0) if steps else "The script has ended."
    step = step(request) if callable(step) else step
    return step if isinstance(step, list) else [step]


class Scripted:
    """A Model. `requests` holds what it was asked, and `steps` can be added to."""

    def __init__(self, *steps, name="scripted", context_tokens=100_000, max_tools=100):
        self.steps = list(steps)
        self.name, self.context_tokens, self.max_tools = name, context_tokens, max_tools
        self.requests, self.warmed, self.closed = [], [], False

    async def warm(self, request):
        self.warmed.append(request)

    async def reply(self, request):
        self.requests.append(request)
        text, calls = "", []
        for part in next_step(self.steps, request):
            if part is HANG:
                await asyncio.Event().wait()
            elif part is DROP:
                raise ModelError("The connection was lost.")
            elif isinstance(part, BaseException):
                raise part
            elif isinstance(part, Message):
                yield part
                return
            elif isinstance(part, Call):
                calls.append(part)
            else:
                text += part
                for word in words(part):
                    yield word
        yield Message(role="assistant", text=text, calls=tuple(calls))

    async def close(self):
        self.closed = True


class Handler(BaseHTTPRequestHandler):
    """Plays the server's script. A subclass speaks another vendor's stream, or checks its rules."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.headers.append(self.headers)
        self.send_json(200, {"object": "list", "data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        try:
            self.check(body)
        except AssertionError as broken:
            return self.refuse(400, f"A rule was broken: {broken}")
        parts = next_step(self.server.steps, body)
        if parts and isinstance(parts[0], int):
            return self.refuse(*parts)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            self.stream(self.played(parts), body)
        return None

    def played(self, parts):
        for part in parts:
            if part is HANG:
                self.server.closing.wait()
            if part is HANG or part is DROP:
                raise ConnectionError
            yield part

    def refuse(self, status, message="Refused by the script.", headers=(), more=()):
        self.send_json(status, {"error": {"code": status, "message": message, **dict(more)}}, headers)

    def send_json(self, status, body, headers=()):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in ({"Retry-After": "0.01"} | dict(headers)).items():
            self.send_header(name, value)
        if 300 <= status < 400:
            self.send_header("Location", body["error"]["message"])
        self.end_headers()
        self.wfile.write(data)

    def send_event(self, data, named=False):
        name = f"event: {data['type']}\n" if named else ""
        self.wfile.write(f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode())

    def check(self, body):
        waiting = []
        for message in body["messages"]:
            if message["role"] == "tool":
                assert waiting and message["tool_call_id"] == waiting.pop(0), "a result needs its call"
                continue
            assert not waiting, "a call needs its result"
            for each in message.get("tool_calls", []):
                assert re.fullmatch(r"[\w-]{1,64}", each["function"]["name"], re.A), "bad tool name"
                assert each["function"]["arguments"].endswith("}"), "arguments must be a JSON object"
                waiting.append(each["id"])
        assert not waiting, "a call needs its result"
        assert body.get("tools") != [], "tools cannot be empty"

    def stream(self, parts, body):
        def send(delta, finish=None):
            self.send_event({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

        calls = 0
        for part in parts:
            if isinstance(part, dict):
                self.send_event(part)
            elif isinstance(part, Call):
                text = part.arguments if isinstance(part.arguments, str) else json.dumps(part.arguments)
                start = {"id": f"call_{len(self.server.requests)}_{calls}", "type": "function"}
                send({"tool_calls": [{"index": calls, **start, "function": {"name": part.name, "arguments": ""}}]})
                for piece in (text[:3], text[3:]):
                    send({"tool_calls": [{"index": calls, "function": {"arguments": piece}}]})
                calls += 1
            else:
                for word in words(part):
                    send({"content": word})
        send({}, "tool_calls" if calls else "stop")
        self.wfile.write(b"data: [DONE]\n\n")


@contextmanager
def openai_server(*steps, handler=Handler, models=("scripted",)):
    """`.url` works as `--model`. `.requests` holds the bodies, and `.steps` can be added to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.steps, server.models, server.closing = list(steps), models, threading.Event()
        server.requests, server.headers, server.paths = [], [], []
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.origin}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
