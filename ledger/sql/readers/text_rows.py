"""Rows of text in a scratch file, which is what each reader hands to DuckDB."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger.errors import LedgerError
from ledger.output.text import listing
from ledger.sql.tabular import Table, fold

HEADER_LINES = 200
"""The header is among this many lines at the start of a file or a sheet."""
MAX_ROW_BYTES = 30 * 2**20
END = '\x02"x'
"""This line ends the file. DuckDB drops a last row whose quote is never closed, in silence; inside
such a quote this line is an error, and outside one it is a cell that is easy to leave out."""


@dataclass(frozen=True)
class TextRows:
    path: Path
    headings: Sequence[str]
    """The headings of all the file's columns, as they are written."""
    places: Sequence[int]
    """Where each stated column is among the headings."""
    locate: Callable[[int], str]
    """Says where a row, counted from 1, is in the user's file, such as "line 7"."""
    delimiter: str = ","
    quoted: bool = True
    """If false, a quotation mark means something only when a pair encloses a whole cell."""
    laid_out: bool = True
    """Whether people may have put padding, totals and further headers among the data."""
    has_underscores: bool = True
    may_have_subtotals: bool = True
    """Looking for them takes a second pass over the file, which most files can be spared."""


def write(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)


def find_columns(table: Table, headings: Sequence[str], where: str) -> list[int] | None:
    """Give the place of each stated column, if the headings name them all."""
    folded, wanted = [fold(heading) for heading in headings], [fold(n) for n in table.columns]
    if not set(wanted) <= set(folded):
        return None
    places = []
    for name, key in zip(table.columns, wanted, strict=True):
        exact = [place for place, heading in enumerate(headings) if heading.strip() == name]
        if folded.count(key) > 1 and len(exact) != 1:
            raise LedgerError(f"table {table.name}, {where}: the heading {name!r} is repeated")
        places.append(exact[0] if exact else folded.index(key))
    return places


def no_header(table: Table, candidates: Sequence[tuple[str, Sequence[str]]]) -> LedgerError:
    """Name the columns that the likeliest header lacks. Each candidate comes with its place."""

    def lacking(headings: Sequence[str]) -> list[str]:
        folded = set(map(fold, headings))
        return [name for name in table.columns if fold(name) not in folded]

    if not candidates:
        return LedgerError(f"table {table.name} is empty")
    where, headings = min(candidates, key=lambda c: (len(lacking(c[1])), len(c[1]) < 2))
    absent, present = (
        lacking(headings),
        [heading.strip() for heading in headings if heading.strip()],
    )
    message = f"table {table.name} has no column {listing(absent)}: {where} has {listing(present)}"
    if len(absent) == len(table.columns):
        message += '. If the file has no header, name all its columns in order: header = ["a", "b"]'
    return LedgerError(message)
