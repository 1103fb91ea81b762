"""Reads a log's freezes, and holds each against the log. It runs no query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger import records, sql
from ledger.checks import Check, Standing, Status
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.records import Record
from ledger.release import numbers, snapshots
from ledger.release.snapshots import Snapshot
from ledger.results import Row
from verifier.engine.judging import Case
from verifier.engine.links import Cause, Link, weakest
from verifier.engine.standing import Standings
from verifier.integrity import snapshot as snapshot_rules


@dataclass(frozen=True)
class Freeze:
    """A freeze with its two documents. Its `faults` weaken every one of its numbers."""

    record: Record
    snapshot: Snapshot
    frozen: numbers.Frozen
    faults: Sequence[Link] = ()


def live(case: Case) -> list[Record]:
    return [record for record in case.lineage.live if record.step == records.FREEZE]


def read(case: Case, record: Record, copy: Path | None = None) -> Freeze:
    """Read a freeze, and fail unless it selects what stood. `copy` is the file that people read."""
    outputs, history = snapshot_rules.freeze_record(record).outputs, case.lineage.history
    snapshot = Snapshot.parse(case.objects.read(outputs[snapshots.DESCRIPTION]))
    signed = outputs[snapshots.NUMBERS]
    data = documents.read_bytes(copy) if copy else case.objects.read(signed)
    frozen = numbers.Frozen.parse(data)
    if fault := next(snapshot_rules.selection_faults(snapshot, record, history), None):
        raise LedgerError(fault)
    if frozen.log_size != record.index:
        raise LedgerError(f"the numbers saw {frozen.log_size} records, not those of their freeze")
    for table in frozen.tables:
        if not _stood(table.sha256, record, case):
            raise LedgerError(f"the table {table.name} is the output of no record that stands")
    # If the copy is not the signed file, the check of the files has already failed.
    altered = Link(Standing.UNSOUND, snapshots.NUMBERS, "it is not as signed", Cause.DAMAGED)
    return Freeze(record, snapshot, frozen, [] if documents.sha256(data) == signed else [altered])


def check_later_retractions(case: Case, freeze: Freeze) -> Iterator[Check]:
    """Warn if something that a freeze published has been retracted since."""
    lineage, snapshot = case.lineage, freeze.snapshot
    files = (*snapshot.objects, *(table.sha256 for table in freeze.frozen.tables))
    if not all(map(lineage.made_by, files)) or any(
        lineage.history[index].digest in lineage.retractions for index in snapshot.records
    ):
        detail = "it rests on what was later retracted"
        yield Check(freeze.record.label, "number", Status.WARNING, detail)


def unchecked_numbers(freeze: Freeze, standings: Standings) -> Iterator[Row]:
    """List numbers that were not recomputed. One whose file is unsound is known to be so."""
    files = {table.name: table.sha256 for table in freeze.frozen.tables}
    for number in freeze.frozen.numbers:
        read = [standings.of_file(f"table {n}", files[n]) for n in sql.mentioned(number.sql, files)]
        own = Link(Standing.UNCHECKED, number.name, "it was not recomputed")
        link = weakest([own, *freeze.faults, *read])
        yield {"name": number.name, "frozen": freeze.frozen.values[number.name], **link.facts()}


def _stood(digest: str, freeze: Record, case: Case) -> bool:
    """Tell whether a record that was unretracted at the time of a freeze had made an object."""
    retractions = case.lineage.retractions
    return any(
        digest in record.outputs.values()
        and (record.digest not in retractions or retractions[record.digest].index > freeze.index)
        for record in case.lineage.history[: freeze.index]
    )
