"""Finds the integrals' symmetries and the reference, which is the target sector's lowest state."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.fcidump import read_fcidump
from producers.chemistry.electrons.mean_field import running_pyscf
from producers.chemistry.engine import sector
from producers.chemistry.engine.arithmetic import Masks, Reals, uniform
from producers.chemistry.engine.binary import null_space

_NEARLY_ZERO_HA = (1e-4, 1e-6)
_ZERO_HA = 1e-9
_KEEPS_REFERENCE_HA = 1e-9
_DENSE_SIZE = 64
_SPIN_WEIGHTS_HA = (0.0, 0.5, 4.0, 64.0)


@dataclass(frozen=True)
class Reference:
    """The integrals with their symmetries and reference energy, and the state that has it."""

    integrals: Integrals
    determinants: Masks
    amplitudes: Reals


@running_pyscf()
def given_integrals(molecule: bytes, fcidump: bytes) -> Integrals:
    """Return an FCIDUMP's integrals, with their Hartree-Fock and reference energies."""
    integrals = read_fcidump(fcidump, "FCIDUMP").as_integrals(sha256(molecule))
    problem = sector.pose(integrals)
    start = problem.hamiltonian.space.basis_state(problem.sector.start)
    return solve(replace(integrals, hf_ha=problem.hamiltonian.expectation(start))).integrals


def solve(integrals: Integrals) -> Reference:
    """Find the reference, using as many near symmetries as leave its energy unchanged."""
    exact = _lowest(replace(integrals, symmetries=_symmetries(integrals, _ZERO_HA)))
    for threshold in _NEARLY_ZERO_HA:
        symmetries = _symmetries(integrals, threshold)
        if symmetries == exact.integrals.symmetries:
            break
        near = _lowest(replace(integrals, symmetries=symmetries))
        if near.integrals.reference_ha - exact.integrals.reference_ha < _KEEPS_REFERENCE_HA:
            return near
    return exact


def _symmetries(integrals: Integrals, threshold: float) -> tuple[int, ...]:
    """Return the orbital masks whose parity H keeps. Of two complements, one omits orbital 0."""
    flips = {1}
    for tensor in sector.unpacked(integrals):
        bits = 1 << np.argwhere(np.abs(tensor) > threshold)
        flips.update(np.bitwise_xor.reduce(bits, axis=1).tolist())
    return tuple(null_space(sorted(flips), integrals.active_orbitals))


def _lowest(integrals: Integrals) -> Reference:
    """Find the lowest state of the requested spin, penalising higher spins until it wins."""
    # ARPACK's tolerance is relative, so energies are counted from well above the answer.
    zero = integrals.hf_ha + 1.0
    operator = sector.hamiltonian_operator(integrals, zero=zero)
    problem = sector.SectorProblem(sector.target_sector(integrals), operator)
    for weight in _SPIN_WEIGHTS_HA:
        state = _lowest_vector(problem, weight)
        if problem.excess.expectation(state) < 1e-11:
            energy = zero + problem.hamiltonian.expectation(state)
            determinants = problem.hamiltonian.space.determinants
            return Reference(replace(integrals, reference_ha=energy), determinants, state)
    raise LedgerError("the reference did not converge on a state of the requested spin")


def _lowest_vector(problem: sector.SectorProblem, spin_weight: float) -> Reals:
    """Diagonalise H. Lanczos starts at random, so that no hidden symmetry can hide a state."""

    def apply(state: Reals) -> Reals:
        image = problem.hamiltonian.apply(state)
        return image + spin_weight * problem.excess.apply(state) if spin_weight else image

    size = len(problem.hamiltonian.diagonal)
    if size <= _DENSE_SIZE:
        vectors = np.linalg.eigh(np.array([apply(row) for row in np.eye(size)]))[1]
    else:
        operator = LinearOperator((size, size), matvec=apply, dtype=float)
        start = problem.project(uniform(size, seed=0, stream=0))
        try:
            vectors = eigsh(operator, k=1, which="SA", v0=start, tol=1e-8, maxiter=500)[1]
        except ArpackError as error:
            raise LedgerError("the reference did not converge") from error
    return np.array(vectors[:, 0], dtype=float)
