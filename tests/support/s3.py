"""A loopback S3 server with the faults of look-alikes, which a real one cannot be made to show.

`conditions` is "kept", "unquoted" (412 for every quoted If-Match, as from DigitalOcean Spaces) or
"refused". Without `may_list`, a missing key gets 403, as it does from S3.
"""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

DAY = "2026-01-01T00:00:00Z"


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        server, target = self.server, urlsplit(self.path)
        server.requests += 1
        key = unquote(target.path).removeprefix("/lab").removeprefix("/")
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if key in server.forbidden or not (server.may_list or key in server.objects):
            return self.reply(403)
        if self.command == "PUT":
            if not self.is_allowed(server.objects.get(key)):
                return self.reply(412)
            server.objects[key] = body
            return self.reply(200, stored=body)
        if self.command == "DELETE":
            server.objects.pop(key, None)
            return self.reply(204)
        if self.command == "POST":  # This deletes several keys at once.
            key = body.decode().partition("<Key>")[2].partition("</Key>")[0]
            server.objects.pop(key, None)
            listed = f"<DeleteResult><Deleted><Key>{key}</Key></Deleted></DeleteResult>"
            return self.reply(200, listed.encode())
        if key:
            data = server.objects.get(key)
            return self.reply(404) if data is None else self.reply(200, data, stored=data)
        prefix = parse_qs(target.query).get("prefix", [""])[0]
        items = "".join(
            f"<Contents><Key>{name}</Key><Size>{len(data)}</Size>"
            f"<LastModified>{DAY}</LastModified></Contents>"
            for name, data in server.objects.items()
            if name.startswith(prefix)
        )
        return self.reply(200, f"<ListBucketResult>{items}</ListBucketResult>".encode())

    def is_allowed(self, stored):
        match, absent = self.headers["If-Match"], self.headers["If-None-Match"]
        if not (match or absent):
            return True
        if self.server.conditions == "refused":
            return False
        if absent:
            return stored is None
        quoted = f'"{hashlib.md5(stored).hexdigest()}"'
        return match == (quoted.strip('"') if self.server.conditions == "unquoted" else quoted)

    def reply(self, status, content=b"", stored=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", f'"{hashlib.md5(stored).hexdigest()}"')
        self.send_header("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.objects, server.requests, server.forbidden = {}, 0, set()
        server.conditions, server.may_list = "kept", True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
