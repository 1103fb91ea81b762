"""Reads the verdicts that a release published ("froze") for each cell, without judging them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.programs.cells import COMPONENTS, Cell
from ledger.formats.programs.release import Release, read_once

_REPEAT_FLAGS = ("execution", "qasm3", "signature", "provider_error")


@dataclass(frozen=True)
class Repeat:
    """One row of the repeatability study, which asks the same prompts in several runs."""

    run: int
    model: str
    prompt_id: str
    no_exception: bool
    """The program raised nothing. Unlike `Cell.execution`, this does not require a circuit."""
    assembly: bool
    signature: bool
    provider_error: bool


def report(release: Release, model: str) -> Any:
    return release.parsed(release.panels[model].report, "model-report")


def cell_of(model: str, record: Mapping[str, Any]) -> Cell:
    """Read a cell from a record of a model's report, which has no ordered or parameter verdict."""
    outcome, checks = record["execution"], record["structural_checks"]
    return Cell(
        model=model,
        prompt_id=record["prompt_id"],
        provider=record["provider"],
        execution=outcome["execution_success"] and outcome.get("circuit_found", False),
        assembly=outcome.get("qasm3_export", {}).get("success", False),
        signature=checks.get("all_match", False),
        ordered=None,
        parameter=None,
        error_type=outcome.get("execution_error_type") or None,
        **{name: checks.get(name, False) for name in COMPONENTS},
    )


def audited(line: Mapping[str, Any]) -> tuple[bool, bool]:
    """Read the ordered and parameter verdicts from a line of the cell audit."""
    return bool(line.get("ordered_wire_tape_match")), bool(line.get("parameter_aware_tape_match"))


def with_audit(cell: Cell, line: Mapping[str, Any]) -> Cell:
    ordered, parameter = audited(line)
    return replace(cell, ordered=ordered, parameter=parameter)


@read_once
def reported(release: Release, model: str) -> list[tuple[Cell, Mapping[str, Any]]]:
    """Return each record of a model's report, after its cell."""
    return [(cell_of(model, record), record) for record in report(release, model)["records"]]


@read_once
def cells(release: Release) -> list[Cell]:
    """Return every frozen cell. Without a cell audit, `ordered` and `parameter` are None."""
    found = [cell for model in release.panels for cell, _ in reported(release, model)]
    if not release.has("cell-audit"):
        return found
    audit = {(line["model"], line["prompt_id"]): line for line in release.document("cell-audit")}
    for cell in found:
        if (cell.model, cell.prompt_id) not in audit:
            raise LedgerError(f"the cell audit lacks {cell.prompt_id} of {cell.model}")
    return [with_audit(cell, audit[cell.model, cell.prompt_id]) for cell in found]


@read_once
def repeats(release: Release) -> list[Repeat]:
    """Return the rows of the repeatability study, or none if the release has no such study."""
    found = []
    for where, row in table(release, "repeats", ("run", "model", "prompt_id", *_REPEAT_FLAGS)):
        flags = [row[name] for name in _REPEAT_FLAGS]
        if not (row["run"].isdecimal() and len(row["run"]) < 10 and {*flags} <= {"0", "1"}):
            raise LedgerError(f"{where}: expected the number of a run, and 0 or 1 for each flag")
        verdicts = (flag == "1" for flag in flags)
        found.append(Repeat(int(row["run"]), row["model"], row["prompt_id"], *verdicts))
    return found


def table(
    release: Release, part: str, columns: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row of an optional CSV file, with its file name and line for use in messages."""
    if not release.has(part):
        return
    name = release.place(part)
    text = io.StringIO(documents.decode(release.read(name), name), newline="")
    reader = csv.DictReader(text, restval="")
    try:
        if lacking := [column for column in columns if column not in (reader.fieldnames or ())]:
            raise LedgerError(f"{name} lacks the column {lacking[0]}")
        for row in reader:
            yield f"{name}, line {reader.line_num}", row
    except csv.Error as error:
        raise LedgerError(f"{name}, line {reader.line_num}: {error}") from error
