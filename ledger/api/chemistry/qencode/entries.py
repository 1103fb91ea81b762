"""QEncode's entry files: recognising them, auditing them, and storing them with their verdicts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger.api.chemistry.qencode import kind
from ledger.checks import Check, from_error
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.kinds import Options
from ledger.output.text import count
from ledger.records import Step
from ledger.results import Result, Row, Section
from ledger.runtime.executor import Executor
from ledger.signing.keys import PublicKey
from verifier.chemistry.qencode import audit, entry

if TYPE_CHECKING:
    from ledger.api.workspace import Workspace

_NAME = re.compile(r"_v[34](_[a-z]+)*__sha256_[0-9a-f]{16}\.json$")
_MARKS = (b'"entry_hash_sha256"', b'"qubit_hamiltonian"')


@dataclass(frozen=True)
class ImportedEntries(Result):
    entries: Sequence[Row]

    def data(self) -> dict[str, Any]:
        return {"entries": [dict(row) for row in self.entries]}

    def rows(self) -> Sequence[Row]:
        return self.entries

    def sections(self) -> Sequence[Section]:
        tally = Counter(row["verdict"] for row in self.entries)
        verdicts = ", ".join(f"{number} {verdict}" for verdict, number in sorted(tally.items()))
        stored = count(len(self.entries), "QEncode entry", "QEncode entries")
        shown = [{key: row[key] for key in ("id", "verdict", "reason")} for row in self.entries]
        return [Section(rows=shown), Section(lines=[f"Stored {stored}: {verdicts}."])]


def entry_files(path: Path) -> list[Path]:
    """The QEncode entries that a path is, or that lie directly in it. Damaged ones count."""
    candidates = sorted(path.glob("*.json")) if path.is_dir() else [path]
    return [file for file in candidates if _is_entry(file)]


def check(
    paths: Sequence[Path], options: Options, trusted: Sequence[PublicKey] | None = None
) -> list[Check]:
    """The files' checks. With `trusted`, each must be signed by one of those keys."""
    checks, entries = [], []
    for path in paths:
        try:
            entries.append(entry.load(documents.read_bytes(path), path.name))
        except LedgerError as error:
            checks.append(from_error(path.name, "schema", error))
    deep = options.full or options.mode is not None or options.cross_check
    audits = audit.check_all(entries, options.executor, full=deep, trusted=trusted)
    checks += [each for found in audits for each in found]
    if options.cross_check:
        from verifier.chemistry.cross_check import check_foreign

        checks += check_foreign(entries, checks)
    return [*checks, *kind.replays(entries, options)]


def import_entries(paths: Sequence[Path], workspace: "Workspace", executor: Executor) -> Result:
    """Stores each file, wrong or not, with what the audit finds. An unreadable one stops all."""
    files = {documents.read_bytes(path): path for path in paths}
    entries = [entry.load(data, str(path)) for data, path in files.items()]
    audits = audit.check_all(entries, executor, full=True)
    steps, rows = [], []
    for data, foreign, checks in zip(files, entries, audits, strict=True):
        digest = documents.sha256(data)
        verdict = audit.verdict_document(digest, checks)
        outputs = {
            kind.ENTRY_FILE: data,
            kind.VERDICT_FILE: documents.dump(verdict),
        }
        steps.append(Step(kind.IMPORT_STEP, outputs, parameters={"entry_sha256": digest}))
        rows.append(
            {
                "id": foreign.id,
                "sha256": digest,
                "verdict": verdict["verdict"],
                "reason": audit.reason(verdict),
            }
        )
    workspace.append(steps)
    return ImportedEntries(rows)


def _is_entry(path: Path) -> bool:
    if _NAME.search(path.name):
        return True
    if not path.is_file() or path.stat().st_size > documents.MAX_BYTES:
        return False
    with path.open("rb") as file:
        head = file.read(256)
        if not head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return False
        data = head + file.read()
    return b'"schema_version"' in data and any(mark in data for mark in _MARKS)
