"""Creates a table in DuckDB from a user's file, or says what in the file stands in the way."""

from pathlib import Path
from typing import Any

import duckdb

from ledger import sql
from ledger.errors import LedgerError
from ledger.output.text import sql_name, sql_string
from ledger.sql.readers import cells, delimited, nested, text_rows, totals, workbooks
from ledger.sql.readers.text_rows import MAX_ROW_BYTES, TextRows
from ledger.sql.tabular import Table

_READERS = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "json": nested.read,
    "jsonl": nested.read,
    "xlsx": workbooks.read,
}


def load(connection: Any, table: Table, path: Path, scratch: Path) -> None:
    create = f"create table {sql_name(table.name)} as "
    if table.format == "parquet":
        connection.execute(create + _parquet_query(connection, table, path))
        return
    copy = scratch / "rows.csv"
    try:
        rows = _READERS[table.format](table, path, copy)
        try:
            connection.execute(create + cells.query(table, rows))
        except duckdb.Error as error:
            raise cells.explain(table, rows, str(error)) or _malformed(table, rows, error) from None
        if rows.laid_out:
            totals.settle_last_row(connection, table)
    finally:
        copy.unlink(missing_ok=True)


def _malformed(table: Table, rows: TextRows, error: duckdb.Error) -> Exception:
    if "Maximum line size" in str(error):
        return LedgerError(
            f"table {table.name} has a row of more than {MAX_ROW_BYTES:,} bytes, which is the "
            "limit, or a quotation mark that is never closed"
        )
    if "CSV Error" not in str(error):
        return error
    place, width = delimited.first_malformed_line(rows, len(rows.headings) + cells.SPARE_CELLS)
    if width:
        return cells.wrong_width(table, rows, place, width)
    return LedgerError(
        f"table {table.name}, {place}: a quotation mark opens a cell and does not close it; "
        "if it is an ordinary character, state quotes = false"
    )


def _parquet_query(connection: Any, table: Table, path: Path) -> str:
    source = f"({sql.scan_parquet([path])})"
    stored = connection.sql(f"from {source}")
    places = text_rows.find_columns(table, stored.columns, "the file")
    if places is None:
        raise LedgerError(
            str(text_rows.no_header(table, [("it", stored.columns)])).split(". If")[0]
        )
    columns = [
        f"{_cast(table, name, sql_name(stored.columns[place]), str(stored.types[place]))} "
        f"as {sql_name(name)}"
        for name, place in zip(table.columns, places, strict=True)
    ]
    return f"select {', '.join(columns)} from {source}"


def _cast(table: Table, name: str, column: str, stored_type: str) -> str:
    kind = table.columns[name]
    if table.missing:
        marks = ", ".join(sql_string(mark.lower()) for mark in table.missing)
        gap = f"lower({column}::VARCHAR) in ({marks})"
        # A mark such as -99.9 is another number in single precision.
        precision = "FLOAT" if stored_type == "FLOAT" else "DOUBLE"
        if kind in ("DOUBLE", "BIGINT") and (numbers := cells.missing_numbers(table, precision)):
            gap += f" or try_cast({column} as {precision}) in ({', '.join(numbers)})"
        column = f"if({gap}, null, {column})"
    if kind != "BIGINT":
        return f"{column}::{kind}"
    fault = f"error({sql_string(f'column {name} holds a fraction: state it as DOUBLE')})"
    return f"if({column}::DOUBLE % 1 <> 0, {fault}, {column}::BIGINT)"
