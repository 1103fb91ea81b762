"""Stores QEncode's entry files, each with the verdict of its audit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger.api.workspace import Workspace
from ledger.disk import documents
from ledger.output.text import count
from ledger.records import Step
from ledger.results import Result, Row, Section
from ledger.runtime.executor import Executor
from verifier.chemistry.qencode import audit, entry, imported, layout


@dataclass(frozen=True)
class ImportedEntries(Result):
    entries: Sequence[Row]

    def data(self) -> dict[str, object]:
        return {"entries": [dict(row) for row in self.entries]}

    def rows(self) -> Sequence[Row]:
        return self.entries

    def sections(self) -> Sequence[Section]:
        tally = Counter(row["verdict"] for row in self.entries)
        verdicts = ", ".join(f"{number} {verdict}" for verdict, number in sorted(tally.items()))
        stored = count(len(self.entries), "QEncode entry", "QEncode entries")
        shown = [{key: row[key] for key in ("id", "verdict", "reason")} for row in self.entries]
        return [Section(rows=shown), Section(lines=[f"Stored {stored}: {verdicts}."])]


def import_entries(paths: Sequence[Path], workspace: Workspace, executor: Executor) -> Result:
    """Store each file, right or wrong, with what the audit finds. An unreadable one stops all."""
    files = {documents.read_bytes(path): path for path in paths}
    entries = [entry.load(data, str(path)) for data, path in files.items()]
    audits = audit.check_all(entries, executor, full=True)
    steps, rows = [], []
    for data, foreign, checks in zip(files, entries, audits, strict=True):
        digest = documents.sha256(data)
        verdict = imported.verdict_on(digest, checks)
        outputs = {layout.ENTRY_FILE: data, layout.VERDICT_FILE: documents.dump(verdict)}
        steps.append(Step(layout.IMPORT_STEP, outputs, parameters={"entry_sha256": digest}))
        row = {"id": foreign.id, "sha256": digest, "verdict": verdict["verdict"]}
        rows.append(row | {"reason": imported.gravest_finding(verdict)})
    workspace.append(steps)
    return ImportedEntries(rows)
