"""The former place of ledger.formats.chemistry.tables."""

from ledger.formats.chemistry.tables import (
    ENTRIES,
    SEARCHES,
    entry_row,
    geometry_text,
    numbers,
    rows,
)

__all__ = ["ENTRIES", "SEARCHES", "entry_row", "geometry_text", "numbers", "rows"]
