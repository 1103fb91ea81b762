"""Reaches the sixth verdict on a release's own cells, from the tapes in its cell audit.

Such a tape gives only names, so a gate is taken to be the standard gate of its name. One that a
program made up under another name is undecided, until a replay writes it out.
"""

from collections.abc import Sequence
from dataclasses import replace

from ledger.formats.programs import frozen, tables
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.meaning import Meaning, steps_of
from ledger.formats.programs.release import Release
from ledger.results import Row
from verifier.programs import circuits


def cells(release: Release) -> list[Row]:
    """Return the rows of the frozen cells, with the sixth verdict if there is a cell audit."""
    if not release.has("cell-audit"):
        return tables.rows(release, "cells")
    lines = {(line["model"], line["prompt_id"]): line for line in release.document("cell-audit")}
    records = (r for model in release.panels for r in frozen.report(release, model)["records"])
    return [
        _judged(cell, record, lines[cell.model, cell.prompt_id], release).row()
        for cell, record in zip(frozen.cells(release), records, strict=True)
    ]


def of_release(release: Release) -> tables.Tables:
    """Return the release's four tables, with the cells that `cells` gives."""
    return {**tables.of_release(release), "cells": cells(release)}


def _judged(cell: Cell, record: Row, line: Row, release: Release) -> Cell:
    described, prompt = record["execution"].get("structural"), release.prompts.get(cell.prompt_id)
    if not (cell.execution and described and prompt):
        return replace(cell, equivalent=False)
    answer = _meaning(described["observed"]["num_qubits"], line.get("candidate_tape"))
    reference = _meaning(prompt.target.num_qubits, line.get("reference_tape"))
    return circuits.with_equivalence(cell, answer, reference)


def _meaning(qubits: int, tape: Sequence[Row] | None) -> Meaning | None:
    if tape is None:
        return None
    listed = [
        (each["name"].lower(), each["qubits"], each["clbits"], map(_angle, each["params"]))
        for each in tape
    ]
    return Meaning(qubits, steps_of(listed))


def _angle(token: Row) -> float | str:
    return token["value"] if isinstance(token["value"], int | float) else str(token["value"])
