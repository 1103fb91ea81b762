"""Turns JSON and JSON Lines into rows of text, and follows paths into JSON documents."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.kinds import Columns
from ledger.output.text import listing
from ledger.sql.readers import text_rows
from ledger.sql.readers.text_rows import TextRows
from ledger.sql.tabular import Table, fold

MAX_BYTES = 256 * 2**20
KEY, VALUE = "key", "value"
"""These name the columns of a member's name, and of a value that is not an object."""

_STEP = re.compile(r"""\[\s*(?:(-?[0-9]+)|"([^"]*)"|'([^']*)')\s*\]|\.?(?:"([^"]*)"|([^.\[]+))""")
_ABSENT = object()
_REPEATED = object()
_Records = Iterable[tuple[str, dict[str, Any]]]


def read(table: Table, path: Path, copy: Path) -> TextRows:
    unseen, keys, places = set(table.columns), dict[str, None](), []

    def texts() -> Iterator[list[str]]:
        for where, record in records(table, path):
            what = f"table {table.name}, {where}"
            values = {name: _member(record, name, what) for name in table.columns}
            if unseen:
                unseen.difference_update(n for n, value in values.items() if value is not _ABSENT)
                keys.update(dict.fromkeys(record))
            places.append(where)
            yield [_text(value, table, name) for name, value in values.items()]

    text_rows.write(copy, texts())
    if unseen and (places or table.format == "jsonl"):
        lacking = listing([name for name in table.columns if name in unseen])
        advice = "; if the rows lie deeper, state their path" if table.format == "json" else ""
        raise LedgerError(
            f"table {table.name} has no key {lacking}: its keys are {listing(list(keys))}{advice}"
        )
    headings = list(table.columns)
    return TextRows(copy, headings, range(len(headings)), lambda r: places[r - 1], laid_out=False)


def columns_of(table: Table, path: Path) -> Columns:
    """Give the keys of the rows, each with the one type that JSON gives to all of its values."""
    found: dict[str, tuple[str, set[type]]] = {}
    for _, record in records(table, path):
        for key, value in record.items():
            _, types = found.setdefault(fold(key), (key, set()))
            if value is not None and value not in table.missing:
                types.add(float if type(value) is int and abs(value) >= 2**63 else type(value))
    if not found or "" in found:
        raise LedgerError(f"table {table.name} has no rows, or an empty key: state its columns")
    return {key: _type_of(types) for key, types in found.values()}


def value_at(table: Table, path: Path) -> Any:
    """Give the part of a JSON file that the table's `path` leads to."""
    what = f"table {table.name}"
    value = _document(documents.read_bytes(path, MAX_BYTES))
    if isinstance(value, LedgerError):
        raise LedgerError(f"{what}{value}")
    steps, done = _steps(table.path, what), list[str]()
    while steps:
        found, taken = _descend(value, steps, what)
        if found is _ABSENT:
            place = ".".join(done) or "the top level"
            raise LedgerError(
                f"{what}: the path {table.path} leads nowhere, since {place} {contents(value)}"
            )
        value, done, steps = found, done + steps[:taken], steps[taken:]
    return value


def records(table: Table, path: Path) -> _Records:
    """Give each row as an object, with its place in the file."""
    if table.format == "jsonl":
        return _lines(table, path)
    value = value_at(table, path)
    if isinstance(value, dict):
        return _members(value, table)
    if isinstance(value, list):
        return ((f"item {i}", _as_record(item, table.header)) for i, item in enumerate(value))
    return [(table.path or "the top level", {VALUE: value})]


def _members(value: dict[str, Any], table: Table) -> _Records:
    """Read an object as one row, as columns of values, or as one row for each member."""
    what = f"table {table.name}"
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = list(map(str, value["columns"]))  # pandas writes this with orient="split".
        return ((f"item {i}", _as_record(row, names)) for i, row in enumerate(value["data"]))
    stated = {n: _member(value, n, what) for n, kind in table.columns.items() if kind != "JSON"}
    parts = {
        n: part for n, part in (stated if table.columns else value).items() if part is not _ABSENT
    }
    if parts and all(isinstance(part, list) for part in parts.values()):
        if len({len(part) for part in parts.values()}) > 1:
            raise LedgerError(f"{what}: the lists {listing(list(parts))} differ in length")
        rows = enumerate(zip(*parts.values(), strict=True))
        return ((f"item {i}", dict(zip(parts, row, strict=True))) for i, row in rows)
    if parts and all(isinstance(part, dict) for part in parts.values()):
        index = dict.fromkeys(key for part in parts.values() for key in part)
        if table.columns or all(key.isdigit() for key in index):  # As pandas writes by default.
            return (
                (f"key {key}", {KEY: key} | {name: part.get(key) for name, part in parts.items()})
                for key in index
            )
    elif parts or any(_member(value, name, what) is not _ABSENT for name in table.columns):
        return [(table.path or "the top level", value)]
    objects = [isinstance(member, dict) for member in value.values()]
    if all(objects) or set(table.columns) <= {KEY, VALUE}:
        return ((f"key {key}", {KEY: key} | _as_record(item, ())) for key, item in value.items())
    return [(table.path or "the top level", value)]


