"""Trying again after a fault that may pass."""

import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ledger.errors import AbsentError, LedgerError
from ledger.runtime import http
from ledger.store import remotes


def test_the_wait_doubles_obeys_the_server_and_has_a_ceiling():
    asked, waits = iter([0, 0, 7, 0, 500, 0]), []

    def fail():
        raise http.PassingError("busy", next(asked))

    with pytest.raises(http.PassingError):
        http.retrying(6, 0.5, 60, waits.append)(fail)
    assert waits == [0.5, 1, 7, 4, 60]


def test_retry_after_is_seconds_or_a_date():
    assert http.requested_wait({"Retry-After": "12"}) == 12
    assert 900 < http.requested_wait({"Retry-After": formatdate(time.time() + 1000)}) <= 1000
    for unusable in ("", "soon", "-3", "nan"):
        assert http.requested_wait({"Retry-After": unusable}) == 0


def test_a_web_remote_is_asked_again_only_while_it_is_busy(monkeypatch):
    statuses, waits = [503, 429, 200, 404, *[502] * 5], []
    monkeypatch.setattr(http, "sleep", waits.append)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(b"content")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with remotes.connect(f"http://127.0.0.1:{server.server_port}") as remote:
            assert remotes.read(remote, "file", 100) == b"content"
            with pytest.raises(AbsentError):
                remotes.read(remote, "file", 100)
            with pytest.raises(LedgerError, match="502 for file; gave up after 5 tries"):
                remotes.read(remote, "file", 100)
        server.shutdown()
    assert waits == [1, 2, 1, 2, 4, 8]
