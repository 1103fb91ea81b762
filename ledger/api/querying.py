"""`ledger sql` runs one query over the tables of a ledger or release, and those of its suite."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger import sql
from ledger.api.sources import Source, open_source
from ledger.disk import encoding
from ledger.errors import LedgerError, UnavailableError, UsageError
from ledger.output import frames
from ledger.output.text import listing, sql_name
from ledger.release.location import PathLike
from ledger.results import Listing
from ledger.sql import confined
from ledger.sql.tabular import Table


@dataclass(frozen=True)
class Answer(Listing):
    """The rows of a query. It knows its columns even if it has no row."""

    columns: Sequence[str] = ()

    def to_arrow(self) -> Any:
        return frames.to_arrow(self.items, self.columns)

    def to_pandas(self) -> Any:
        return frames.to_pandas(self.items, self.columns)


def query(
    statement: str,
    *,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
    suite: PathLike | None = None,
) -> Listing:
    """Run one SELECT over the tables. It can read and write no file.

    It sees the tables of the last freeze. In a ledger, those of `suite` come before them; by
    default, that is the suite file in the working folder which has a table that the query names.
    """
    encoding.require_utf8(statement, "the query")
    if suite and release_dir:
        raise UsageError("a release has its own tables, so --suite goes only with a ledger")
    with open_source(release_dir, ledger) as source:
        frozen = source.frozen()
        own = {table.name.lower(): table for table in (frozen[1].tables if frozen else ())}
        if suite or not (release_dir or source.snapshot):
            own |= {t.name.lower(): t for t in _suite_tables(statement, suite, ledger)}
        built_in = [name for name in source.tables.layout if name not in own]
        every = [*own, *built_in]
        named = sql.mentioned(statement, every)
        scans = source.tables.visible([name for name in built_in if name in (named or every)])
        # A query that names no table, such as "show tables", needs only the columns of each.
        scans |= {name: _empty(table) for name, table in own.items() if not named}
        files = _files([own[name] for name in named if name in own], source)
        [answer] = confined.run([statement], scans, repeatable=False, files=files)
    if isinstance(answer, LedgerError):
        if isinstance(answer, UnavailableError) or str(answer).startswith("table "):
            raise answer  # The fault is in a file, and not in the query.
        raise UsageError(f"{answer} (the tables are {listing(every, 40)})")
    columns = [
        name if name not in answer.columns[:place] else f"{name}_{place + 1}"
        for place, name in enumerate(answer.columns)
    ]
    return Answer("rows", [dict(zip(columns, row, strict=True)) for row in answer.rows], columns)


def _suite_tables(statement: str, path: PathLike | None, ledger: PathLike | None) -> list[Table]:
    """Give the tables of a suite as its files now are, so that a query can be tried unfrozen."""
    candidates = [Path(path)] if path else sorted(Path().glob("*.toml"))
    if not candidates:
        return []
    from ledger.api.release import selection
    from ledger.api.workspace import Workspace
    from ledger.release import suites

    found = []
    for candidate in candidates:
        with contextlib.suppress(*(() if path else (LedgerError,))):  # Not every TOML is a suite.
            suite = suites.load(candidate)
            named = sql.mentioned(statement, [table["name"] for table in suite.tables])
            wanted = [t for t in suite.tables if t["name"] in named or (path and not named)]
            found += [replace(suite, tables=wanted)] if wanted else []
    if len(found) > 1:
        paths = listing([str(suite.path) for suite in found])
        raise UsageError(f"several suites have that table ({paths}): choose one with --suite")
    return selection.tables(found[0], Workspace(ledger)) if found else []


def _files(tables: Sequence[Table], source: Source) -> list[confined.TableFile]:
    return [confined.TableFile(table, str(source.objects.path(table.sha256))) for table in tables]


def _empty(table: Table) -> str:
    columns = ", ".join(f"null::{kind} as {sql_name(n)}" for n, kind in table.columns.items())
    return f"select {columns} limit 0"
