"""A loopback server with the calls of Zenodo's API documentation that we use, and its faults.

`fail(method, path pattern, fault, ...)` spoils the next matching requests. A fault is a status,
given without acting; ("after", status) or "drop", once it has acted; "cut", half-way through a
body; "corrupt"; or bytes, to answer with.
"""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "made-up-token-of-the-tests"
REQUIRED = ("upload_type", "title", "creators", "description", "publication_date", "access_right")


class RefusalError(Exception):
    pass


class Zenodo:
    def __init__(self, url):
        self.url = self.links_to = url
        self.deposits, self.requests, self.faults = {}, [], []

    def fail(self, method, pattern, *faults):
        self.faults += [(method, pattern, fault) for fault in faults]

    def count(self, method, pattern):
        return sum(m == method and bool(re.search(pattern, p)) for m, p, _ in self.requests)

    def add(self, metadata=(), files=(), *, concept=None, submitted=False):
        number = 100 + 2 * len(self.deposits)
        self.deposits[number] = {
            "metadata": dict(metadata),
            "files": dict(files),
            "concept": concept or number - 1,
            "submitted": submitted,
        }
        return number

    def versions(self, concept):
        return [number for number, each in self.deposits.items() if each["concept"] == concept]

    def deposition(self, number):
        kept, doi = self.deposits[number], f"10.5072/zenodo.{number}"
        latest = self.versions(kept["concept"])[-1]
        return {
            "id": number,
            "conceptrecid": str(kept["concept"]),
            "submitted": kept["submitted"],
            "metadata": kept["metadata"] | {"prereserve_doi": {"doi": doi, "recid": number}},
            "files": [
                {"id": _md5(name.encode()), "filename": name, "filesize": len(data)}
                | {"checksum": _md5(data)}
                for name, data in kept["files"].items()
            ],
            "links": {
                "bucket": f"{self.links_to}/api/files/{number}",
                "latest_draft": f"{self.links_to}/api/deposit/depositions/{latest}",
                "html": f"{self.url}/deposit/{number}",
            },
        } | ({"doi": doi} if kept["submitted"] else {})

    def answer(self, method, path, query, body, authorization):
        if match := re.fullmatch(r"/api/records/(\d+)(?:/files/(.+)/content)?", path):
            return self._public(int(match[1]), match[2])
        if authorization != f"Bearer {TOKEN}":
            raise RefusalError(401, f"Bad credentials: {authorization}")
        if path == "/api/deposit/depositions":
            if method == "POST":
                return 201, self.deposition(self.add(self._metadata(body)))
            size, page = int(query["size"][0]), int(query["page"][0])
            latest = sorted(self.deposits, reverse=True)[size * (page - 1) : size * page]
            return 200, [self.deposition(number) for number in latest]
        match = re.fullmatch(r"/api/(deposit/depositions|files)/(\d+)/?(.*)", path)
        if not match or int(match[2]) not in self.deposits:
            raise RefusalError(404, "PID does not exist.")
        number, rest = int(match[2]), match[3]
        kept = self.deposits[number]
        if method == "GET":
            return 200, self.deposition(number)
        if rest == "actions/newversion":
            return 201, self._new_version(number)
        if kept["submitted"]:
            raise RefusalError(403, "A published record cannot be changed.")
        if match[1] == "files":
            kept["files"][rest] = body
            return 201, {"key": rest, "size": len(body), "checksum": f"md5:{_md5(body)}"}
        if method == "DELETE":
            [name] = [name for name in kept["files"] if rest == f"files/{_md5(name.encode())}"]
            del kept["files"][name]
            return 204, b""
        if rest == "actions/publish":
            if not kept["files"] or not all(map(kept["metadata"].get, (*REQUIRED, "license"))):
                raise RefusalError(400, "Validation error.")
            kept["submitted"] = True
            return 202, self.deposition(number)
        kept["metadata"] = self._metadata(body)
        return 200, self.deposition(number)

    def _metadata(self, body):
        metadata = json.loads(body)["metadata"]
        if metadata.get("doi", "").startswith("10.5072/"):
            raise RefusalError(400, "The prefix 10.5072 is administrated locally.")
        return metadata

    def _new_version(self, number):
        kept = self.deposits[number]
        versions = self.versions(kept["concept"])
        if [n for n in versions if self.deposits[n]["submitted"]][-1:] != [number]:
            raise RefusalError(400, "Only the latest version has a new version.")
        if versions[-1] == number:
            self.add(kept["metadata"], kept["files"], concept=kept["concept"])
        return self.deposition(number)

    def _public(self, number, name):
        if versions := [n for n in self.versions(number) if self.deposits[n]["submitted"]]:
            return 302, f"{self.url}/api/records/{versions[-1]}"
        if not self.deposits.get(number, {}).get("submitted"):
            raise RefusalError(404, "PID does not exist.")
        files = self.deposits[number]["files"]
        if name:
            return 200, files[name]
        listed = [
            {"key": key, "size": len(data), "checksum": f"md5:{_md5(data)}"}
            | {"links": {"self": f"{self.links_to}/api/records/{number}/files/{key}/content"}}
            for key, data in files.items()
        ]
        return 200, {"id": number, "doi": f"10.5072/zenodo.{number}", "files": listed}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        zenodo, target = self.server.zenodo, urlsplit(self.path)
        zenodo.requests.append((self.command, self.path, self.headers["Authorization"]))
        due = [f for f in zenodo.faults if f[0] == self.command and re.search(f[1], target.path)]
        fault = zenodo.faults.pop(zenodo.faults.index(due[0]))[2] if due else None
        length = int(self.headers["Content-Length"] or 0)
        body = self.rfile.read(length // 2 if fault == "cut" else length)
        if fault == "cut" and length:
            return None
        if isinstance(fault, int):
            return self.reply(fault, {"message": "A made-up fault."}, {"Retry-After": "7"})
        if isinstance(fault, bytes):
            return self.reply(200, fault)
        body = body[::-1] if fault == "corrupt" else body
        asked = unquote(target.path), parse_qs(target.query), body, self.headers["Authorization"]
        try:
            status, content = zenodo.answer(self.command, *asked)
        except RefusalError as refusal:
            status, content = refusal.args[0], {"message": refusal.args[1]}
        if isinstance(fault, tuple):
            return self.reply(fault[1], b"<html>Gateway Time-out</html>")
        if status == 302:
            return self.reply(302, b"", {"Location": content})
        if fault == "corrupt" and isinstance(content, bytes):
            content = content[::-1]
        return None if fault == "drop" else self.reply(status, content, cut=fault == "cut")

    def reply(self, status, content, headers=(), cut=False):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for header in (dict(headers) | {"Content-Length": len(data)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.zenodo = Zenodo(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.zenodo
        finally:
            server.shutdown()


def _md5(data):
    return hashlib.md5(data).hexdigest()
