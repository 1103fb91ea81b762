"""The append-only log of a ledger or snapshot.

`log.txt` has one record digest a line. `checkpoint` signs its first lines, and is the commit:
readers ignore whatever lies past it, and the next writer cuts that off. A ledger also keeps
`log.cache`, the Merkle frontier and the places of key records, so that opening it hashes one file
and opens few records. The cache is dropped if stale, and `verify` never reads it.

Where two files cannot change together (on S3, and in a rebase), the new lines go to
`logs/<root in hex>` before the checkpoint is replaced. If that file exists, it is the log.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from ledger.disk import documents, files
from ledger.errors import AbsentError, LedgerError, failing_closed
from ledger.output.progress import track
from ledger.records import Record
from ledger.signing import note
from ledger.signing.keys import SigningKey
from ledger.store import checkpoints
from ledger.store.authority import Authority
from ledger.store.merkle import Frontier
from ledger.store.objects import Objects

LOG = "log.txt"
CHECKPOINT = "checkpoint"
CACHE = "log.cache"
SIGNS_AS = "signs-as"
"""After a rebase, this file holds the origin under which this copy signs its checkpoints."""
MAX_RECORDS = 10_000_000
LINE = 65

_ATTEMPTS = 3
_LINES = re.compile(rb"(?:[0-9a-f]{64}\n)*+")


class Readable(Protocol):
    """Gives verified records, from a whole log or from the part of one that a proof carries."""

    @property
    def authority(self) -> Authority: ...
    def record(self, index: int) -> Record: ...
    def records(self, start: int = 0) -> Iterator[Record]: ...


def committed(lines: bytes, size: int) -> bytes:
    """Return the lines that a checkpoint of this size covers, and check that each is a digest."""
    lines = lines[: size * LINE]
    match = _LINES.match(lines)
    good = match.end() // LINE if match else 0
    if good * LINE < len(lines):
        cause = "its line ends were changed" if b"\r" in lines else "it is not a digest"
        raise LedgerError(f"{LOG} is damaged at record {good}: {cause}")
    if good < size:
        raise LedgerError(f"{LOG} has {good} records, but the checkpoint signs {size}")
    return lines


def split(lines: bytes) -> list[str]:
    return lines.decode().split()


def join(digests: Iterable[str]) -> bytes:
    return "".join(f"{digest}\n" for digest in digests).encode()


def name_by_root(signed: bytes) -> str:
    return f"logs/{checkpoints.unverified(signed).root.hex()}"


def read_head(read: Callable[[str, int], bytes]) -> tuple[bytes, bytes]:
    """Read a checkpoint and its log's lines. `read` takes a file's name and a size limit."""
    signed = read(CHECKPOINT, note.MAX_BYTES)
    for _ in range(_ATTEMPTS):
        lines = None
        for name in (name_by_root(signed), LOG):
            with contextlib.suppress(AbsentError):
                lines = read(name, MAX_RECORDS * LINE)
                break
        signed, before = read(CHECKPOINT, note.MAX_BYTES), signed
        if signed == before:
            break
    if lines is None:
        raise AbsentError(f"{LOG} is missing")
    return before, lines  # If the checkpoint keeps moving, writers are appending, which is safe.


def read_folder_head(folder: Path) -> tuple[bytes, bytes]:
    return read_head(lambda name, limit: documents.read_bytes(folder / name, limit))


def signing_origin(folder: Path, ledger_origin: str) -> str:
    if not (folder / SIGNS_AS).exists():
        return ledger_origin
    origin = documents.read_text(folder / SIGNS_AS).strip()
    if not checkpoints.belongs_to(origin, ledger_origin):
        raise LedgerError(f"{folder / SIGNS_AS} is damaged: pull the ledger into a new folder")
    return origin


def publish(folder: Path, old_lines: bytes, lines: bytes, signed: bytes) -> None:
    """Write the lines, then their checkpoint. The caller holds the lock."""
    if len(lines) > MAX_RECORDS * LINE:  # No reader would open a longer log.
        raise LedgerError(f"a ledger holds at most {MAX_RECORDS:,} records: start another")
    if old_lines:
        _settle(folder, documents.read_bytes(folder / CHECKPOINT))
    if lines.startswith(old_lines):
        with files.writing(folder / LOG), (folder / LOG).open("ab") as file:
            file.truncate(len(old_lines))
            file.write(lines[len(old_lines) :])
            file.flush()
            os.fsync(file.fileno())
    else:
        files.write(folder / name_by_root(signed), lines)
        files.sync([folder])
    files.write(folder / CHECKPOINT, signed)
    _settle(folder, signed)


def _settle(folder: Path, signed: bytes) -> None:
    if (folder / name_by_root(signed)).exists():
        (folder / name_by_root(signed)).replace(folder / LOG)
        files.sync([folder])


class Log:
    """A log whose records are verified as they are read. It raises at the first fault it meets."""

    def __init__(self, folder: Path, *, cached: bool = False) -> None:
        self.folder = folder
        self.objects = Objects(folder)
        self.authority = Authority()
        self.signed_checkpoint = b""
        self.lines = b""
        self._cached = cached
        self._frontier = Frontier()
        self._opened: dict[int, Record] = {}

    @property
    def size(self) -> int:
        return self._frontier.size

    def refresh(self) -> None:
        """Catch up with the files. The cache is read first, so that it is never ahead of them."""
        cache = documents.read_cache(self.folder / CACHE) if self._cached and not self.size else b""
        if documents.read_bytes(self.folder / CHECKPOINT) == self.signed_checkpoint != b"":
            return
        signed, lines = read_folder_head(self.folder)
        claimed = checkpoints.unverified(signed)
        lines = lines[: claimed.size * LINE]
        if not lines.startswith(self.lines):
            self.authority, self.lines, self._frontier = Authority(), b"", Frontier()
            self._opened.clear()
        known = self._resume(cache, lines)
        frontier, authority = known or (self._frontier, self.authority.copy())
        if len(lines) != claimed.size * LINE or not _LINES.fullmatch(lines, frontier.size * LINE):
            committed(lines, claimed.size)
        start, tail = frontier.size, split(lines[frontier.size * LINE :])
        frontier = frontier.extended(checkpoints.leaves(tail))
        if frontier.root != claimed.root:
            raise LedgerError(f"{self.folder / LOG} does not match its checkpoint")
        for index, digest in enumerate(track(tail, "Reading the log", len(tail), after=1), start):
            self._opened[index] = authority.admit(self.objects.read(digest), index, digest)
        checkpoints.signers(signed, authority.origin, authority.active)
        self.authority, self._frontier = authority, frontier
        self.lines, self.signed_checkpoint = lines, signed

    def record(self, index: int) -> Record:
        if not 0 <= index < self.size:
            raise LedgerError(f"the log has {self.size} records, so none is number {index}")
        if index not in self._opened:
            digest = _digest_at(self.lines, index)
            self._opened[index] = self.authority.open(self.objects.read(digest), index, digest)
        return self._opened[index]

    def records(self, start: int = 0) -> Iterator[Record]:
        return map(self.record, range(start, self.size))

    def append(self, added: Sequence[Record], authority: Authority, key: SigningKey) -> None:
        """Commit records whose objects are stored, and which `authority` has admitted."""
        frontier = self._frontier.extended(checkpoints.leaves(r.digest for r in added))
        origin = signing_origin(self.folder, authority.origin)
        signed = checkpoints.Checkpoint(origin, frontier.size, frontier.root).signed(key)
        lines = self.lines + join(record.digest for record in added)
        publish(self.folder, self.lines, lines, signed)
        self.authority, self._frontier = authority, frontier
        self.lines, self.signed_checkpoint = lines, signed
        self._opened |= {record.index: record for record in added}
        self.write_cache()

    def write_cache(self) -> None:
        nodes = [node.hex() for node in self._frontier.nodes]
        body = documents.dump([self.size, nodes, self.authority.key_records])
        with contextlib.suppress(OSError, LedgerError):  # The commit does not depend on it.
            files.write(self.folder / CACHE, documents.sha256(body + self.lines).encode() + body)

    def _resume(self, cache: bytes, lines: bytes) -> tuple[Frontier, Authority] | None:
        seal, body = cache[:64], cache[64:]
        match = re.match(rb"\[([0-9]{1,9}),", body)
        if not match or documents.sha256(body + lines[: int(match[1]) * LINE]).encode() != seal:
            return None
        with contextlib.suppress(LedgerError), failing_closed():
            size, nodes, key_records = documents.parse(body, CACHE)
            authority = Authority()
            for index in key_records:
                digest = _digest_at(lines, index)
                authority.admit(self.objects.read(digest), index, digest)
            if len(nodes) == size.bit_count():
                return Frontier(size, tuple(map(bytes.fromhex, nodes))), authority
        return None


def _digest_at(lines: bytes, index: int) -> str:
    return lines[index * LINE : (index + 1) * LINE - 1].decode()
