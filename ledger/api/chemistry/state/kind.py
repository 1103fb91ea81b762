"""The part of chemistry for upper bounds, each of which is proven by its state."""

from collections.abc import Mapping
from functools import partial

from ledger.formats.chemistry.state import steps, tables
from ledger.formats.chemistry.state.documents import (
    Bound,
    Counts,
    PackedIntegrals,
    Subspace,
    bound_id,
    bound_sha256,
    load,
)
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.kinds import DiffSection, Kind, Read, deferred
from ledger.records import Record
from verifier.chemistry.state import policy


def _results(record: Record, read: Read) -> Mapping[str, str]:
    digest = bound_sha256(record)
    return {bound_id(load(Bound, read(digest)), digest): digest} if digest else {}


def _premises(record: Record) -> tuple[str, ...]:
    """A state's energy is a bound however it was found, and the integrals are checked with it."""
    return tuple(record.inputs) if record.step in (steps.PACK_STEP, steps.BOUND_STEP) else ()


BOUNDS = Kind(
    name="chemistry",
    steps={
        steps.PACK_STEP: {INTEGRALS_FILE: PackedIntegrals.SCHEMA},
        steps.SAMPLES_STEP: {steps.COUNTS_FILE: Counts.SCHEMA},
        steps.UNIFORM_STEP: {steps.COUNTS_FILE: Counts.SCHEMA},
        steps.SQD_STEP: {steps.SUBSPACE_FILE: Subspace.SCHEMA},
        steps.DIAGONALISE_STEP: {},
        steps.SCI_STEP: {},
        steps.SUBMIT_STEP: {},
        steps.BOUND_STEP: {steps.BOUND_FILE: Bound.SCHEMA},
    },
    check=partial(
        deferred("verifier.chemistry.state.audit:check_all"),
        perform=deferred("producers.chemistry.state.steps:replay"),
    ),
    tables={"bounds": tables.BOUNDS},
    step_tables={steps.BOUND_STEP: ["bounds"]},
    rows=tables.rows,
    results=_results,
    summary=deferred("ledger.api.chemistry.state.describing:summary"),
    certificate=deferred("ledger.api.chemistry.state.describing:certificate"),
    numbers=tables.numbers,
    evaluator=policy.VERSION,
    meanings={
        "determinants": "The state lists distinct determinants with the problem's electrons",
        "rotation": "The rotation of the state's orbitals is orthogonal",
        "upper-bound": "The state has the stated energy, which is therefore an upper bound",
        "claim": "A claimed energy is not below the state's, to its printed digits",
    },
    report=deferred("ledger.api.chemistry.state.section:section"),
    diff=DiffSection(
        "select record, energy_ha, determinants from bounds",
        lambda row: f"{row['energy_ha']:.9f} Ha from {row['determinants']:,} determinants",
        "bounds",
    ),
    recorded_steps=[steps.SAMPLES_STEP],
    premises=_premises,
)
