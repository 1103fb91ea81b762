"""A chat endpoint on loopback, which answers or misbehaves as a test's script says."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    drip: float = 0.0
    """Seconds between bytes."""


@dataclass
class Seen:
    path: str
    headers: dict
    body: bytes
    time: float


def completion(content, **more):
    choices = [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]
    reply = {"id": "r1", "model": "mock-2026", "choices": choices}
    reply |= {"usage": {"prompt_tokens": 3, "completion_tokens": 4}} | more
    return Answer(body=json.dumps(reply).encode())


GOOD = completion("qc = QuantumCircuit(1)")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        seen = Seen(self.path, dict(self.headers), body, time.monotonic())
        self.server.seen.append(seen)
        answer = self.server.script.pop(0) if self.server.script else self.server.default
        answer = answer(seen) if callable(answer) else answer
        if answer is None:
            return
        with contextlib.suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in ({"Content-Length": len(answer.body)} | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [bytes([b]) for b in answer.body] if answer.drip else [answer.body]:
                self.wfile.write(piece)
                time.sleep(answer.drip)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    """`script` holds the next answers: each an Answer, None to hang up, or a function of a Seen."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.seen, server.script, server.default = [], [], GOOD
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
