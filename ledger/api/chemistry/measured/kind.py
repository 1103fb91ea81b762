"""The part of chemistry for measured energies, each of which is recomputed from its raw counts."""

from collections.abc import Mapping

from ledger.formats.chemistry.measured import steps, tables
from ledger.formats.chemistry.measured.documents import (
    Counts,
    Estimate,
    Plan,
    estimate_id,
    estimate_sha256,
    load,
)
from ledger.kinds import DiffSection, Kind, Read, deferred
from ledger.records import Record
from verifier.chemistry.measured import policy


def _results(record: Record, read: Read) -> Mapping[str, str]:
    digest = estimate_sha256(record)
    return {estimate_id(load(Estimate, read(digest)), digest): digest} if digest else {}


MEASURED = Kind(
    name="chemistry",
    steps={
        steps.PLAN_STEP: {steps.PLAN_FILE: Plan.SCHEMA},
        steps.COUNTS_STEP: {steps.COUNTS_FILE: Counts.SCHEMA},
        steps.SIMULATE_STEP: {steps.COUNTS_FILE: Counts.SCHEMA},
        steps.ESTIMATE_STEP: {steps.ESTIMATE_FILE: Estimate.SCHEMA},
    },
    check=deferred("verifier.chemistry.measured.audit:check_all"),
    tables={"measurements": tables.MEASUREMENTS},
    step_tables={steps.ESTIMATE_STEP: ["measurements"]},
    rows=tables.rows,
    results=_results,
    summary=deferred("ledger.api.chemistry.estimates:summary"),
    certificate=deferred("ledger.api.chemistry.estimates:certificate"),
    numbers=tables.numbers,
    evaluator=policy.VERSION,
    meanings={
        "groups": "The measured groups of terms sum to the entry's Hamiltonian",
        "counts": "Every group has its counts, at every noise scale",
        "estimate": "The energy and its standard error follow from the raw counts",
        "ideal": "The entry says truly whether it agrees with the circuit without noise",
        "below-exact": "An estimate far below the exact energy is flagged",
        "regularity": "Counts that are too regular to be samples are flagged",
        "source": "Where the counts came from is recorded, and never proven",
    },
    report=deferred("ledger.api.chemistry.measured.section:section"),
    diff=DiffSection(
        "select record, energy_ha, error_ha from measurements",
        lambda row: f"{row['energy_ha']:.6f} ± {row['error_ha']:.6f} Ha",
        "measurements",
    ),
    recorded_steps=[steps.COUNTS_STEP, steps.SIMULATE_STEP],
)
