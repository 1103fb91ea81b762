"""`submit` for counts: their energy and its error are found, verified and recorded."""

import re
from collections.abc import Sequence
from typing import Any

from ledger.api.chemistry.measured.export import plan_entry
from ledger.api.chemistry.measured.recording import read_extrapolation, record_counts
from ledger.api.chemistry.measured.report import MeasuredReport
from ledger.api.workspace import Workspace
from ledger.errors import UsageError
from ledger.formats.chemistry.measured.documents import Extrapolation
from ledger.formats.chemistry.measured.tables import measurement_row
from ledger.output import progress
from ledger.release.location import PathLike
from producers.chemistry.measured.planning import read_scales
from producers.chemistry.measured.reading import read_results, with_qubit_zero_first


def submit_counts(
    counts: Any,
    *,
    entry: str,
    bit_order: str | None = None,
    device: str | None = None,
    zne: str | Sequence[int] | None = None,
    readout: bool = False,
    extrapolation: Extrapolation | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> MeasuredReport:
    """Record the energy that the counts of an entry's exported measurements give.

    `counts` is a JSON file, a folder of them, or what Qiskit, PennyLane or Braket returned. If its
    results bear no names, `zne` and `readout` must repeat those of the export.
    """
    if device is not None and not re.fullmatch("[ -~]{1,64}", device := device.strip()):
        raise UsageError(f"{device!r} cannot name a device: give up to 64 ASCII characters")
    scales, workspace = read_scales(zne), Workspace(ledger, key)
    workspace.require_writable()
    planned = plan_entry(entry, ledger=workspace.folder)
    results = read_results(counts, planned.plan, scales, readout=readout)
    fit = read_extrapolation(extrapolation, scaled=any(run.scale > 1 for run in results.runs))
    tallies, remark = with_qubit_zero_first(results, planned.plan, planned.circuit, bit_order)
    if remark:
        progress.note(remark)
    workspace.log.refresh()
    size = workspace.log.size
    digest, warnings = record_counts(
        workspace, planned, results.runs, tallies, extrapolation=fit, device=device
    )
    rows = [measurement_row(digest, workspace.read)]
    return MeasuredReport(
        entries=rows,
        measurements=rows,
        reused=int(workspace.log.size == size),
        warnings=[remark, *warnings] if remark else warnings,
    )
