"""Runs a stranger's SQL in a child process, which a limit or a crash can end without harm."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ledger.errors import LedgerError, UnavailableError
from ledger.runtime import confinement
from ledger.sql.tabular import Table

SECONDS = 30
LOADING_SECONDS = 300
MEMORY = 2**30
MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class TableFile:
    """A user's table, and where its object is."""

    table: Table
    path: str


@dataclass(frozen=True)
class Job:
    queries: Sequence[str]
    tables: Mapping[str, str]
    repeatable: bool
    memory_bytes: int
    max_cells: int
    files: Sequence[TableFile]
    scratch: str


@dataclass(frozen=True)
class Answer:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    reads_evidence: bool
    tables: Sequence[str] = ()
    """The real tables that a repeatable query names, in lower case."""


def run(
    queries: Sequence[str],
    tables: Mapping[str, str],
    *,
    repeatable: bool,
    files: Sequence[TableFile] = (),
) -> list[Answer | LedgerError]:
    """Answer each query, or say why not. `tables` gives our own query for each table's rows."""
    if not queries:
        return []
    # The process gets more memory than DuckDB, whose own limit does not count all that it takes.
    limits = confinement.Limits(SECONDS, 2 * MEMORY)
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        job = Job(list(queries), dict(tables), repeatable, MEMORY, MAX_CELLS, files, scratch)
        answers, ending = confinement.run("ledger.sql.worker", job, Answer, limits)
    if len(answers) < len(queries):
        late = ending == "late"
        cause = f"ran past the limit of {SECONDS} s" if late else "crashed, perhaps out of memory"
        answers.append(LedgerError(f"the query {cause}"))
        answers += [UnavailableError(f"an earlier query {cause}")] * (len(queries) - len(answers))
    return answers
