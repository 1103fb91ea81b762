"""Estimates an energy from counts, has the verifier pass it, and only then signs it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from ledger.api.chemistry.measured.export import Planned
from ledger.api.workspace import Workspace
from ledger.checks import Status
from ledger.disk.documents import MAX_BYTES, sha256
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.measured import steps
from ledger.formats.chemistry.measured.documents import (
    Counts,
    Estimate,
    Extrapolation,
    Simulation,
    Tally,
    dump,
)
from ledger.formats.chemistry.steps import ENTRY_FILE
from ledger.output import progress
from ledger.records import Step
from producers.chemistry import machine
from producers.chemistry.measured.estimating import estimate
from producers.chemistry.measured.planning import Run, gather
from verifier.chemistry.judge import require_all_passed
from verifier.chemistry.measured import checks, estimates, ideal


def read_extrapolation(given: Extrapolation | None, *, scaled: bool) -> Extrapolation | None:
    """Return the fit to use, which is Richardson's if there are scales and none is named."""
    if given not in (None, *get_args(Extrapolation)):
        raise UsageError(f"the extrapolation is richardson or linear, not {given!r}")
    if given and not scaled:
        raise UsageError("--extrapolation needs runs at several noise scales, as from --zne 1,3,5")
    return (given or "richardson") if scaled else None


def record_counts(
    workspace: Workspace,
    planned: Planned,
    runs: Sequence[Run],
    tallies: Sequence[Tally],
    *,
    extrapolation: Extrapolation | None,
    device: str | None = None,
    simulation: Simulation | None = None,
) -> tuple[str, list[str]]:
    """Record the plan, the counts and their estimate. Return its digest, and any warnings."""
    plan, entry, plan_data = planned.plan, planned.entry, dump(planned.plan)
    series, calibration = gather(runs, tallies)
    counts = Counts(
        plan_sha256=sha256(plan_data),
        series=series,
        calibration=calibration,
        device=device,
        simulation=simulation,
    )
    if len(counts_data := dump(counts)) > MAX_BYTES:
        raise LedgerError(f"the counts take {len(counts_data):,} bytes; the limit is {MAX_BYTES:,}")
    estimates.require_shape(plan, counts)
    energies = estimate(plan, counts, extrapolation)
    # The flags are the verifier's verdict. They are stored so that tables can show them.
    compared = ideal.compare(plan, counts, energies, entry, workspace.read)
    claimed = Estimate(
        entry_sha256=plan.entry_sha256,
        plan_sha256=counts.plan_sha256,
        counts_sha256=sha256(counts_data),
        molecule=entry.molecule,
        basis=entry.basis,
        extrapolation=extrapolation,
        energies=energies,
        assessment=compared.assessment,
    )
    estimate_data = dump(claimed)
    new = {sha256(data): data for data in (plan_data, counts_data, estimate_data)}
    found = checks.judge(sha256(estimate_data), lambda d: new.get(d) or workspace.read(d))
    require_all_passed(found)

    of_entry = {ENTRY_FILE: claimed.entry_sha256}
    of_plan = {steps.PLAN_FILE: claimed.plan_sha256}
    of_all = of_entry | of_plan | {steps.COUNTS_FILE: claimed.counts_sha256}
    origin = steps.SIMULATE_STEP if simulation else steps.COUNTS_STEP
    made = [
        Step(steps.PLAN_STEP, {steps.PLAN_FILE: plan_data}, of_entry),
        Step(origin, {steps.COUNTS_FILE: counts_data}, of_plan),
        Step(steps.ESTIMATE_STEP, {steps.ESTIMATE_FILE: estimate_data}, of_all),
    ]
    here = machine.describe()
    workspace.append([replace(step, environment=here) for step in made])
    warnings = [check.detail for check in found if check.status is Status.WARNING]
    for warning in warnings:
        progress.note(f"Warning: {warning}")
    return sha256(estimate_data), warnings
