"""`run --shots` measures each entry of a run on a simulated device."""

from collections.abc import Callable
from dataclasses import replace

from ledger.api.chemistry.measured.export import plan_entry
from ledger.api.chemistry.measured.recording import read_extrapolation, record_counts
from ledger.api.chemistry.measured.report import MeasuredReport
from ledger.api.chemistry.run.report import RunReport
from ledger.api.chemistry.run.shots import ShotSettings
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.measured.documents import Simulation
from ledger.formats.chemistry.measured.tables import measurement_row
from ledger.output.text import count
from producers.chemistry.measured import planning
from producers.chemistry.measured.simulating import draw

_MAX_READOUT_ERROR = 0.4


def run_and_measure(
    settings: ShotSettings, run: Callable[[], RunReport], workspace: Workspace
) -> RunReport:
    """Check the settings, make the run, and measure its entries. One fault holds up no other."""
    if "shots" not in settings:
        raise UsageError(f"--{next(iter(settings)).replace('_', '-')} needs --shots")
    planning.require_shots(settings["shots"])
    model, scales = _model(settings), planning.read_scales(settings.get("zne"))
    fit = read_extrapolation(settings.get("extrapolation"), scaled=len(scales) > 1)
    report = run()
    if report.planned:
        return report

    rows, warnings, faults = [], list(report.warnings), []
    for entry in report.entries:
        try:
            planned = plan_entry(entry["id"], ledger=workspace.folder)
            runs = planning.list_runs(planned.plan, scales, readout=model.readout_error > 0)
            shots = planning.share_shots(planned.plan, runs, settings["shots"])
            tallies = draw(planned.circuit, runs, shots, model)
            digest, flagged = record_counts(
                workspace, planned, runs, tallies, extrapolation=fit, simulation=model
            )
        except LedgerError as error:
            faults.append(type(error)(f"{entry['id']} is recorded, but not measured: {error}"))
            continue
        rows.append(measurement_row(digest, workspace.read))
        warnings += flagged
    if faults:
        others = f" ({count(len(rows), 'other')} measured)" if rows else ""
        raise type(faults[0])("; ".join(map(str, faults)) + others)
    return MeasuredReport(**vars(replace(report, warnings=warnings)), measurements=rows)


def _model(settings: ShotSettings) -> Simulation:
    noise, misread = settings.get("noise", 0.0), settings.get("readout_error", 0.0)
    seed = settings.get("shot_seed", 0)
    if not isinstance(noise, int | float) or not 0 <= noise <= 1:
        raise UsageError(f"--noise is a probability from 0 to 1, such as 0.001, not {noise!r}")
    if not isinstance(misread, int | float) or not 0 <= misread <= _MAX_READOUT_ERROR:
        raise UsageError(
            f"--readout-error is a probability from 0 to {_MAX_READOUT_ERROR}, not {misread!r}"
        )
    if not isinstance(seed, int) or not 0 <= seed < 2**53:
        raise UsageError(f"--shot-seed is a whole number from 0 to 2^53, not {seed!r}")
    return Simulation(noise=float(noise), readout_error=float(misread), seed=seed)
