"""Finds a last row of totals that has no label. An ordinary table costs one look at that row."""

import math
from typing import Any

from ledger.errors import LedgerError
from ledger.output.text import sql_name
from ledger.sql.tabular import Table


def settle_last_row(connection: Any, table: Table) -> None:
    """Refuse such a row of a loaded table, or drop or keep it, as the table's `totals` says."""
    name = sql_name(table.name)
    above = connection.execute(f"select count(*) - 1 from {name}").fetchall()[0][0]
    if table.totals == "data" or above < 2 or not _ends_in_sums(connection, table, above):
        return
    if table.totals != "skip":
        raise LedgerError(
            f"table {table.name}: its last row has no label, and holds the sums of the rows above: "
            'state totals = "skip" or totals = "data"'
        )
    connection.execute(f"create or replace table {name} as from {name} limit {above}")


def _ends_in_sums(connection: Any, table: Table, above: int) -> bool:
    """Tell whether the last row alone lacks a label, and holds nothing but its columns' sums."""
    name = sql_name(table.name)
    cells = connection.execute(f"from {name} limit 1 offset {above}").fetchall()[0]
    last = dict(zip(table.columns, cells, strict=True))
    filled = {column: cell for column, cell in last.items() if cell is not None}
    labels = [column for column, kind in table.columns.items() if kind in ("VARCHAR", "DATE")]
    are_numbers = all(table.columns[column] in ("DOUBLE", "BIGINT") for column in filled)
    if not (labels and are_numbers and any(filled.values())):
        return False
    counts = ", ".join(f"count({sql_name(column)})" for column in labels)
    sums = ", ".join(f"coalesce(sum({sql_name(column)}), 0)" for column in filled)
    query = f"select greatest({counts}), {sums} from (from {name} limit {above})"
    labelled, *totals = connection.execute(query).fetchall()[0]
    return labelled == above and all(map(math.isclose, totals, filled.values()))
