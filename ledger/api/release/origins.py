"""The lineage of frozen numbers, in the few lines for which the report has room."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ledger import records
from ledger.api.inspect.browsing import summary
from ledger.api.sources import Source
from ledger.output.text import count
from ledger.records import Record
from ledger.report.findings import Origin
from ledger.store.lineage import Lineage
from verifier.engine.inheriting import Reading

_MOST_RECORDS = 8
"""A table that rests on more records than this has them counted by step, and not listed."""


def of_numbers(source: Source, readings: Mapping[str, Reading]) -> dict[str, list[Origin]]:
    """Give each number the tables that its query reads, each with the records behind it."""
    lineage = Lineage(list(source.log.records()))
    traced: dict[str, Origin] = {}

    def origin(table: str, content: str, roots: Sequence[Record]) -> Origin:
        if table not in traced:
            traced[table] = Origin(table, content, _lines(source, lineage.with_ancestors(roots)))
        return traced[table]

    def origins(reading: Reading) -> list[Origin]:
        found = [
            origin(table, f"the file {digest[:12]}", lineage.made_by(digest))
            for table, digest in reading.files.items()
        ]
        found += [
            origin(table, f"rows from {count(len(used), 'record')}", used)
            for table, used in reading.rows.items()
        ]
        return found + [Origin(table, "the log itself", ()) for table in reading.history]

    return {name: origins(reading) for name, reading in readings.items()}


def _lines(source: Source, ancestry: Sequence[Record]) -> list[str]:
    if len(ancestry) > _MOST_RECORDS:
        steps = Counter(record.step for record in ancestry)
        return [f"{count(times, 'record')} of {step}" for step, times in steps.items()]
    return [f"{record.label}: {_described(source, record)}" for record in ancestry]


def _described(source: Source, record: Record) -> str:
    names = list(record.outputs)
    files = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
    if record.step == records.ADD:
        return files
    # A result is given by its id, since its summary repeats claims that may have failed.
    return " → ".join(filter(None, [summary(source, record, prefer_id=True), files]))
