"""Finds a log's retractions from its signed records, which stored tables could misreport.

That means reading every record once. For a long log, the places of the retractions are then kept
in the user's own cache folder, under the digest of the lines that were read. Nothing inside a
ledger could serve, since whoever hands over a ledger can write all of it.
"""

import contextlib
from pathlib import Path

import platformdirs

from ledger import records
from ledger.disk import documents, files
from ledger.errors import LedgerError, failing_closed
from ledger.output.progress import track
from ledger.records import Record
from ledger.signing import dsse
from ledger.store.log import LINE, Log, split

WORTH_KEEPING = 1000
"""Reading fewer records than this is quicker than a write."""


def signed(log: Log) -> list[Record]:
    """Return every retraction in the log, each verified."""
    cache = _cache_of(log)
    start, places = _remembered(cache, log)
    unread = split(log.lines[start * LINE :])
    for index, digest in enumerate(track(unread, "Reading the log", len(unread), after=1), start):
        if _claimed_step(log.objects.read(digest), f"record {index}") == records.RETRACT:
            places.append(index)
    if len(unread) >= WORTH_KEEPING:
        with contextlib.suppress(OSError, LedgerError):
            files.write(cache, documents.dump([log.size, documents.sha256(log.lines), places]))
    return [log.record(index) for index in places]


def keep_up(log: Log, added: int) -> None:
    """After an append, extend the kept places now and then, so that no reader has far to read.

    A writer does not catch up on a long log that came from elsewhere.
    """
    if log.size // WORTH_KEEPING > (log.size - added) // WORTH_KEEPING:
        with contextlib.suppress(OSError, LedgerError):  # The append does not depend on it.
            if log.size - added - _remembered(_cache_of(log), log)[0] < 2 * WORTH_KEEPING:
                signed(log)


def _cache_of(log: Log) -> Path:
    return platformdirs.user_cache_path("artifact-ledger") / f"retractions-{log.record(0).digest}"


def _remembered(cache: Path, log: Log) -> tuple[int, list[int]]:
    with contextlib.suppress(LedgerError), failing_closed():
        size, digest, places = documents.parse(documents.read_cache(cache), cache.name)
        if documents.sha256(log.lines[: size * LINE]) == digest:
            return size, places
    return 0, []


def _claimed_step(envelope: bytes, what: str) -> object:
    """Read a record's step without checking its signature, as most are of no interest here."""
    with failing_closed():
        payload = dsse.parse_statement(envelope, what).unverified_payload
        return documents.parse(payload, what)["predicate"]["step"]
