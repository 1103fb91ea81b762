"""Compares two versions of a table, cell by cell."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ledger.api.registry import kinds
from ledger.api.sources import Source
from ledger.errors import LedgerError
from ledger.kinds import Number
from ledger.output.progress import note
from ledger.output.text import sql_name
from ledger.release import numbers
from ledger.results import Row
from ledger.sql.tabular import Table

LARGEST_FILE = 2**20


def of_files(before: Source, after: Source) -> Iterator[Row]:
    """List the changed cells of the files that the last freeze of each source read as tables."""
    old, new = (
        {table.name: table for table in found[1].tables} if found else {}
        for found in (before.frozen(), after.frozen())
    )
    for name in sorted(old.keys() & new.keys()):
        if old[name].sha256 != new[name].sha256:
            try:
                tables = _read(old[name], before), _read(new[name], after)
            except LedgerError as error:
                note(f"The cells of the table {name} are not compared: {error}.")
            else:
                yield from changed(f"table {name}", *tables)


def _read(table: Table, source: Source) -> Any:
    if source.objects.path(table.sha256).stat().st_size > LARGEST_FILE:
        raise LedgerError(f"its file has more than {LARGEST_FILE:,} bytes")
    whole = Number("cells", f"SELECT * FROM {sql_name(table.name)} ORDER BY rowid", table=True)
    evidence = numbers.Evidence((), frozenset(), kinds(), source.objects)
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        outcome = numbers.compute([whole], [table], evidence, Path(scratch))[whole.name]
    if isinstance(outcome, LedgerError):
        raise outcome
    return outcome.value


def changed(name: str, *tables: Any) -> Iterator[Row]:
    """List the cells in which an old and a new value differ, if both are tables."""
    if not all(isinstance(table, dict) for table in tables):
        return
    width = _key_width(*tables)
    before, after = (
        {
            (_row_name(row[:width]) if width else f"row {place}", column): (value,)
            for place, row in enumerate(table["rows"], 1)
            for column, value in zip(table["columns"], row, strict=False)
        }
        for table in tables
    )
    for row, column in before | after:
        old, new = before.get((row, column)), after.get((row, column))
        if not (old and new and numbers.agree(old[0], new[0], 0)):
            change = "added" if not old else "removed" if not new else "changed"
            values = {"old": old[0] if old else None, "new": new[0] if new else None}
            yield {"name": name, "row": row, "column": column, "change": change, **values}


def _key_width(old: Row, new: Row) -> int:
    """Count the leading columns that name each row in both tables, or give 0 if none do.

    Rows that are matched by name do not all seem changed when one is put in between them.
    """
    for width in range(1, len(old["columns"])):
        keys = [[row[:width] for row in table["rows"]] for table in (old, new)]
        is_label = all(isinstance(c, str | int) for rows in keys for row in rows for c in row)
        if old["columns"][:width] != new["columns"][:width] or not is_label:
            break
        if all(len(set(map(_row_name, rows))) == len(rows) for rows in keys):
            return width
    return 0


def _row_name(cells: Sequence[object]) -> str:
    return ", ".join(map(str, cells))
