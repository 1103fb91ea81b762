"""Turns one sheet of an .xlsx workbook into rows of text, with openpyxl."""

import datetime
import itertools
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ledger.errors import LedgerError, import_extra
from ledger.output.text import listing
from ledger.sql.readers import text_rows
from ledger.sql.readers.text_rows import HEADER_LINES, TextRows
from ledger.sql.tabular import Table, fold

MAX_UNPACKED_BYTES = 2**30
NO_RESULT = "#UNCALCULATED"
"""This stands for a formula whose result was never saved, as when a script wrote the workbook."""


def read(table: Table, path: Path, copy: Path) -> TextRows:
    with _opened(table, path, results=True) as results, _opened(table, path) as formulas:
        title = _title(table, results.worksheets)
        rows = enumerate(_rows(results[title], formulas[title]), 1)
        headings, places, numbers = table.header, None, list[int]()
        if headings:
            places = text_rows.find_columns(table, headings, "its stated header")
        tried = [("its stated header", headings)] if headings else []
        for number, row in itertools.islice(rows, 0 if headings else HEADER_LINES):
            headings = tuple(_text(cell, table, "") for cell in row)
            if places := text_rows.find_columns(table, headings, f"row {number}"):
                break
            tried += [(f"row {number}", headings)] if any(headings) else []
        if not places:
            raise text_rows.no_header(table, tried)
        names = dict(zip(places, table.columns, strict=True))

        def texts() -> Iterator[list[str]]:
            for number, row in rows:
                # A note beside the table shifts no cell, as a surplus cell in a CSV file may.
                cells = itertools.islice(
                    itertools.chain(row, itertools.repeat(None)), len(headings)
                )
                numbers.append(number)
                yield [
                    _text(cell, table, names.get(place, "")) if headings[place] or not place else ""
                    for place, cell in enumerate(cells)
                ]

        text_rows.write(copy, texts())
    return TextRows(copy, headings, places, lambda row: f"sheet {title}, row {numbers[row - 1]}")


@contextmanager
def _opened(table: Table, path: Path, *, results: bool = False) -> Iterator[Any]:
    openpyxl = import_extra("openpyxl", "documents")
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if size > MAX_UNPACKED_BYTES:
                raise LedgerError(
                    f"table {table.name} unpacks to {size:,} bytes; "
                    f"the limit is {MAX_UNPACKED_BYTES:,}"
                )
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as book:
                yield book
    except (LedgerError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook raises errors of many libraries.
        raise LedgerError(
            f"table {table.name} is not a readable .xlsx workbook: {error}"
        ) from error


def _title(table: Table, sheets: Sequence[Any]) -> str:
    """Find the stated sheet, or else the only one that has the table's columns."""

    def has_columns(sheet: Any) -> bool:
        sheet.reset_dimensions()
        rows = itertools.islice(sheet.iter_rows(values_only=True), HEADER_LINES)
        return any(set(map(fold, table.columns)) <= {fold(str(c)) for c in row} for row in rows)

    titles: list[str] = [sheet.title for sheet in sheets]
    found = [title for title in titles if not table.sheet or fold(title) == fold(table.sheet)]
    if not table.sheet and len(found) > 1:
        found = [sheet.title for sheet in sheets if has_columns(sheet)]
    if len(found) == 1:
        return found[0]
    fault = f"has no sheet {table.sheet!r}" if table.sheet else "needs the key sheet"
    raise LedgerError(f"table {table.name} {fault}: its sheets are {listing(titles)}")


def _rows(results: Any, formulas: Any) -> Iterator[list[Any]]:
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut off rows.
    for saved, written in zip(results.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            # A formula that gives an empty text is saved with the type "str", and no value.
            NO_RESULT
            if cell.value is None and source.data_type == "f" and cell.data_type != "str"
            else cell.value
            for cell, source in zip(saved, written, strict=True)
        ]


def _text(value: Any, table: Table, column: str) -> str:
    """Write a cell as the table's keys say that a cell of text is written."""
    kind = table.columns.get(column)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.strftime(table.dates) if kind == "DATE" else value.date().isoformat()
    if isinstance(value, float) and kind in ("DOUBLE", "BIGINT"):
        return repr(value).replace(".", table.decimal_of(column))
    return "" if value is None else str(value)
