"""Runs a stranger's SQL in a process of its own, which a limit or a crash can end."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ledger.errors import LedgerError, UnavailableError

SECONDS = 30
MEMORY = 2**30
MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class Answer:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    reads_evidence: bool


def run(
    queries: Sequence[str], tables: Mapping[str, str], *, repeatable: bool
) -> list[Answer | LedgerError]:
    """Answer each query, or say why not. `tables` gives our own query for each table's rows."""
    if not queries:
        return []
    job = {
        "queries": queries,
        "tables": dict(tables),
        "repeatable": repeatable,
        "seconds": SECONDS,
        "memory": MEMORY,
        "cells": MAX_CELLS,
    }
    worker = subprocess.run(
        # -P: a module in the working folder, which may be a stranger's release, must not load.
        [sys.executable, "-P", "-m", "ledger.sql.worker"],
        input=json.dumps(job).encode(),
        capture_output=True,
        check=False,
    )
    replies = [json.loads(line) for line in worker.stdout.split(b"\n")[:-1]]
    answers = [LedgerError(r["error"]) if "error" in r else Answer(**r) for r in replies]
    if len(answers) < len(queries):
        late = worker.stderr.startswith(b"Timeout")
        cause = f"ran past the limit of {SECONDS} s" if late else "crashed, perhaps out of memory"
        answers.append(LedgerError(f"the query {cause}"))
        answers += [UnavailableError(f"an earlier query {cause}")] * (len(queries) - len(answers))
    return answers
