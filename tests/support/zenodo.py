"""A loopback server that behaves as the source of Zenodo (zenodo-rdm) and of InvenioRDM says.

A deposit is kept as an InvenioRDM record. The deposit API shows a lossy view of it, and a PUT there
replaces the whole record. The server is a sandbox: it promises DOIs with the live prefix, and
issues them with 10.5072. Without `records_api`, it has only the deposit API.

`fail(method, path pattern, fault, ...)` spoils the next matching requests. A fault is a status,
given without acting; ("after", status) or "drop", once it has acted; "cut", half-way through a
body; "corrupt"; or bytes, to answer with.
"""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from copy import deepcopy
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "made-up-token-of-the-tests"
REQUIRED = ("resource_type", "title", "creators", "publication_date")
LICENSES = ("cc-by-4.0", "cc0-1.0", "mit", "apache-2.0", "gpl-3.0-only")
WHOLE = "application/vnd.inveniordm.v1+json"
SAME = ("title", "description", "publication_date", "version")


def loaded(view):
    """The record that the deposit API makes of its own form of metadata."""
    metadata = {key: view[key] for key in SAME if key in view} | {"publisher": "Zenodo"}
    if "upload_type" in view:
        metadata["resource_type"] = {"id": view["upload_type"]}
    for creator in view.get("creators", ()):
        family, _, given = creator["name"].partition(", ")
        person = {"type": "personal", "family_name": family, "given_name": given}
        metadata.setdefault("creators", []).append({"person_or_org": person})
    if "license" in view:
        if view["license"] not in LICENSES:
            raise RefusalError(400, "Invalid license provided.")
        metadata["rights"] = [{"id": view["license"]}]
    if any("start" not in each for each in view.get("dates", ())):
        raise RefusalError(400, "Invalid date provided.")
    metadata["subjects"] = [{"subject": keyword} for keyword in view.get("keywords", ())]
    if view.get("notes"):
        metadata["additional_descriptions"] = [note(view["notes"])]
    right = view.get("access_right", "open")
    access = {"record": "public", "files": "public" if right == "open" else "restricted"}
    if right == "embargoed":
        access["embargo"] = {"active": True, "until": view["embargo_date"]}
    pids = {"doi": {"identifier": view["doi"], "provider": "external"}} if "doi" in view else {}
    return checked({"metadata": metadata, "access": access, "pids": pids})


def shown(record):
    """The deposit API's view: no vocabulary subjects, further titles, or funders without awards."""
    metadata, access = record["metadata"], record["access"]
    view = {key: metadata[key] for key in SAME if key in metadata}
    for each in (creator["person_or_org"] for creator in metadata.get("creators", ())):
        name = each.get("name") or f"{each['family_name']}, {each.get('given_name', '')}"
        view.setdefault("creators", []).append({"name": name.removesuffix(", ")})
    if "resource_type" in metadata:
        view["upload_type"] = metadata["resource_type"]["id"]
    if metadata.get("rights"):
        view["license"] = metadata["rights"][0].get("id")
    if keywords := [s["subject"] for s in metadata.get("subjects", ()) if "id" not in s]:
        view["keywords"] = keywords
    if "dates" in metadata:
        view["dates"] = [{"type": each["type"]["id"]} for each in metadata["dates"]]
    for each in metadata.get("additional_descriptions", ()):
        if each["type"]["id"] == "other":
            view["notes"] = each["description"]
    view["access_right"] = "open" if access["files"] == "public" else "restricted"
    if access.get("embargo", {}).get("active"):
        view |= {"access_right": "embargoed", "embargo_date": access["embargo"]["until"]}
    return view


def checked(record):
    embargo = record["access"].get("embargo", {})
    if embargo.get("active") and embargo["until"] <= date.today().isoformat():
        raise RefusalError(400, "Embargo end date must be set to a future date.")
    doi = record["pids"].get("doi", {})
    if doi.get("provider") == "external" and doi["identifier"].startswith("10.5072/"):
        raise RefusalError(400, "The prefix 10.5072 is administrated locally.")
    return record


def note(text):
    return {"description": text, "type": {"id": "other"}}


class RefusalError(Exception):
    pass


