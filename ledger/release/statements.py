"""The `[[number]]` and `[[table]]` sections of a suite file, as numbers and tables."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path, PurePath
from typing import Any

from ledger.disk import documents, schemas
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Number
from ledger.output.style import Column, Style
from ledger.sql import tabular
from ledger.sql.tabular import Table

Stated = Mapping[str, Any]
"""One section of a suite file, which the schema `statements` describes."""

_SYNONYMS = {"TEXT": "VARCHAR", "STRING": "VARCHAR", "FLOAT": "DOUBLE", "BOOL": "BOOLEAN"}
_SYNONYMS |= {"INT": "BIGINT", "INTEGER": "BIGINT", "REAL": "DOUBLE"}
_FORMATS = {name: name for name in ("csv", "tsv", "json", "jsonl", "xlsx", "parquet")}
_FORMATS |= {"ndjson": "jsonl", "xlsm": "xlsx", "tab": "tsv", "txt": "csv", "dat": "csv"}
_ONLY_FOR = {
    "sheet": ("xlsx",),
    "path": ("json",),
    "quotes": ("csv", "tsv"),
    "header": ("csv", "tsv", "xlsx", "json"),
}
_STYLE_KEYS = {field.name for field in fields(Style)} - {"digits", "columns"}
_ONE_VALUE = "number"
"""A table that stands for a number's `file` and `path` has the number's name under this key."""


def read(numbers: Any, tables: Any, what: str) -> tuple[list[Number], list[Stated]]:
    """Check a suite's numbers and tables. A number that is a path into JSON adds a table."""
    schemas.validate({"number": numbers, "table": tables}, "statements", what)
    _refuse_repeats((number["name"] for number in numbers), f"{what} has two of [[number]]")
    found, implied = [], list[Stated]()
    taken = {table["name"].lower() for table in tables}
    for stated in numbers:
        where = f'{what}, number "{stated["name"]}"'
        if "sql" in stated and ("file" in stated or "path" in stated):
            raise LedgerError(f"{where}: state either sql, or file and path, and not both")
        if "sql" not in stated:
            if "file" not in stated or not ("path" in stated or stated.get("table")):
                raise LedgerError(f"{where}: state sql, or else a JSON file and a path into it")
            implied.append(_implied_table(stated, taken))
            name = implied[-1]["name"]
            query = f"SELECT * FROM {name} ORDER BY rowid" if stated.get("table") else ""
            stated = {**stated, "sql": query or f"SELECT value FROM {name}"}
        found.append(_number(stated, where))
    _refuse_repeats((table["name"] for table in tables), f"{what} has two of [[table]]")
    single = {number.name for number in found if not number.table}
    for number in found:
        if (other := number.style.uncertainty) and (other not in single or other == number.name):
            raise LedgerError(
                f'{what}, number "{number.name}": uncertainty must name another [[number]] '
                f"with one value, and {other!r} does not"
            )
    return found, [*tables, *implied]


def table(stated: Stated, digest: str, path_of: Callable[[str], Path], what: str) -> Table:
    """Make the table that a suite states, whose file has this digest."""
    form = stated.get("format") or _FORMATS.get(PurePath(stated["file"]).suffix.lower()[1:])
    if not form:
        raise UsageError(f"{what}: state its format, as csv, tsv, json, jsonl, xlsx or parquet")
    for key, formats in _ONLY_FOR.items():
        if key in stated and form not in formats:
            raise UsageError(
                f"{what}: {key} is for {' or '.join(formats)}, and this file is {form}"
            )
    columns = {n: _SYNONYMS.get(t.upper(), t.upper()) for n, t in stated.get("columns", {}).items()}
    _refuse_repeats(map(tabular.fold, columns), f"{what} has two columns")
    for name, kind in columns.items():
        if kind not in tabular.TYPES or not name.strip():
            raise UsageError(
                f"{what}: the type of {name!r} must be one of {', '.join(tabular.TYPES)}"
            )
    options = {
        key: stated[key]
        for key in ("totals", "thousands", "dates", "quotes", "sheet", "path")
        if key in stated
    }
    found = Table(
        stated["name"],
        digest,
        form,
        columns,
        missing=tuple(map(str, stated.get("missing", ()))),
        header=tuple(stated.get("header", ())),
        reader=tabular.READER,
        **options,
    )
    if not columns:
        found = replace(found, columns=_columns_in_file(found, stated, path_of(digest), what))
    return _with_decimals(found, stated.get("decimal", "."), what)


