"""A cache of what each record read and wrote, so that `status` need not open a long log again.

Opening a record checks its signature, which is most of the time of a status. The cache holds
records that were once opened so, and is dropped unless the log still starts with them. Nobody
signed it, so nothing that is run, signed or verified may come from it.
"""

import contextlib
import json

from ledger.disk import documents, files
from ledger.errors import LedgerError, failing_closed
from ledger.records import Record
from ledger.store.log import LINE, Log

CACHE = "outline.cache"
FEWEST_NEW = 50
"""Fewer new records than this are opened sooner than the cache is written."""

_KEPT = ("digest", "step", "version", "parameters", "inputs", "outputs", "sizes", "notes")


def records(log: Log) -> list[Record]:
    """Give the records of a refreshed log. They may lack their environment, times and signers."""
    known = _read(log)
    found = [*known, *log.records(len(known))]
    if len(found) - len(known) >= FEWEST_NEW:
        body = documents.dump([{key: getattr(record, key) for key in _KEPT} for record in found])
        with (
            contextlib.suppress(OSError, LedgerError),  # The ledger may be read-only.
            files.new_file(log.folder / CACHE, durable=False) as partial,
        ):
            partial.write_bytes(b"%d %b\n%b" % (log.size, _seal(body, log.lines), body))
    return found


def _read(log: Log) -> list[Record]:
    heading, _, body = documents.read_cache(log.folder / CACHE).partition(b"\n")
    with contextlib.suppress(LedgerError), failing_closed():
        size, seal = heading.split()
        if seal == _seal(body, log.lines[: int(size) * LINE]):
            return [
                Record(
                    index, origin="", environment={}, started="", finished="", signers=(), **kept
                )
                for index, kept in enumerate(json.loads(body))
            ]
    return []


def _seal(body: bytes, lines: bytes) -> bytes:
    return documents.sha256(body + lines).encode()
