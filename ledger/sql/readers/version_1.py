"""The rules by which version 0.1.0 read a table, kept so that what it froze can be explained.

They misread some files, and nothing new is frozen with them. They run only if today's rules do not
give the value that they gave. Changing anything here would defeat their purpose.
"""

import csv
import datetime
import itertools
import json
import math
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ledger import sql
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.output.text import sql_name, sql_string
from ledger.sql.tabular import Table

HEADER_LINES = 20
"""The header is the first of this many lines that names every stated column."""

_DELIMITERS = {"csv": ",;\t|", "tsv": "\t"}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(\.0*)?")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.I)
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


def scan(table: Table, path: Path, scratch: Path) -> str:
    """Give a query for the table's rows, after converting its file into the folder `scratch`."""
    converted = scratch / f"object-{table.name}"
    if table.format == "parquet":
        shutil.copyfile(path, converted)
        columns = ", ".join(itertools.starmap(_cast, table.columns.items()))
        return f"select {columns} from ({sql.scan_parquet([converted])})"
    try:
        with path.open(encoding="utf-8-sig", newline="") as file, converted.open("w") as lines:
            read = _json_rows if table.format == "jsonl" else _delimited_rows
            for line, cells in read(table, file):
                pairs = zip(table.columns, cells, strict=True)
                row = {name: _convert(table, name, cell, line) for name, cell in pairs}
                lines.write(json.dumps(row) + "\n")
    except UnicodeDecodeError as error:
        raise LedgerError(f"table {table.name} is not UTF-8 text; save it as UTF-8") from error
    except csv.Error as error:
        raise LedgerError(f"table {table.name} is not valid CSV: {error}") from error
    return sql.scan_lines(converted, table.columns)


def _cast(name: str, kind: str) -> str:
    column = sql_name(name)
    if kind != "BIGINT":
        return f"{column}::{kind} as {column}"
    fault = f"error({sql_string(f'column {name} holds a fraction: state it as DOUBLE')})"
    return f"if({column}::DOUBLE % 1 <> 0, {fault}, {column}::BIGINT) as {column}"


def _delimited_rows(table: Table, file: TextIO) -> Iterator[tuple[int, list[str]]]:
    skipped, delimiter, header = _find_header(table, file)
    places = [header.index(name.casefold()) for name in table.columns]
    width = max(place for place, name in enumerate(header) if name) + 1
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        line = skipped + reader.line_num
        if not any(cell.strip() for cell in cells):
            continue
        if _TOTAL.fullmatch(cells[0].strip()) and table.totals != "data":
            if table.totals == "skip":
                continue
            raise LedgerError(
                f"table {table.name}, line {line} looks like a row of totals: "
                'state totals = "skip" or totals = "data"'
            )
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise LedgerError(
                f"table {table.name}, line {line}: {len(cells)} cells under {width} headings"
            )
        yield line, [cells[place].strip() for place in places]


def _find_header(table: Table, file: TextIO) -> tuple[int, str, list[str]]:
    wanted = [name.casefold() for name in table.columns]
    for number, line in enumerate(itertools.islice(file, HEADER_LINES), 1):
        for delimiter in _DELIMITERS[table.format]:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().casefold() for cell in cells]
            if all(name in header for name in wanted):
                if any(header.count(name) > 1 for name in wanted):
                    raise LedgerError(f"table {table.name}, line {number}: a heading is repeated")
                return number, delimiter, header
    raise LedgerError(
        f"table {table.name} has no header line with the columns {', '.join(table.columns)}"
    )


def _json_rows(table: Table, file: TextIO) -> Iterator[tuple[int, list[Any]]]:
    unseen = set(table.columns)
    for number, line in enumerate(file, 1):
        if line.strip():
            what = f"table {table.name}, line {number}"
            row = documents.parse(line.encode(), what)
            if not isinstance(row, dict):
                raise LedgerError(f"{what} is not a JSON object")
            unseen -= row.keys()
            yield number, [row.get(name) for name in table.columns]
    if unseen:
        raise LedgerError(f"table {table.name} has no line with the key {min(unseen)!r}")


def _convert(table: Table, column: str, cell: Any, line: int) -> Any:
    kind = table.columns[column]
    if cell is None or cell == "" or cell in table.missing:
        return None
    try:
        if kind == "JSON":
            return cell if table.format == "jsonl" else documents.parse(cell.encode(), "it")
        if isinstance(cell, str):
            return _parse(cell, kind, table.decimal)
        return _parse(json.dumps(cell), kind, ".")
    except (ValueError, KeyError, LedgerError):
        advice = {
            "DATE": "write it as 2026-01-31",
            "DOUBLE": 'state decimal = "," for decimal commas, or missing = ["NA"] for gaps',
        }.get(kind, "state another type, or list it under missing")
        raise LedgerError(
            f"table {table.name}, line {line}: {str(cell)[:40]!r} in column {column} "
            f"is not a {kind}; {advice}"
        ) from None


def _parse(text: str, kind: str, decimal: str) -> Any:
    if kind == "VARCHAR":
        return text
    text = text.strip().lower()
    if kind == "BOOLEAN":
        return _TRUTH[text]
    if kind == "DATE":
        return datetime.date.fromisoformat(text).isoformat()
    if decimal == "," and "." in text:
        raise ValueError
    text = text.replace(decimal, ".").replace("−", "-").replace("d", "e")
    if kind == "BIGINT":
        # 1.000 may be a thousand, so only the one trailing zero that data frames write is taken.
        if (whole := _WHOLE.fullmatch(text)) and len(whole[2] or "") <= 2:
            return int(whole[1])
    elif _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    raise ValueError
