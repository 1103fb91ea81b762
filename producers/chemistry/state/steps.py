"""The recorded steps that lead to a bound. Each is a function of its parameters and inputs' bytes.

A step's version rises whenever its output would change by more than rounding.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ledger.disk.documents import sha256, typed
from ledger.errors import UnavailableError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.state import steps as names
from ledger.formats.chemistry.state.documents import Bound, Counts, Subspace, dump, load
from ledger.formats.chemistry.state.integrals import load_integrals, pack, problem_sha256
from ledger.formats.chemistry.state.vectors import dump_state, load_rotation, load_state
from ledger.formats.chemistry.steps import FCIDUMP_FILE, INTEGRALS_FILE, MOLECULE_FILE
from producers.chemistry.state import selected_ci, sqd
from producers.chemistry.state.hamiltonian import Tensors, price, unpack
from producers.chemistry.steps import Made
from producers.chemistry.tiers import CERTIFIED_MHA, CHEMICAL_ACCURACY_MHA

VERSION = 1


@dataclass(frozen=True)
class _Request:
    parameters: Mapping[str, Any]
    inputs: Mapping[str, bytes]
    threads: int

    def integrals(self) -> Integrals:
        files = [self.inputs[n] for n in (INTEGRALS_FILE, names.TWO_BODY_FILE) if n in self.inputs]
        return load_integrals(sha256(files[0]), {sha256(data): data for data in files}.__getitem__)

    def tensors(self) -> Tensors:
        return unpack(self.integrals(), threads=self.threads)


def perform(
    step: str, parameters: Mapping[str, Any], inputs: Mapping[str, bytes], threads: int = 1
) -> Made:
    """Run a step. Samples and submitted states are given, and have no step to run."""
    with threadpool_limits(1):  # The result must not depend on how many cores there are.
        return _STEPS[step](_Request(parameters, inputs, threads))


def replay(
    step: str,
    version: int,
    parameters: Mapping[str, Any],
    inputs: Mapping[str, bytes],
    threads: int,
) -> Mapping[str, bytes]:
    """Run a recorded step again, or raise an UnavailableError if its version is not ours."""
    if version != VERSION:
        raise UnavailableError(f"this release cannot run version {version} of {step}")
    return perform(step, parameters, inputs, threads).outputs


def _pack(request: _Request) -> Made:
    from producers.chemistry.electrons.integrals import unsolved_integrals

    inputs = request.inputs
    integrals, warnings = unsolved_integrals(inputs[MOLECULE_FILE], inputs.get(FCIDUMP_FILE))
    return Made(pack(integrals), warnings)


def _uniform(request: _Request) -> Made:
    return Made({names.COUNTS_FILE: dump(Counts(sqd.uniform_counts(**request.parameters)))})


def _sqd(request: _Request) -> Made:
    recovery = typed(dict(request.parameters), sqd.Recovery, f"the settings of {names.SQD_STEP}")
    counts = load(Counts, request.inputs[names.COUNTS_FILE]).counts
    found = sqd.find_subspace(request.tensors(), counts, recovery)
    alpha, beta = (tuple(f"{string:x}" for string in strings.tolist()) for strings in found)
    return Made({names.SUBSPACE_FILE: dump(Subspace(alpha, beta))})


def _diagonalise(request: _Request) -> Made:
    subspace = load(Subspace, request.inputs[names.SUBSPACE_FILE])
    alpha, beta = (
        np.array([int(text, 16) for text in strings], np.uint64)
        for strings in (subspace.alpha, subspace.beta)
    )
    return Made({names.STATE_FILE: dump_state(sqd.diagonalise(request.tensors(), alpha, beta)[1])})


def _sci(request: _Request) -> Made:
    wanted = request.parameters["determinants"]
    state = selected_ci.select(request.tensors(), wanted)
    short = f"only {len(state):,} determinants couple to the lowest one, of {wanted:,} asked for"
    return Made({names.STATE_FILE: dump_state(state)}, [short] if len(state) < wanted else [])


def _bound(request: _Request) -> Made:
    """Price the state. The exact energy, where there is one, is among the parameters."""
    inputs, given = request.inputs, request.parameters
    molecule, integrals = codec.load(Molecule, inputs[MOLECULE_FILE]), request.integrals()
    state, turned = load_state(inputs[names.STATE_FILE]), inputs.get(names.ROTATION_FILE)
    rotation = None if turned is None else load_rotation(turned, integrals.active_orbitals)
    tensors = unpack(integrals, rotation, request.threads)
    energy, spin_squared = price(state, tensors)
    exact = given.get("reference_ha")
    gap = None if exact is None else max(0.0, 1000 * (energy - exact))
    has_room = state.electrons[0] < integrals.active_orbitals
    bound = Bound(
        molecule_sha256=sha256(inputs[MOLECULE_FILE]),
        integrals_sha256=sha256(inputs[INTEGRALS_FILE]),
        problem_sha256=problem_sha256(integrals),
        state_sha256=sha256(inputs[names.STATE_FILE]),
        rotation_sha256=None if turned is None else sha256(turned),
        molecule=molecule.name,
        basis=molecule.basis,
        orbitals=molecule.orbitals,
        active_orbitals=integrals.active_orbitals,
        alpha_electrons=state.electrons[0],
        beta_electrons=state.electrons[1],
        method=given["method"],
        determinants=len(state),
        energy_ha=energy,
        spin_squared=spin_squared,
        reference_ha=exact,
        gap_mha=gap,
        tier=None if gap is None else "certified" if gap < CERTIFIED_MHA else "research",
        chemical_accuracy=None if gap is None else has_room and gap < CHEMICAL_ACCURACY_MHA,
        claim=given.get("claim"),
        published_ha=given.get("published_ha"),
        published_source=given.get("published_source"),
        control_of=given.get("control_of"),
    )
    doubts = _if_misread(energy, tensors) if bound.method == "submitted" else []
    return Made({names.BOUND_FILE: dump(bound)}, doubts)


def _if_misread(energy_ha: float, tensors: Tensors) -> list[str]:
    """Warn of a state that one determinant beats, since it was likely written in another way."""
    lowest = np.array([selected_ci.lowest_determinant(tensors)], dtype=np.uint64).T
    excess_mha = 1000 * (energy_ha - tensors.core_ha - tensors.diagonal(*lowest)[0])
    if excess_mha < CERTIFIED_MHA:
        return []
    return [
        f"the state lies {excess_mha:,.0f} mHa above a single determinant. If it was meant as a "
        "ground state, check that it is in this problem's orbitals, with orbital 0 in the lowest "
        "bit and with PySCF's signs"
    ]


_STEPS: Mapping[str, Callable[[_Request], Made]] = {
    names.PACK_STEP: _pack,
    names.UNIFORM_STEP: _uniform,
    names.SQD_STEP: _sqd,
    names.DIAGONALISE_STEP: _diagonalise,
    names.SCI_STEP: _sci,
    names.BOUND_STEP: _bound,
}