def _with_decimals(found: Table, decimal: str | Mapping[str, str], what: str) -> Table:
    if isinstance(decimal, str):
        if decimal == found.thousands:
            raise UsageError(f'{what}: thousands and decimal cannot both be "{decimal}"')
        return replace(found, decimal=decimal)
    if unknown := [name for name in decimal if name not in found.columns]:
        raise UsageError(f"{what}: decimal names {unknown[0]!r}, which is not among its columns")
    return replace(found, decimal_commas=tuple(n for n, mark in decimal.items() if mark == ","))


def _columns_in_file(found: Table, stated: Stated, path: Path, what: str) -> Mapping[str, str]:
    """Take the types from a JSON file, which has them. In any other file they would be guesses."""
    from ledger.sql.readers import nested

    if found.format not in ("json", "jsonl"):
        raise UsageError(f'{what}: state its columns, such as columns = {{ mass = "DOUBLE" }}')
    if _ONE_VALUE not in stated:
        return nested.columns_of(found, path)
    lead = f"cannot freeze {stated[_ONE_VALUE]} from {stated['file']}"
    try:
        value = nested.value_at(found, path)
    except LedgerError as error:
        raise LedgerError(str(error).replace(f"table {found.name}", lead, 1)) from error
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict | list):
        [value] = value  # R's jsonlite writes each single value as a list of one.
    if isinstance(value, dict | list):
        raise LedgerError(
            f"{lead}: {found.path} {nested.contents(value)}; "
            "lengthen the path to reach one value, or set table = true"
        )
    if value is None or value != value or value in (float("inf"), float("-inf")):
        raise LedgerError(f"{lead}: {found.path} is {'null' if value is None else value}")
    return nested.columns_of(found, path)


def _implied_table(number: Stated, taken: set[str]) -> Stated:
    name = "json_" + re.sub(r"\W", "_", number["name"])[:48]
    free = next(
        n for n in (name, *(f"{name}_{i}" for i in range(len(taken) + 1))) if n.lower() not in taken
    )
    taken.add(free.lower())
    implied = {
        "name": free,
        "file": number["file"],
        "format": "json",
        "path": number.get("path", ""),
    }
    return implied if number.get("table") else implied | {_ONE_VALUE: number["name"]}


def _number(stated: Stated, where: str) -> Number:
    is_table = stated.get("table", False)
    if "columns" in stated and not is_table:
        raise LedgerError(f"{where}: columns are for a frozen table, so set table = true")
    if "uncertainty" in stated and is_table:
        raise LedgerError(f"{where}: in a table, state uncertainty for a column, under columns")
    columns = tuple(
        _column(name, keys, f'{where}, column "{name}"')
        for name, keys in stated.get("columns", {}).items()
    )
    plain = {field.name: stated[field.name] for field in fields(Number) if field.name in stated}
    return Number(**plain, style=replace(_style(stated, where), digits=None, columns=columns))


def _column(name: str, stated: Stated, where: str) -> Column:
    has_style = not stated.keys().isdisjoint({"digits", *_STYLE_KEYS})
    style = _style(stated, where) if has_style else None
    return Column(name, stated.get("heading"), stated.get("unit", ""), stated.get("align"), style)


def _style(stated: Stated, where: str) -> Style:
    if "digits" in stated and "significant" in stated:
        raise LedgerError(f"{where}: state either digits or significant, and not both")
    if stated.get("concise") and "uncertainty" not in stated:
        raise LedgerError(f"{where}: concise is a way to print an uncertainty, and it has none")
    if stated.get("with_unit") and not stated.get("unit"):
        raise LedgerError(f"{where}: with_unit needs a unit")
    keys = {key: stated[key] for key in ("digits", *_STYLE_KEYS) if key in stated}
    return documents.typed(keys, Style, where)


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    counts = Counter(name.lower() for name in names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise LedgerError(f"{what} named {repeated[0]}")
