"""A client for Zenodo's deposit and records APIs. Each method is safe to call again."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from ledger.disk import files, schemas
from ledger.errors import LedgerError, failing_closed
from ledger.output.progress import track
from ledger.release.archives import description
from ledger.release.archives.access import Access
from ledger.release.archives.description import Description
from ledger.release.archives.transport import RefusedError, Server
from ledger.runtime.http import PassingError, persist

LIVE = "https://zenodo.org"
SANDBOX = "https://sandbox.zenodo.org"
LIVE_PREFIX = "10.5281/"
SANDBOX_PREFIX = "10.5072/"
MAX_BYTES = 50 * 10**9
MAX_SEARCHED = 1000
"""This many of an account's latest deposits are searched for an earlier upload."""

_DOI = re.compile(r"10\.(?:5281|5072)/zenodo\.([0-9]{1,18})", re.I)
_PAGE = 100
_DEPOSITIONS = "api/deposit/depositions"
_WHOLE_RECORD = {"Accept": "application/vnd.inveniordm.v1+json"}


@dataclass(frozen=True)
class File:
    id: str
    name: str
    size: int
    md5: str
    link: str

    @classmethod
    def parse(cls, file: Mapping[str, Any]) -> Self:
        """Read a file from the files, buckets or records API, which name its fields differently."""
        links = file.get("links", {})
        return cls(
            file.get("id", ""),
            file.get("filename") or file.get("key", ""),
            int(file.get("filesize") or file.get("size") or 0),
            (file.get("checksum") or "").removeprefix("md5:").lower(),
            links.get("download") or links.get("self", ""),
        )


@dataclass(frozen=True)
class Deposit:
    """A draft, or a published record."""

    id: int
    concept: str
    """All versions of one record share this id."""
    doi: str | None
    """The DOI of a draft is only reserved."""
    published: bool
    metadata: Mapping[str, Any]
    files: Sequence[File]
    links: Mapping[str, object]

    @classmethod
    def parse(cls, reply: Any, *, live: bool) -> Self:
        schemas.validate(reply, "zenodo-reply", "the server's reply")
        metadata = reply.get("metadata", {})
        reserved = metadata.get("prereserve_doi")
        promised = reserved.get("doi") if isinstance(reserved, dict) else None
        if promised and not live:  # Every server promises the live prefix, but only one has it.
            promised = promised.replace(LIVE_PREFIX, SANDBOX_PREFIX)
        doi = reply.get("doi") or promised
        listed = [File.parse(file) for file in reply.get("files", ())]
        published = reply.get("submitted", False)
        concept, links = str(reply.get("conceptrecid", "")), reply.get("links", {})
        return cls(int(reply["id"]), concept, doi, published, metadata, listed, links)

    @property
    def access(self) -> Access:
        return Access.of(self.metadata)

    @property
    def notes(self) -> str:
        return self.metadata.get("notes") or ""

    def holds(self, name: str, md5: str) -> bool:
        return any((file.name, file.md5) == (name, md5) for file in self.files)

    def link(self, name: str) -> str:
        if not self.links.get(name):
            raise LedgerError(f"the server's reply on deposit {self.id} has no link to its {name}")
        return str(self.links[name])


def record_id(doi: str) -> int | None:
    """Return the number of the record that a DOI names, or None if Zenodo did not issue it."""
    match = _DOI.fullmatch(doi)
    return int(match[1]) if match else None


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False)).hexdigest()


