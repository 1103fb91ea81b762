"""A user's file as a table: which object it is, and how its author says that it is to be read."""

import unicodedata
from dataclasses import dataclass

from ledger.kinds import Columns

TYPES = ("VARCHAR", "DOUBLE", "BIGINT", "BOOLEAN", "DATE", "JSON")
ISO_DATES = "%Y-%m-%d"
READER = 2
"""The version of the rules by which files are read today. Each frozen table records its own."""


@dataclass(frozen=True)
class Table:
    name: str
    sha256: str
    format: str
    columns: Columns
    decimal: str = "."
    missing: tuple[str, ...] = ()
    """A cell with one of these texts or values has no value, just as an empty cell has none."""
    totals: str | None = None
    """This is "data" to keep a row that is labelled as a total, or "skip" to leave it out."""
    reader: int = 1
    """The version of the rules by which the file was read when its numbers were frozen."""
    decimal_commas: tuple[str, ...] = ()
    """These columns have decimal commas, whatever `decimal` says of the others."""
    thousands: str = ""
    dates: str = ISO_DATES
    header: tuple[str, ...] = ()
    """The names of all the columns of a file that has no header line."""
    quotes: bool | None = None
    """Whether a quotation mark encloses a cell. It needs stating only where the file is unclear."""
    sheet: str = ""
    path: str = ""
    """Where the rows are in a JSON document."""

    def decimal_of(self, column: str) -> str:
        return "," if column in self.decimal_commas else self.decimal


def fold(heading: str) -> str:
    """Give the form in which two spellings of a heading or key are compared."""
    return " ".join(unicodedata.normalize("NFC", heading.lstrip("\ufeff")).casefold().split())
