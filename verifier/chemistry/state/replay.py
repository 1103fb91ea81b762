"""Runs the steps behind a bound again. Another machine may round them differently."""

from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any

from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.documents import Bound, PackedIntegrals, load
from ledger.formats.chemistry.state.integrals import load_integrals
from ledger.formats.chemistry.state.vectors import load_state
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.kinds import Read
from ledger.records import Record
from verifier.chemistry.policy import require_close
from verifier.chemistry.state.energy import expectations

Perform = Callable[[str, int, Mapping[str, Any], Mapping[str, bytes], int], Mapping[str, bytes]]
"""The producers: a step's name, version, parameters, inputs and threads give its outputs."""

GIVEN = {
    steps.SAMPLES_STEP: "samples are given, and cannot be drawn again",
    steps.SUBMIT_STEP: "a submitted state has no search to run again",
}
_SAMPLERS = ("numpy", "qiskit-addon-sqd")


def check(record: Record, perform: Perform, read: Read, threads: int, tolerance: float) -> str:
    """Show that the step gives the same bytes again, or else the same energy."""
    inputs = {name: read(digest) for name, digest in record.inputs.items()}
    again = perform(record.step, record.version, record.parameters, inputs, threads)
    if {name: sha256(data) for name, data in again.items()} == record.outputs:
        return "the same bytes"
    stored = {name: read(digest) for name, digest in record.outputs.items()}
    if record.step in (steps.SQD_STEP, steps.UNIFORM_STEP):
        for name in _SAMPLERS:
            if (used := record.environment.get(name)) and used != _installed(name):
                raise UnavailableError(f"its random draws can be repeated only with {name} {used}")
        raise LedgerError(f"running it again gives another {next(iter(stored))}")
    energies = [_energy(record, files, read, threads) for files in (stored, again)]
    require_close("the energy of running it again", energies[0], energies[1], tolerance)
    return f"the same energy, within {tolerance:g} Ha"


def _energy(record: Record, outputs: Mapping[str, bytes], read: Read, threads: int) -> float:
    if record.step == steps.PACK_STEP:
        return load(PackedIntegrals, outputs[INTEGRALS_FILE]).hf_ha
    if record.step == steps.BOUND_STEP:
        return load(Bound, outputs[steps.BOUND_FILE]).energy_ha
    state = load_state(outputs[steps.STATE_FILE])
    integrals = load_integrals(record.inputs[INTEGRALS_FILE], read)
    return expectations(state, integrals, threads=threads).energy_ha


def _installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