class Zenodo:
    def __init__(self, url):
        self.url = self.links_to = url
        self.deposits, self.requests, self.faults = {}, [], []
        self.records_api, self.unlisted = True, set()

    def fail(self, method, pattern, *faults):
        self.faults += [(method, pattern, fault) for fault in faults]

    def count(self, method, pattern):
        return sum(m == method and bool(re.search(pattern, p)) for m, p, _ in self.requests)

    def add(self, metadata=(), files=(), *, concept=None, submitted=False):
        number = 100 + 2 * len(self.deposits)
        self.deposits[number] = {
            "record": loaded(dict(metadata)),
            "files": dict(files),
            "concept": concept or number - 1,
            "submitted": submitted,
        }
        return number

    def versions(self, concept):
        return [number for number, each in self.deposits.items() if each["concept"] == concept]

    def deposition(self, number):
        kept, doi = self.deposits[number], f"10.5072/zenodo.{number}"
        promised = {"doi": f"10.5281/zenodo.{number}", "recid": number}
        return {
            "id": number,
            "conceptrecid": str(kept["concept"]),
            "submitted": kept["submitted"],
            "metadata": shown(kept["record"]) | {"prereserve_doi": promised},
            "files": [
                {"id": _md5(name.encode()), "filename": name, "filesize": len(data)}
                | {"checksum": _md5(data)}
                for name, data in kept["files"].items()
            ],
            "links": {
                "bucket": f"{self.links_to}/api/files/{number}",
                "html": f"{self.url}/deposit/{number}",
            },
        } | ({"doi": doi} if kept["submitted"] else {})

    def answer(self, method, path, query, body, authorization, accept=None):
        if match := re.fullmatch(r"/api/records/(\d+)(?:/files/(.+)/content)?", path):
            return self._public(int(match[1]), match[2])
        if authorization != f"Bearer {TOKEN}":
            raise RefusalError(401, f"Bad credentials: {authorization}")
        if self.records_api and (match := re.fullmatch(r"/api/records/(\d+)/draft", path)):
            assert accept == WHOLE, "Zenodo answers in yet another form unless it is asked"
            return 200, self._whole(self.deposits[int(match[1])], method, body)
        if path == "/api/deposit/depositions":
            if method == "POST":
                return 201, self.deposition(self.add(json.loads(body)["metadata"]))
            size, page = int(query["size"][0]), int(query["page"][0])
            latest = sorted(self.deposits.keys() - self.unlisted, reverse=True)
            latest, self.unlisted = latest[size * (page - 1) : size * page], set()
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
            if not kept["files"] or not all(map(kept["record"]["metadata"].get, REQUIRED)):
                raise RefusalError(400, "Validation error.")
            kept["submitted"] = True
            return 202, self.deposition(number)
        kept["record"] = loaded(json.loads(body)["metadata"])
        return 200, self.deposition(number)

    def _whole(self, kept, method, body):
        """A PUT keeps what is valid, and lists the rest. A known licence is sent with its title."""
        errors = []
        if method == "PUT":
            record = {"pids": {}} | json.loads(body)
            rights = record["metadata"].get("rights", ())
            if any("id" in r and (len(r) > 1 or r["id"] not in LICENSES) for r in rights):
                errors.append({"field": "metadata.rights.0", "messages": ["Invalid value."]})
                del record["metadata"]["rights"]
            kept["record"] = checked(record)
        if not kept["files"]:
            errors.append({"field": "files.enabled", "messages": ["Missing uploaded files."]})
        record = deepcopy(kept["record"])
        for right in record["metadata"].get("rights", ()):
            right.setdefault("title", {"en": "A licence"})
        return record | {"files": {"enabled": True, "count": len(kept["files"])}, "errors": errors}

    def _new_version(self, number):
        """It gives the open draft if there is one, and always imports the latest files into it."""
        versions = self.versions(self.deposits[number]["concept"])
        latest = [self.deposits[n] for n in versions if self.deposits[n]["submitted"]][-1]
        draft = versions[-1]
        if self.deposits[draft]["submitted"]:
            draft = self.add(concept=latest["concept"])
            self.deposits[draft]["record"] = record = deepcopy(latest["record"]) | {"pids": {}}
            for key in ("publication_date", "version"):
                record["metadata"].pop(key, None)
        if self.deposits[draft]["files"]:
            raise RefusalError(400, "Please remove all files first.")
        self.deposits[draft]["files"] = dict(latest["files"])
        return self.deposition(draft)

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
            status, content = zenodo.answer(self.command, *asked, self.headers["Accept"])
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
