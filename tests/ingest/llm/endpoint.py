"""A stand-in for a remote model: `/v1/models` and `/v1/chat/completions` as OpenAI documents them."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


class Call(NamedTuple):
    body: dict
    headers: dict

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def material(self):
        return self.body["messages"][1]["content"]


class Raw(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def problem(status, message, *, code=None, param=None):
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return Raw(status, {"error": error}, (("retry-after-ms", "1"),))


def completion(content, *, finish_reason="stop", usage=USAGE):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "small"}
    return Raw(200, head | {"choices": [choice], "usage": usage})


class Model:
    """`propose` answers a Call with an object, a text or a Raw."""

    def __init__(self):
        self.url = None
        self.served = ["small", "judge"]
        self.calls = []
        self.listings = 0
        self.propose = lambda _: {}

    def answer(self, call):
        self.calls.append(call)
        answer = self.propose(call)
        return (
            answer if isinstance(answer, Raw) else completion(answer if isinstance(answer, str) else json.dumps(answer))
        )

    def listing(self):
        self.listings += 1
        models = [{"id": each, "object": "model", "created": 1, "owned_by": "x"} for each in self.served or ()]
        return Raw(200, {"object": "list", "data": models}) if self.served else Raw(404, "Not Found")


@contextmanager
def running_model():
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self._send(model.listing() if self.path == "/v1/models" else Raw(404, "Not Found"))

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_known = self.path == "/v1/chat/completions"
            self._send(
                model.answer(Call(body, {name.lower(): value for name, value in self.headers.items()}))
                if is_known
                else Raw(404, "Not Found")
            )

        def _send(self, raw):
            is_text = isinstance(raw.body, str)
            data = (raw.body if is_text else json.dumps(raw.body)).encode()
            self.send_response(raw.status)
            kind = "text/html" if is_text else "application/json"
            for name, value in (("Content-Type", kind), ("Content-Length", len(data)), *raw.headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield model
        finally:
            server.shutdown()
            thread.join()
