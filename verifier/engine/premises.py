"""Finds the added files that are no innocent premises. It reads no file.

A result may rest on added files without losing standing, except in two cases:

1. An edit: other bytes were added under the name of a file that a recorded step had written.
2. A comeback: retracted bytes were added again. The `add` must then name the retracted record in
   its note `reinstated` and give a `reason`, which every reader is shown. The files that were
   only added beside a retracted one come back under the note `keeps`, and need no reason.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ledger import records
from ledger.checks import contained
from ledger.errors import LedgerError
from ledger.footprints import path_of
from ledger.kinds import Kinds
from ledger.records import Record
from ledger.store.lineage import Lineage

REINSTATES, REASON, KEEPS = "reinstated", "reason", "keeps"


@dataclass(frozen=True)
class Edit:
    """A file that `made` wrote, and that `added` holds with other bytes."""

    path: str
    made: Record
    made_digest: str
    added: Record
    added_digest: str

    @property
    def message(self) -> str:
        return (
            f"{self.path} was changed outside any recorded step: {self.made.label} wrote "
            f"{self.made_digest[:12]}, and {self.added.label} holds {self.added_digest[:12]}"
        )


@dataclass(frozen=True)
class Withdrawal:
    """A retracted record, and the record that retracts it."""

    record: Record
    retraction: Record

    @property
    def message(self) -> str:
        reason = self.retraction.parameters["reason"]
        return f"record {self.retraction.index} retracted {self.record.label}: {reason}"

    def bars(self, added: Record) -> bool:
        """Tell whether an `add` of one of the retracted files needs a reason that it lacks."""
        # A file can be in several adds, and one of those may be retracted for another file's sake.
        start = self.retraction if self.record.step == records.ADD else self.record
        return added.index > start.index and self.record.digest not in _excused(added)


def edits(history: Sequence[Record], kinds: Kinds) -> Iterator[Edit]:
    """Yield each added file that has the path of an earlier step's output, and unknown bytes."""
    written = {record.index: files for record in history if (files := _written(record, kinds))}
    known = {file for files in written.values() for file in files.items()}
    writers: dict[str, tuple[Record, str]] = {}
    for record in history if written else ():
        if record.index in written:
            writers |= {path: (record, digest) for path, digest in written[record.index].items()}
        elif record.step == records.ADD:
            for name, digest in record.outputs.items():
                path = path_of(record, name)
                if path not in writers:
                    known.add((path, digest))
                elif (path, digest) not in known:
                    yield Edit(path, *writers[path], record, digest)


def withdrawals(lineage: Lineage) -> dict[str, list[Withdrawal]]:
    """List the retractions of each object. An empty file says nothing, so none can be wrong."""
    found: dict[str, list[Withdrawal]] = {}
    for record in lineage.history if lineage.retractions else ():
        if (retraction := lineage.retractions.get(record.digest)) and records.is_work(record):
            for digest in {digest for name, digest in record.outputs.items() if record.sizes[name]}:
                found.setdefault(digest, []).append(Withdrawal(record, retraction))
    return found


def barred(lineage: Lineage) -> dict[str, Sequence[Withdrawal]]:
    """Find the retracted objects that no step has made again, and that nobody has reinstated."""

    def is_innocent(maker: Record, digest: str, found: Sequence[Withdrawal]) -> bool:
        if maker.step == records.ADD:
            return not any(withdrawal.bars(maker) for withdrawal in found)
        return digest not in maker.inputs.values()

    return {
        digest: found
        for digest, found in withdrawals(lineage).items()
        if not any(is_innocent(maker, digest, found) for maker in lineage.made_by(digest))
    }


def was_bystander(withdrawal: Withdrawal, lineage: Lineage) -> bool:
    """Tell whether the fault may lie in another file of the same `add`, which never came back.

    Format 1 could retract only a whole `add`, after which the author added the good files again.
    """
    record = withdrawal.record
    return record.step == records.ADD and not all(map(lineage.made_by, record.outputs.values()))


def reinstated(added: Record) -> list[str]:
    """Give the digests of the retracted records whose files an `add` brings back with a reason."""
    reason = added.notes.get(REASON)
    return _digests(added, REINSTATES) if isinstance(reason, str) and reason.strip() else []


def kept(added: Record) -> list[str]:
    """Give the digests of the retracted adds whose other files this `add` keeps."""
    return _digests(added, KEEPS)


def _written(record: Record, kinds: Kinds) -> dict[str, str]:
    try:
        with contained():
            found = kinds[record.kind].footprint(record) if record.kind in kinds else None
    except LedgerError:
        return {}  # The kind's own check fails such a record.
    return {path_of(record, name): digest for name, digest in found.files.items()} if found else {}


def _excused(added: Record) -> list[str]:
    return [*reinstated(added), *kept(added)]


def _digests(record: Record, note: str) -> list[str]:
    stated = record.notes.get(note)
    return list(map(str, stated)) if isinstance(stated, list) else []