@dataclass(frozen=True)
class Zenodo:
    server: Server
    live: bool = False
    """Whether this is zenodo.org itself, whose DOIs are real."""

    def get(self, number: int) -> Deposit:
        return persist(lambda: self._get(number))

    def find(self, mark: str, md5: str | None) -> Deposit | None:
        """Return the latest record, or else draft, that has the mark or the file."""
        return persist(lambda: self._find(mark, md5))

    def find_or_create(self, wanted: Description, md5: str | None) -> Deposit:
        """Open a draft with the mark in its notes, by which it is found if the reply is lost."""
        create = partial(self._ask, "POST", self._link(), {"metadata": wanted.first_view()})
        return persist(lambda: self._find(wanted.mark, md5) or create())

    def new_version(self, previous: Deposit) -> Deposit:
        """Find or open the next version's draft. At first, remove the files that it inherits."""
        draft, versions = persist(lambda: self._next_version(previous))
        if draft.published:
            raise LedgerError(f"the server opened no new version of record {previous.id}")
        if not description.was_written_to(draft.id, draft.notes):
            for file in draft.files:
                if any(version.holds(file.name, file.md5) for version in versions):
                    persist(partial(self._remove, draft.id, file.name))
        return self.get(draft.id)

    def describe(self, draft: Deposit, wanted: Description) -> Deposit:
        """Write a description into a draft once, so that later edits on the website stand."""
        stamp, link = wanted.stamp(draft.id), self.server.link(f"api/records/{draft.id}/draft")
        if stamp in draft.notes:
            return draft
        try:
            record = persist(lambda: self.server.call("GET", link, headers=_WHOLE_RECORD))
        except RefusedError as error:
            if error.status not in (404, 405, 406):
                raise
            body = {"metadata": wanted.in_deposit_view(draft.metadata, stamp)}
            persist(lambda: self.server.call("PUT", self._link(draft.id), json=body))
            return self.get(draft.id)
        with failing_closed():
            notes = record.get("metadata", {}).get("additional_descriptions", ())
            if not any(stamp in note["description"] for note in notes):
                # The server keeps the stamp even if it drops a field, such as an embargo. So the
                # stamp waits until all was taken, or a second run would publish without the field.
                self._replace(link, wanted.in_record(record, draft.access, wanted.mark))
                self._replace(link, wanted.in_record(record, draft.access, stamp))
        return self.get(draft.id)

    def upload(self, draft: Deposit, path: Path, md5: str) -> Deposit:
        def attempt() -> None:
            if self._get(draft.id).holds(path.name, md5):
                return
            self._remove(draft.id, path.name)
            link, size = f"{draft.link('bucket')}/{quote(path.name, safe='')}", path.stat().st_size
            headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
            with path.open("rb") as file:
                chunks = iter(partial(file.read, files.CHUNK), b"")
                content = track(chunks, f"Uploading {path.name}", size // files.CHUNK + 1)
                self.server.call("PUT", link, content=content, headers=headers)
            if not self._get(draft.id).holds(path.name, md5):
                self._remove(draft.id, path.name)  # So that nobody publishes it from the website.
                raise PassingError(f"the server's copy of {path.name} has another checksum")

        persist(attempt)
        return self.get(draft.id)

    def publish(self, draft: Deposit) -> Deposit:
        def attempt() -> None:
            if not self._get(draft.id).published:  # A publish can time out and still succeed.
                self.server.call("POST", self._link(draft.id, "actions", "publish"))

        def published() -> Deposit:
            if not (record := self._get(draft.id)).published:
                raise PassingError(f"deposit {draft.id} is accepted, but not yet published")
            return record

        persist(attempt)
        return persist(published)

    def record(self, number: int) -> Deposit:
        """Fetch a public record. The number that all its versions share gives the latest."""
        return persist(lambda: self._ask("GET", self.server.link(f"api/records/{number}")))

    def download(self, file: File, path: Path) -> None:
        if file.size > MAX_BYTES:
            raise LedgerError(f"{file.name} has {file.size:,} bytes; the limit is {MAX_BYTES:,}")

        def attempt() -> None:
            with self.server.stream("GET", file.link) as reply, path.open("wb") as copy:
                chunks = reply.iter_bytes(files.CHUNK)
                for chunk in track(chunks, f"Fetching {file.name}", file.size // files.CHUNK + 1):
                    if copy.tell() + len(chunk) > file.size:
                        raise LedgerError(f"{file.name} is longer than its record says")
                    copy.write(chunk)
            if md5_of(path) != file.md5:
                raise PassingError(f"{file.name} arrived with another checksum than its record's")

        persist(attempt)

    def _get(self, number: int) -> Deposit:
        return self._ask("GET", self._link(number))

    def _ask(self, method: str, link: str, body: object = None) -> Deposit:
        return Deposit.parse(self.server.call(method, link, json=body), live=self.live)

    def _replace(self, link: str, record: Mapping[str, Any]) -> None:
        """Replace a draft's record. The server drops what it cannot take, and lists it."""
        reply = persist(lambda: self.server.call("PUT", link, json=record, headers=_WHOLE_RECORD))
        sent = ("access", "pids", *(f"metadata.{key}" for key in record["metadata"]))
        for fault in reply.get("errors") or ():
            if fault.get("severity", "error") == "error" and fault["field"].startswith(sent):
                reasons = " ".join(map(str, fault["messages"]))
                raise LedgerError(f"the server left out the draft's {fault['field']}: {reasons}")

    def _next_version(self, previous: Deposit) -> tuple[Deposit, list[Deposit]]:
        """Give the open draft of a record, and its published versions."""
        related = [found for found in self._latest() if found.concept == previous.concept]
        versions = [previous, *(found for found in related if found.published)]
        for listed in related:
            if not listed.published and not (draft := self._get(listed.id)).published:
                return draft, versions
        try:
            reply = self._ask("POST", self._link(previous.id, "actions", "newversion"))
        except RefusedError as error:
            # The call is refused if a draft with files is open, which the listing may yet lack.
            if error.status == 400 and "remove all files" in str(error):
                raise PassingError(
                    f"record {previous.id} has a draft that is not listed"
                ) from error
            raise
        if reply.id == previous.id:  # The documented reply is the old version, not the draft.
            reply = self._ask("GET", reply.link("latest_draft"))
        return reply, versions

    def _remove(self, number: int, name: str) -> None:
        for file in self._get(number).files:
            if file.name == name:
                self.server.call("DELETE", self._link(number, "files", quote(file.id, safe="")))

    def _find(self, mark: str, md5: str | None) -> Deposit | None:
        marked = [
            found
            for found in self._latest()
            if mark in found.notes or any(file.md5 == md5 for file in found.files)
        ]
        # A new version inherits the notes, so the published one has the better claim.
        best = max(marked, key=lambda found: found.published, default=None)
        return best and self._get(best.id)  # A listing can be stale.

    def _latest(self) -> Iterator[Deposit]:
        query = {"sort": "mostrecent", "all_versions": "true", "size": _PAGE}
        for page in range(1, MAX_SEARCHED // _PAGE + 1):
            listed = self.server.call("GET", self._link(), params=query | {"page": page})
            if not isinstance(listed, list):
                raise LedgerError("the server's reply is not a list of deposits")
            yield from (Deposit.parse(each, live=self.live) for each in listed)
            if len(listed) < _PAGE:
                return

    def _link(self, *parts: int | str) -> str:
        return self.server.link("/".join([_DEPOSITIONS, *map(str, parts)]))
