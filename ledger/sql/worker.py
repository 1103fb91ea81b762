"""The child process for a stranger's SQL. It loads the tables, locks DuckDB and answers."""

import csv
import json
import math
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from ledger import sql
from ledger.errors import LedgerError
from ledger.output.text import sql_name
from ledger.runtime import confinement
from ledger.sql import syntax
from ledger.sql.confined import LOADING_SECONDS, Answer, Job
from ledger.sql.readers import loading

_FAULTS = (
    csv.Error,
    duckdb.Error,
    LedgerError,
    MemoryError,
    RecursionError,
    ValueError,
    ArithmeticError,
)


def answer_all(job: Job) -> Iterator[Answer | LedgerError | None]:
    connection = sql.connect(
        threads=1, memory_limit=f"{job.memory_bytes}B", python_enable_replacements=False
    )
    connection.sql("set TimeZone = 'UTC'; set Calendar = 'gregorian'")
    volatile = syntax.volatile_functions(connection) if job.repeatable else set()
    unreadable: dict[str, LedgerError] = {}
    for name, rows in job.tables.items():
        try:
            connection.sql(f"create table {sql_name(name)} as {rows}")
        except _FAULTS as error:
            unreadable[name] = _unreadable(name, error)
        yield None  # Each table has the whole time limit to itself.
    for file in job.files:
        confinement.allow(LOADING_SECONDS)
        try:
            loading.load(connection, file.table, Path(file.path), Path(job.scratch))
        except _FAULTS as error:
            unreadable[file.table.name] = _unreadable(file.table.name, error)
        yield None
    connection.sql("set enable_external_access = false; set lock_configuration = true")
    known = [*job.tables, *(file.table.name for file in job.files)]
    for query in job.queries:
        if lacking := sql.mentioned(query, unreadable):
            yield unreadable[lacking[0]]
            continue
        try:
            yield _answer(connection, query, job, volatile, known)
        except _FAULTS as error:
            yield LedgerError(_first_line(error))


def _unreadable(name: str, error: BaseException) -> LedgerError:
    if isinstance(error, LedgerError):
        return error
    return LedgerError(f"table {name} cannot be read: {_first_line(error)}")


def _answer(connection: Any, query: str, job: Job, volatile: set[str], known: list[str]) -> Answer:
    tree = syntax.parse(connection, query)
    if job.repeatable:
        syntax.require_repeatable(tree, volatile, known)
    relation = connection.sql(query)
    limit = job.max_cells // len(relation.columns)
    fetched = relation.limit(limit + 1).fetchall()
    if len(fetched) > limit:
        raise LedgerError(f"the answer has more than {job.max_cells:,} cells")
    rows = [_plain(row) for row in fetched]
    del fetched
    if not job.repeatable:
        return Answer(relation.columns, rows, reads_evidence=True)
    if not syntax.is_ordered(tree):
        rows.sort(key=lambda row: [(type(cell).__name__, _sort_key(cell)) for cell in row])
    reads_evidence = syntax.reads_table(tree, {}) and not syntax.is_constant(tree)
    return Answer(relation.columns, rows, reads_evidence, syntax.tables_named(tree, known))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise LedgerError(f"the answer holds {value}, which is not a finite number")
    return value if value is None or isinstance(value, int | float | str) else str(value)


def _sort_key(cell: Any) -> Any:
    return cell if isinstance(cell, int | float | str) else json.dumps(cell)


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:400] or type(error).__name__


if __name__ == "__main__":
    confinement.serve(Job, answer_all)
