"""The confined process: loads the tables, locks DuckDB, then answers one JSON line a query."""

import contextlib
import faulthandler
import json
import math
import sys
from decimal import Decimal
from typing import Any

import duckdb

from ledger import sql
from ledger.errors import LedgerError
from ledger.output.text import sql_name
from ledger.sql import syntax

_FAULTS = (duckdb.Error, LedgerError, MemoryError, RecursionError, ValueError, ArithmeticError)


def main() -> None:
    job = json.load(sys.stdin.buffer)
    _cap_memory(2 * job["memory"])
    connection = sql.connect(
        threads=1, memory_limit=f"{job['memory']}B", python_enable_replacements=False
    )
    connection.sql("set TimeZone = 'UTC'; set Calendar = 'gregorian'")
    unreadable = {}
    for name, rows in job["tables"].items():
        faulthandler.dump_traceback_later(job["seconds"], exit=True)
        try:
            connection.sql(f"create table {sql_name(name)} as {rows}")
        except _FAULTS as error:
            unreadable[name] = f"table {name} cannot be read: {_first_line(error)}"
    volatile = syntax.volatile_functions(connection) if job["repeatable"] else None
    connection.sql("set enable_external_access = false; set lock_configuration = true")
    for query in job["queries"]:
        # This watchdog is a C thread, so it ends even a function that ignores interrupts.
        faulthandler.dump_traceback_later(job["seconds"], exit=True)
        try:
            for name in sql.mentioned(query, unreadable):
                raise LedgerError(unreadable[name])
            reply = json.dumps(_answer(connection, query, job, volatile))
        except _FAULTS as error:
            reply = json.dumps({"error": _first_line(error)})
        print(reply, flush=True)


def _answer(
    connection: Any, query: str, job: dict[str, Any], volatile: set[str] | None
) -> dict[str, Any]:
    tree = syntax.parse(connection, query)
    if volatile is not None:
        syntax.require_repeatable(tree, volatile, job["tables"])
    relation = connection.sql(query)
    limit = job["cells"] // len(relation.columns)
    rows = [_plain(row) for row in relation.limit(limit + 1).fetchall()]
    if len(rows) > limit:
        raise LedgerError(f"the answer has more than {job['cells']:,} cells")
    if volatile is None:
        return {"columns": relation.columns, "rows": rows, "reads_evidence": True}
    if not syntax.is_ordered(tree):
        rows.sort(key=lambda row: [(type(cell).__name__, _sort_key(cell)) for cell in row])
    evidence = syntax.reads_table(tree, {}) and not syntax.is_constant(tree)
    return {"columns": relation.columns, "rows": rows, "reads_evidence": evidence}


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


def _cap_memory(size: int) -> None:
    """DuckDB's own limit does not count everything that a function can allocate."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # A lower cap is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:400] or type(error).__name__


if __name__ == "__main__":
    main()
