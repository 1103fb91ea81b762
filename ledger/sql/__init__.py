"""Helpers for DuckDB, which always runs in memory. Untrusted SQL goes through `confined`."""

import glob
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ledger.kinds import Columns
from ledger.output.text import sql_name, sql_string


def connect(**settings: Any) -> Any:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={"temp_directory": "", **offline, **settings})


def scan_lines(path: Path, columns: Columns) -> str:
    """Give a query for the rows of a JSON Lines file that we wrote."""
    types = ", ".join(f"{sql_string(name)}: {sql_string(kind)}" for name, kind in columns.items())
    return (
        f"select * from read_json({literal(path)}, format = 'newline_delimited', "
        f"columns = {{{types}}}, hive_partitioning = false)"
    )


def scan_parquet(paths: Sequence[Path], columns: Iterable[str] = ()) -> str:
    chosen = ", ".join(map(sql_name, columns)) or "*"
    listed = ", ".join(map(literal, paths))
    return f"select {chosen} from read_parquet([{listed}], hive_partitioning = false)"


def write_parquet(connection: Any, query: str, path: Path) -> None:
    options = "format parquet, compression zstd, row_group_size 32768, use_tmp_file false"
    connection.sql(f"copy ({query}) to {sql_string(str(path))} ({options})")


def mentioned(sql: str, tables: Iterable[str]) -> list[str]:
    """List the tables whose names occur in a query. No other table need be loaded to answer it."""
    words = set(re.findall(r"\w+", sql.lower()))
    return [name for name in tables if name.lower() in words]


def literal(path: Path) -> str:
    """Name one file for DuckDB, which would otherwise read its name as a pattern."""
    return sql_string(glob.escape(str(path)))