def _as_record(item: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(item, list) and names and len(item) == len(names):
        return dict(zip(names, item, strict=True))
    return item if isinstance(item, dict) else {VALUE: item}


def _lines(table: Table, path: Path) -> _Records:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                what = f"table {table.name}, line {number}"
                try:
                    record = _DECODER.decode(line.lstrip("\ufeff"))
                except (ValueError, RecursionError) as error:
                    record, cause = None, f": {getattr(error, 'msg', error)}"
                else:
                    cause = ""
                if not isinstance(record, dict):
                    raise LedgerError(
                        f"{what} is not a JSON object{cause}; "
                        'for one document, state format = "json"'
                    )
                yield f"line {number}", record
    except UnicodeDecodeError as error:
        raise LedgerError(f"table {table.name} is not UTF-8 text; save it as UTF-8") from error


@functools.lru_cache(maxsize=1)
def _document(data: bytes) -> Any:
    """Parse a file once for all the numbers that are paths into it. NaN is allowed here."""
    try:
        return _DECODER.decode(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return LedgerError(" is not UTF-8 text; save it as UTF-8")
    except (ValueError, RecursionError) as error:
        advice = '; for one object a line, state format = "jsonl"' * ("Extra data" in str(error))
        return LedgerError(f" is not valid JSON: {error}{advice}")


def _steps(path: str, what: str) -> list[str]:
    """Split `fit.terms[0]["p.value"]`, with or without a leading `$`, or a JSON Pointer."""
    if path.startswith("/"):
        return [step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/")]
    rest = re.sub(r"^\$(?=$|[.\[])", "", path.strip())
    steps = list(_STEP.finditer(rest))
    if "".join(step[0] for step in steps) != rest:
        raise LedgerError(f"{what}: {path!r} is not a path, such as fit.terms[0].slope")
    return [step[step.lastindex or 0] for step in steps]


def _descend(value: Any, steps: Sequence[str], what: str) -> tuple[Any, int]:
    """Take the first step, or several if together they spell a key that has dots in it."""
    if isinstance(value, list) and re.fullmatch("-?[0-9]{1,9}", steps[0]):
        return (value[int(steps[0])] if -len(value) <= int(steps[0]) < len(value) else _ABSENT), 1
    if isinstance(value, dict):
        for taken in range(1, len(steps) + 1):
            found = _key(value, ".".join(steps[:taken]), what)
            if found is not _ABSENT and (taken == len(steps) or isinstance(found, dict | list)):
                return found, taken
    return _ABSENT, 0


def _key(record: dict[str, Any], name: str, what: str) -> Any:
    """Give the value under a key, which may be written in another case or Unicode form."""
    if name in record:
        found = [record[name]]
    else:
        found = [value for key, value in record.items() if _fold(key) == _fold(name)]
    if len(found) > 1 or (found and found[0] is _REPEATED):
        raise LedgerError(f"{what}: the key {name!r} is repeated")
    return found[0] if found else _ABSENT


def _member(record: dict[str, Any], column: str, what: str) -> Any:
    """Give a column's value in a row. A column's name is a key, or else a path into the row."""
    value = _key(record, column, what)
    if value is not _ABSENT or not re.fullmatch(r"[^.\[]+(\.[^.\[]+|\[-?[0-9]+\])+", column):
        return value
    value, steps = record, _steps(column, what)
    while steps and value is not _ABSENT:
        value, taken = _descend(value, steps, what)
        steps = steps[taken:]
    return value


def contents(value: Any) -> str:
    if isinstance(value, dict):
        return f"has only the keys {listing(list(value))}"
    return (
        f"is a list of {len(value)}, counted from 0" if isinstance(value, list) else "is one value"
    )


def _text(value: Any, table: Table, column: str) -> str:
    """Write a value as the table's keys say that a cell of text is written."""
    kind = table.columns[column]
    if value is None or value is _ABSENT:
        return ""
    if isinstance(value, str) and (kind != "JSON" or not value or value in table.missing):
        return value
    written = json.dumps(value, default=_refuse_repeat, ensure_ascii=kind != "JSON")
    is_number = isinstance(value, float) and kind in ("DOUBLE", "BIGINT")
    return written.replace(".", table.decimal_of(column)) if is_number else written


def _type_of(types: set[type]) -> str:
    for kind, allowed in (("VARCHAR", {str}), ("BOOLEAN", {bool}), ("BIGINT", {int})):
        if types <= allowed:
            return kind
    # A text among numbers is then refused by name, unless it is listed under `missing`.
    return "DOUBLE" if types <= {int, float, str} else "JSON"


def _mark_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object. A repeated key is an error only if its value is read."""
    members = dict(pairs)
    if len(members) != len(pairs):
        members.clear()
        for key, value in pairs:
            members[key] = _REPEATED if key in members else value
    return members


def _refuse_repeat(value: object) -> None:
    raise LedgerError("a key is repeated inside one of its values")


_fold = functools.lru_cache(maxsize=4096)(fold)
_DECODER = json.JSONDecoder(object_pairs_hook=_mark_repeats)
