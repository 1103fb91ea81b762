"""Holds a snapshot's manifest against its log. It reads no file.

1. The log ends at the checkpoint, with a `ledger/freeze` record.
2. `snapshot.json` and `numbers.json` are that record's outputs.
3. What it selects is earlier and unretracted; its single objects were added as files; its
   figures are among its objects.
4. The manifest lists exactly the fixed files, the tables, every record's envelope and the objects
   in scope that are not withheld, each under its own digest and with the size that was recorded.
5. The key files state the log's active keys and the manifest's signer, who is one of them.
"""

from collections.abc import Iterator, Sequence

from ledger import records
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.output.text import count
from ledger.records import Record
from ledger.release import snapshots
from ledger.release.manifest import Entries
from ledger.release.snapshots import DESCRIPTION, NUMBERS, Snapshot
from ledger.signing.keys import PublicKey
from ledger.store import log, objects
from verifier.integrity.history import History


def freeze_record(last: Record) -> Record:
    """Return the record if it is a freeze with exactly its two outputs, and fail otherwise."""
    if last.step != records.FREEZE or last.outputs.keys() != {DESCRIPTION, NUMBERS}:
        raise LedgerError(f"a snapshot's log ends with its freeze, not with {last.label}")
    return last


def selection_faults(
    snapshot: Snapshot, freeze: Record, history: Sequence[Record]
) -> Iterator[str]:
    """Yield each way in which a snapshot breaks rule 3."""
    if snapshot.log_size != freeze.index:
        yield f"{DESCRIPTION} saw {snapshot.log_size} records, but is itself in {freeze.label}"
    seen = history[: freeze.index]
    retracted = {r.parameters["record"] for r in seen if r.step == records.RETRACT}
    for index in snapshot.records:
        if index >= len(seen) or seen[index].digest in retracted:
            yield f"{DESCRIPTION} selects record {index}, which is retracted or not in the log"
    added = set(snapshot.objects)
    for record in seen:
        if added and record.step == records.ADD and record.digest not in retracted:
            added.difference_update(record.outputs.values())
    for digest in sorted(added):
        yield f"{DESCRIPTION} publishes object {digest}, which was not added as a file"
    scope = snapshot.in_scope(seen) if snapshot.figures else {}
    for figure in snapshot.figures:
        if figure.sha256 not in scope:
            yield f"{DESCRIPTION} names the figure {figure.name}, which is none of its objects"


def content_faults(
    snapshot: Snapshot, history: History, listing: Entries, signer: PublicKey | None
) -> Iterator[str]:
    """Yield each way in which a snapshot breaks rules 2 to 5."""
    freeze = history.records[-1]
    yield from selection_faults(snapshot, freeze, history.records)
    scope = snapshot.in_scope(history.records)
    published = {*history.digests, *(scope.keys() - set(snapshot.withheld))}
    expected: dict[str, str | None] = dict.fromkeys(snapshots.TOP_FILES)
    expected |= dict.fromkeys(map(snapshots.table_file, snapshot.tables))
    expected |= {objects.place(digest): digest for digest in published} | dict(freeze.outputs)
    expected[log.LOG] = documents.sha256(log.join(history.digests))
    if signer in history.authority.active:
        key_files = snapshots.key_files(history.authority, signer)
        expected |= {name: documents.sha256(data) for name, data in key_files.items()}
    elif signer:
        yield f"the manifest is signed by {signer.id}, which is not an active key of the log"
    for path in sorted(expected.keys() | listing.keys()):
        if path not in listing:
            yield f"{path} belongs to the snapshot, but the manifest leaves it out"
        elif path not in expected:
            yield f"{path} is in the manifest, but the log does not account for it"
        elif expected[path] not in (None, listing[path][0]):
            yield f"{path} is not what the signed log says that it is"
    for record in history.records:
        for name, digest in record.outputs.items():
            found, size = listing.get(objects.place(digest), (None, None))
            if found == digest and size != record.sizes[name]:
                yield f"{name} does not have the size that {record.label} states"


def coverage(snapshot: Snapshot, history: History) -> str:
    """Say how much was left out, so that a reader can see if only the best results were chosen."""
    retracted = {r.parameters["record"] for r in history.records if r.step == records.RETRACT}
    steps = {r.index for r in history.records if records.is_work(r) and r.digest not in retracted}
    shown = len(steps.intersection(snapshot.records))
    published = f"publishes {shown:,} of the log's {count(len(steps), 'standing step')}"
    title = f"{snapshot.name} {snapshot.release}".strip()
    withdrawn = f"; {len(retracted):,} retracted" if retracted else ""
    return f"{title} {published}{withdrawn}"
